"""Charts and maps as files: PDF, SVG and PNG through matplotlib, and their numbers as CSV."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from threading import Lock
from typing import IO, Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from tdgui.charts.chart_axes import MUTED, draw_chart
from tdgui.charts.data import PAGE_WIDTH, Chart, Map, Page
from tdgui.charts.graph.figure import draw_graph, graph_rows, inches_of
from tdgui.charts.graph.picture import Graph
from tdgui.charts.map_axes import draw_key, draw_map
from tdgui.charts.panels.data import Sheet
from tdgui.charts.panels.drawing import sheet_figure
from tdgui.charts.panels.sheet import sheet_of
from tdgui.charts.panels.table import sheet_rows
from tdgui.charts.rows import chart_rows, map_rows
from tdgui.charts.study import MAPS, has_maps, study_picture, usual_figures
from tdgui.charts.study_curves import configuration_of
from tdgui.compiled.jit import Array
from tdgui.errors import within
from tdgui.files.writing import PathName, atomic, format_of, write_csv
from tdgui.studies import design
from tdgui.studies.result import Result

FORMATS = (".pdf", ".svg", ".png", ".csv")
DOTS_PER_INCH = 200
LAST_FRAME_MILLISECONDS = 1500  # a GIF rests on its last frame before it starts again
# The letters that fit across a page of the usual width, in the usual font.
TITLE_LETTERS = 62
NOTE_LETTERS = 90
LEGEND_LETTERS = 96
FEWEST_LETTERS = 20  # in a line, however narrow the caller's axes are
KEY_LETTERS = 10  # the room that a legend's sample of a line takes
MOST_LEGEND_COLUMNS = 5
USUAL_LEGEND_ROWS = 3  # that the usual height has room for
LINE_HEIGHT = 0.019  # inches for each point of the font's size
# Names are the user's text, so a $ in one must not start mathematics.
STYLE: Any = {"text.parse_math": False, "pdf.fonttype": 42, "axes.formatter.useoffset": False}
_drawing = Lock()  # matplotlib's style is the whole process's


def export_picture(picture: Chart | Map | Graph | Sheet, *paths: PathName) -> None:
    drawings = [path for path in paths if format_of(path, FORMATS) != ".csv"]
    for path in paths:
        if path not in drawings:
            write_csv(path, *_rows(picture))
    if drawings:
        _draw_to(picture, drawings)


def draw_picture(picture: Chart | Map | Graph, axes: Any) -> Any:
    """Draws on the caller's matplotlib axes, in the caller's font, and returns them."""
    with _drawing, matplotlib.rc_context(STYLE):
        inches = axes.get_position().width * axes.figure.bbox.width / axes.figure.dpi
        room = inches / PAGE_WIDTH * Page.font_size / matplotlib.rcParams["font.size"]
        title = textwrap.fill(picture.title, max(round(TITLE_LETTERS * room), FEWEST_LETTERS))
        note = textwrap.wrap(picture.note, max(round(NOTE_LETTERS * room), FEWEST_LETTERS))
        _draw_heading(axes, title, note)
        if _draw_body(axes, picture):
            axes.legend(**_legend_look() | {"frameon": True, "edgecolor": "none"})  # it may lie over the curves
    return axes


def _draw_to(picture: Chart | Map | Graph | Sheet, paths: Sequence[PathName]) -> None:
    """The figure is made and laid out once for all of its files, since that takes longer than drawing it."""
    with _drawing, matplotlib.rc_context(_style_of(picture)):
        figure: Any = _figure(picture)
        figure.set_dpi(DOTS_PER_INCH)
        FigureCanvasAgg(figure)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        for path in paths:
            with atomic(path) as file:
                figure.savefig(file, format=format_of(path, FORMATS)[1:], dpi=figure.dpi)


def export_figures(result: Result, folder: PathName, also: Sequence[design.Figure] = ()) -> None:
    """Writes a study's figures, in every format, to `figures` inside a folder."""
    figures = Path(folder) / "figures"
    with within(folder):
        figures.mkdir(parents=True, exist_ok=True)
    for place, figure in enumerate(dict.fromkeys([*usual_figures(result), *also]), 1):
        if figure.kind in MAPS and not has_maps(result, configuration_of(result, figure)):
            continue
        picture = study_picture(result, figure)
        name = f"{place}-{figure.kind}" + ("" if figure.kind in (*MAPS, "weights") else f"-{figure.metric}")
        export_picture(picture, *(figures / f"{name}{suffix}" for suffix in FORMATS))
    if result.study.options.panels and all(each.can_start for each in result.configurations):
        export_picture(sheet_of(result), *(figures / f"panels{suffix}" for suffix in FORMATS))


def pixels(picture: Chart | Map | Graph | Sheet, dots_per_inch: int = 100) -> Array:
    with _drawing, matplotlib.rc_context(_style_of(picture)):
        canvas: Any = FigureCanvasAgg(_figure(picture))
        canvas.figure.set_dpi(dots_per_inch)
        canvas.draw()
        return np.array(canvas.buffer_rgba())[..., :3]


def export_gif(frames: Iterable[Array], path: PathName, milliseconds: int) -> None:
    with atomic(path) as file:
        write_gif(frames, file, milliseconds)


def write_gif(frames: Iterable[Array], file: IO[bytes], milliseconds: int) -> None:
    images = [Image.fromarray(frame).quantize() for frame in frames]
    times = [milliseconds] * (len(images) - 1) + [LAST_FRAME_MILLISECONDS]
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=times, loop=0)


def _rows(picture: Chart | Map | Graph | Sheet) -> tuple[list[str], Iterable[list[Any]]]:
    if isinstance(picture, Sheet):
        return sheet_rows(picture)
    if isinstance(picture, Graph):
        return graph_rows(picture)
    return chart_rows(picture) if isinstance(picture, Chart) else map_rows(picture)


def _page_of(picture: Chart | Map | Graph | Sheet) -> Page:
    return Page() if isinstance(picture, Graph) else picture.page


def _style_of(picture: Chart | Map | Graph | Sheet) -> Any:
    page = _page_of(picture)
    return STYLE | {"font.family": [page.font, "DejaVu Sans"], "font.size": page.font_size}


def _figure(picture: Chart | Map | Graph | Sheet) -> Figure:
    if isinstance(picture, Sheet):
        return sheet_figure(picture)
    page = _page_of(picture)
    width, height = page.size or _usual_size(picture)
    text_width = width if page.size else PAGE_WIDTH
    room = text_width / PAGE_WIDTH * Page.font_size / page.font_size  # letters in a line, as a multiple of the usual
    note = textwrap.wrap(picture.note, round(NOTE_LETTERS * room))
    labels = [series.label for series in picture.series if series.label] if isinstance(picture, Chart) else []
    if not page.size:
        legend_rows = len(labels) // _legend_columns(labels, room)
        further_lines = max(len(note) - 1, 0) + max(legend_rows - USUAL_LEGEND_ROWS, 0)
        height += LINE_HEIGHT * page.font_size * further_lines
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.add_subplot()
    _draw_heading(axes, textwrap.fill(picture.title, round(TITLE_LETTERS * room)), note)
    if labelled := _draw_body(axes, picture):
        labels = [line.get_label() for line in labelled]
        columns = _legend_columns(labels, room)
        figure.legend(labelled, labels, loc="outside lower center", ncols=columns, **_legend_look())
    return figure


def _usual_size(picture: Chart | Map | Graph) -> tuple[float, float]:
    if isinstance(picture, Graph):
        return inches_of(picture)
    if isinstance(picture, Map) and picture.layout.square:
        rows, columns = picture.values.shape
        return PAGE_WIDTH, float(np.clip(1.3 + 5.2 * rows / columns, 2.4, 6))
    return PAGE_WIDTH, 4.4


def _draw_heading(axes: Any, title: str, note: list[str]) -> None:
    size = matplotlib.rcParams["font.size"]
    axes.set_title(title, loc="left", fontweight="bold", fontsize=1.1 * size, pad=6 + 1.1 * size * len(note))
    for earlier in [text for text in axes.texts if text.get_gid() == "note"]:  # it belonged to the title just replaced
        earlier.remove()
    look = {"color": MUTED, "fontsize": 0.85 * size, "gid": "note"}
    axes.annotate("\n".join(note), (0, 1), (0, 5), "axes fraction", "offset points", **look)


def _draw_body(axes: Any, picture: Chart | Map | Graph) -> list[Any]:
    """Returns the lines that belong in a legend."""
    if isinstance(picture, Chart):
        return draw_chart(axes, picture)
    if isinstance(picture, Graph):
        draw_graph(axes, picture)
    else:
        draw_map(axes, picture)
        draw_key(axes, picture)
    return []


def _legend_look() -> dict[str, Any]:
    """The keys are long enough to show a line's style."""
    return {"frameon": False, "fontsize": 0.9 * matplotlib.rcParams["font.size"], "handlelength": 3}


def _legend_columns(labels: list[str], room: float) -> int:
    widest = KEY_LETTERS + max(map(len, labels), default=0)
    return max(1, min(len(labels), MOST_LEGEND_COLUMNS, int(LEGEND_LETTERS * room) // widest))
