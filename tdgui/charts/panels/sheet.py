"""From a lesson's panels to a sheet of pictures."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, repeat

from tdgui.charts.data import Chart, Map, Page, Series, join_notes
from tdgui.charts.panels.by_state import by_state_chart
from tdgui.charts.panels.data import Picture, Sheet, Surface
from tdgui.charts.panels.history import history_chart
from tdgui.charts.panels.lines import recoloured
from tdgui.charts.panels.maps import snapshot_map, snapshot_surface
from tdgui.charts.panels.predictions import predictions_chart
from tdgui.charts.panels.replay import Replayer
from tdgui.charts.panels.snapshots import snapshots_of
from tdgui.charts.panels.updates import updates_chart
from tdgui.charts.study import study_picture, styled
from tdgui.charts.study_notes import cut_off
from tdgui.errors import InputError, within
from tdgui.studies.design import Configuration
from tdgui.studies.panel import Panel
from tdgui.studies.result import Result
from tdgui.studies.selection import selected

MOST_PICTURES = 36  # that one panel makes


def sheet_of(result: Result, check: Callable[[], object] = lambda: None) -> Sheet:
    """Some panels train runs again. `check` is called often meanwhile, and can raise to stop that."""
    options = result.study.options
    replayer = Replayer(check)
    pictures: list[Picture] = []
    for number, panel in enumerate(options.panels, 1):
        with within(f"panel {number}"):
            pictures += pictures_of(selected(result, panel), panel, replayer)
    rows = []
    counts = chain(options.rows, repeat(options.rows[-1]))
    while pictures:
        count = next(counts)
        rows.append(pictures[:count])
        pictures = pictures[count:]
    first = options.panels[0]
    return Sheet(options.title, rows, Page(first.size, first.font, first.font_size))


def pictures_of(result: Result, panel: Panel, replayer: Replayer) -> list[Picture]:
    configurations = result.configurations
    if panel.is_of_the_study:
        return [_of_the_study(result, panel)]
    if panel.kind == "history":
        return [_titled(history_chart(configurations, panel, replayer), panel, configurations[0])]
    if panel.kind == "updates":
        return [_titled(updates_chart(configurations, panel, replayer), panel, configurations[0])]
    count = len(configurations) * len(panel.at)
    if count > MOST_PICTURES:
        raise InputError(f"it would show {count:,} runs and moments, and has room for {MOST_PICTURES}. Add `where`.")
    if panel.kind == "predictions":
        return [_titled(predictions_chart(each, panel, replayer), panel, each, "{name}") for each in configurations]

    taken = [(each, snapshot) for each in configurations for snapshot in snapshots_of(each, panel, replayer)]
    varying = ["{name}"] if len(configurations) > 1 else []
    if len(panel.at) > 1:
        varying.append("{moment}")
    usual = ", ".join(varying)  # a title that tells the snapshots apart
    if panel.kind == "by-state":
        names = usual or ("{moment}" if len(panel.shown) > 1 else "")
        lines = [(_filled(names, each, snapshot.moment), snapshot) for each, snapshot in taken]
        last, snapshot = taken[-1]
        return [_titled(by_state_chart(lines, last.start, panel), panel, last, "", snapshot.moment)]
    draw = snapshot_map if panel.kind == "map" else snapshot_surface
    return [_titled(draw(snapshot, panel), panel, each, usual, snapshot.moment) for each, snapshot in taken]


def _of_the_study(result: Result, panel: Panel) -> Picture:
    picture = _negated(result, panel) if panel.negate else study_picture(result, panel)
    one_algorithm = len({each.settings.algorithm for each in result.configurations}) == 1
    if isinstance(picture, Chart) and one_algorithm and not panel.each_seed:
        picture = replace(picture, series=recoloured(picture.series))
    axes_say_it_all = panel.kind in ("curves", "parameter")
    title = panel.title or ("" if axes_say_it_all else picture.title)
    return replace(picture, title=_filled(title, result.configurations[0], ""))


def _negated(result: Result, panel: Panel) -> Chart | Map:
    chart = study_picture(result, panel.model_copy(update={"limits": None, "log_y": False}))
    if isinstance(chart, Map) or panel.each_seed:
        raise InputError("negate: it works only on lines that are means over the seeds.")
    series = [_upside_down(each) for each in chart.series]
    return styled(_limited(replace(chart, series=series, y_label=f"−{chart.y_label}"), panel), panel)


def _upside_down(series: Series) -> Series:
    if series.low is None or series.high is None:
        return replace(series, y=0 - series.y)
    return replace(series, y=0 - series.y, low=0 - series.high, high=0 - series.low)


def _limited(chart: Chart, panel: Panel) -> Chart:
    remark = cut_off((each.y for each in chart.series), panel.limits)
    return replace(chart, y_limits=panel.limits, note=join_notes(chart.note, remark))


def _titled(picture: Picture, panel: Panel, shown: Configuration, usual: str = "", moment: str = "") -> Picture:
    if isinstance(picture, Chart):
        picture = _limited(picture, panel)
    if not isinstance(picture, Surface):
        picture = styled(picture, panel)
    return replace(picture, title=_filled(panel.title or usual, shown, moment))


def _filled(title: str, configuration: Configuration, moment: str) -> str:
    return title.replace("{name}", configuration.name).replace("{moment}", moment)
