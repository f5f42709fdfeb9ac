"""Panels in a teacher's own lesson."""

import math
import shutil
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.charts.colours import rgb, series_colour
from tdgui.charts.figures import export_figures
from tdgui.charts.map_drawing import drawing_of
from tdgui.charts.panels.sheet import sheet_of
from tdgui.charts.shapes import Size
from tdgui.errors import InputError, NeedsConsent
from tdgui.settings.book import BOOK
from tdgui.studies.sources import design

CLIFF = {"episodes": 20, "seeds": 3, "vary": {"algorithm": ["sarsa", "q-learning"], "alpha": [0.1, 0.9]}}


def drawn(*panels, **overrides):
    result = tdgui.study("cliff", **CLIFF | overrides, panels=list(panels))
    return result, list(chain(*sheet_of(result).rows))


def test_a_map_shows_the_studys_own_run_at_each_moment():
    result, maps = drawn({"kind": "map", "where": {"algorithm": "Q-learning", "alpha": 0.9}, "at": [5, "end"]})
    assert [each.title for each in maps] == ["5 episodes", "20 episodes"]
    for picture, episodes in zip(maps, (5, 20), strict=True):
        assert (picture.values.ravel()[:37] == result.run(3).train(episodes=episodes).v[:37]).all()


def test_a_path_stops_short_of_the_word_in_its_last_cell():
    _, (picture,) = drawn({"kind": "map", "method": "value-iteration", "show": "optimal path"}, vary={}, seeds=1)
    drawing = drawing_of(picture, Size(60, 60), 12)
    (goal,) = (word for word in drawing.words if word.text == "goal")
    x, y = drawing.strokes[-1].points[-1]
    assert x == goal.x and goal.size / 60 < goal.y - y < 0.5


def test_neighbouring_lines_of_ten_differ_clearly_in_colour():
    _, (chart,) = drawn({"most_lines": 10}, vary={"alpha": [i / 10 for i in range(1, 11)]}, seeds=1)
    colours = [rgb(series_colour(series.colour)) for series in chart.series]
    assert len(set(colours)) == 10 and all(math.dist(*pair) > 80 for pair in pairwise(colours))


def test_a_history_is_the_mean_of_the_studys_runs():
    panel = {"kind": "history", "where": {"algorithm": "sarsa"}, "states": {"row": 3, "column": 0}}
    result, (chart,) = drawn(panel)
    assert [series.label for series in chart.series] == ["α 0.1", "α 0.9"]
    assert chart.series[1].y[7] == approx(np.mean([result.run(1, i).train(episodes=7).v[36] for i in range(3)]))


def test_the_best_over_a_setting_as_costs():
    result, (chart,) = drawn({"kind": "parameter", "x": "algorithm", "best_over": "alpha", "negate": True})
    costs = [each.y.item() for each in chart.series]  # a point for each algorithm
    assert costs == approx(-result.returns.mean(axis=(1, 2)).reshape(2, 2).max(axis=1))
    assert all((each.low < each.high).all() for each in chart.series)


def test_a_configuration_lists_its_own_values_and_a_folder_keeps_the_panels(monkeypatch):
    monkeypatch.setattr("tdgui.charts.figures.FORMATS", (".svg", ".csv"))
    parts = [{"name": "all"}, {"name": "one", "vary": {"alpha": [0.3]}}]
    panels = [{"kind": "surface", "where": {"configuration": "one"}, "title": "$1 {name}"}, {"metric": "length"}]
    keys = {"vary": {"alpha": [0.1, 0.9]}, "configurations": parts, "panels": panels, "figures": [{}]}
    result = tdgui.study("cliff", **CLIFF | keys, out="out")
    assert [each.settings.alpha for each in result.configurations] == [0.1, 0.9, 0.3]
    export_figures(tdgui.load_study("out"), "out")
    assert "$1 one, α 0.3" in Path("out/figures/panels.csv").read_text("utf-8-sig")
    assert Path("out/figures/panels.svg").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"panels": [{}, {"kind": "maps"}]}, "panel 2: kind = 'maps'.*Did you mean 'map'"),
        ({"panels": [{"kind": "map", "show": "weights"}]}, "a map panel cannot show this"),
        ({"panels": [{"kind": "map", "at": [5, 2]}]}, "from first to last"),
        ({"panels": [{"at": 5}]}, "only these kinds take it"),
        ({"panels": [{"metric": "lenght"}]}, "Did you mean 'length'"),
        ({"panels": [{"where": {"gamma": 1}}]}, "panel 1: where = 'gamma': the study does not vary this"),
        ({"panels": [{"where": {"alpha": 0.5}}]}, "no configuration has this"),
        ({"panels": [{"best_over": "alfa"}]}, "Did you mean 'alpha'"),
        ({"panels": [{"kind": "history", "truth_of": "mine.py"}]}, "give the id of a task"),
        ({"configurations": [{"vary": {"gamma": [0.5]}}]}, "a setting that the study varies"),
        ({"configurations": [{"vary": {"algorithm": ["mine.py"]}}]}, "other numbers"),
    ],
)
def test_a_mistake_is_named_before_anything_trains(keys, message):
    with pytest.raises(InputError, match=message):
        design("cliff", CLIFF | keys)


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        ({"kind": "history"}, "needs 0 of the state's dimensions to vary, but 2 do"),
        ({"kind": "surface", "states": {"colum": 1}}, "Did you mean 'column'"),
        ({"kind": "by-state", "states": {"row": 9}}, "goes from 0 to 3"),
        ({"kind": "by-state", "show": "best fit"}, "a table has none"),
        ({"kind": "map", "actions": "up sideways"}, "no such action"),
        ({"kind": "predictions"}, "at most 40 steps"),
    ],
)
def test_a_panel_that_does_not_suit_the_task_says_why(panel, message):
    with pytest.raises(InputError, match=f"panel 1: .*{message}"):
        drawn(panel, episodes=1, seeds=1)


def test_only_tdguis_own_lessons_run_their_code_unasked():
    for name in ("figure-5.3.toml", "soft_13.py", "figure-11.6.toml", "baird_expected.py"):
        shutil.copy(BOOK / name, name)
    for lesson in ("figure-5.3.toml", "figure-11.6.toml"):
        with pytest.raises(NeedsConsent):
            design(lesson)
    assert Path(design("figure-5.3.toml", trust=["soft_13.py"]).base.env).resolve() == Path("soft_13.py").resolve()
