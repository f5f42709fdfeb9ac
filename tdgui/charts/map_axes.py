"""A `Map` on matplotlib axes. `map_drawing` decides what is drawn, and this paints it."""

from typing import Any

import matplotlib
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.patches import Patch

from tdgui.charts.data import Map, Ticks
from tdgui.charts.map_drawing import drawing_of, key_of
from tdgui.charts.map_words import number_size
from tdgui.charts.shapes import Size

PIXELS_AN_INCH = 120  # a page is read more closely than a screen, so it holds finer detail
POINTS_A_PIXEL = 72 / PIXELS_AN_INCH
KEY_SHARE = 0.1  # of the axes' width, which the key will take


def draw_map(axes: Any, picture: Map) -> None:
    """Draws all but the title, the note and the key."""
    layout = picture.layout
    rows, columns = picture.values.shape
    drawing = drawing_of(picture, _cell_size(axes, picture), _text_size())
    aspect = "equal" if layout.square else "auto"
    axes.set_facecolor("#eeeeee")
    axes.imshow(drawing.cells, extent=(0, columns, rows, 0), aspect=aspect, interpolation="none")
    for points, fills in drawing.wedges:
        axes.add_collection(PolyCollection(list(points), facecolors=fills / 255, edgecolors="#0003", linewidths=0.3))
    for stroke in drawing.rules + drawing.strokes:
        lines = [stroke.points] if stroke.joined else list(stroke.points.reshape(-1, 2, 2))
        look = {"colors": stroke.colour, "linewidths": stroke.width * POINTS_A_PIXEL, "alpha": stroke.opacity}
        axes.add_collection(LineCollection(lines, capstyle="projecting", zorder=1, **look))
    for points, fills in drawing.signs:
        axes.add_collection(PolyCollection(list(points), facecolors=fills / 255, linewidths=0))
    for x, y, text, size, ink in drawing.words:
        colour = [channel / 255 for channel in ink]
        axes.text(x, y, text, ha="center", va="center", color=colour, fontsize=size * POINTS_A_PIXEL)
    axes.set(xlabel=layout.x_label, ylabel=layout.y_label, xlim=(0, columns), ylim=(rows, 0))
    axes.set_xticks(*_places_and_labels(drawing.x_ticks))
    axes.set_yticks(*_places_and_labels(drawing.y_ticks))


def draw_key(axes: Any, picture: Map, cax: Any = None) -> None:
    """Says what the colours mean. A scale goes in the axes `cax`, or else beside the map."""
    key = key_of(picture)
    if key.swatches:
        patches = [Patch(color=colour) for _, colour in key.swatches]
        names = [name for name, _ in key.swatches]
        axes.legend(patches, names, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, handlelength=1)
        return
    scale = ScalarMappable(Normalize(0, 1), ListedColormap(key.colours / 255))
    places, labels = _places_and_labels(key.ticks)
    axes.figure.colorbar(scale, ax=axes, cax=cax, label=key.label).set_ticks(places, labels=labels)


def has_numbers(axes: Any, picture: Map) -> bool:
    """Whether its cells have room for their values on these axes."""
    return number_size(picture, _cell_size(axes, picture), _text_size()) > 0


def _text_size() -> float:
    return float(matplotlib.rcParams["font.size"]) / POINTS_A_PIXEL


def _cell_size(axes: Any, picture: Map) -> Size:
    """About what it will be once the figure is laid out."""
    rows, columns = picture.values.shape
    width, height = axes.bbox.size / axes.figure.dpi * PIXELS_AN_INCH
    cell = Size((1 - KEY_SHARE) * width / columns, height / rows)
    return Size(min(cell), min(cell)) if picture.layout.square else cell


def _places_and_labels(ticks: Ticks) -> tuple[list[float], list[str]]:
    return [at for at, _ in ticks], [text for _, text in ticks]
