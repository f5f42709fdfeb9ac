"""A `Map` on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import FuncNorm, ListedColormap, Normalize
from matplotlib.patches import Patch, Rectangle

from tdgui.charts import colours, shapes
from tdgui.charts.data import Map, Ticks
from tdgui.run.explanation import number


def draw_map(axes: Any, picture: Map, room: float = 1) -> None:
    """Draws all but the title, the note and the key. `room` is its width, as a share of a whole page's."""
    layout, (rows, columns) = picture.layout, picture.values.shape
    cells = colours.cell_colours(picture)
    axes.set_facecolor("#eeeeee")
    axes.imshow(cells, extent=(0, columns, rows, 0), aspect="equal" if layout.square else "auto", interpolation="none")
    for polygons, fills in (
        shapes.wedges(picture),
        shapes.arrows(picture, cells, True, 1 if layout.square else 1.5 * rows / columns),
    ):
        axes.add_collection(
            PolyCollection(list(polygons), facecolors=fills / 255, edgecolors="#00000030", linewidths=0.3)
        )
    size = min(9.0, room * (105 if picture.greedy is None else 80) / columns, room * 130 / rows)
    for x, y, text, dark, weight in shapes.texts(picture, cells) if size > 3.5 else []:
        axes.text(x, y, text, ha="center", va="center", color="white" if dark else "black", fontsize=size * weight)
    for row, column in layout.fences:
        axes.plot([column + 1] * 2, [row, row + 1], color="black", linewidth=3)
    for row, column in np.argwhere(picture.wrong) if picture.wrong is not None else []:
        axes.add_patch(Rectangle((column + 0.04, row + 0.04), 0.92, 0.92, fill=False, color=colours.WRONG, linewidth=2))
    if picture.path is not None:
        axes.plot(picture.path[:, 1] + 0.5, picture.path[:, 0] + 0.5, color=colours.TRAIL, linewidth=2.5)
    for stroke in picture.strokes:
        lines = [stroke.points] if stroke.joined else list(stroke.points.reshape(-1, 2, 2))
        axes.add_collection(LineCollection(lines, colors=stroke.colour, linewidths=stroke.width, alpha=stroke.opacity))
    axes.set(xlabel=layout.x_label, ylabel=layout.y_label, xlim=(0, columns), ylim=(rows, 0))
    widest = max((len(text) for _, text in layout.x_ticks), default=0)
    axes.set_xticks(*_thinned(layout.x_ticks, round(70 * room) // (2 + widest)))
    axes.set_yticks(*_thinned(layout.y_ticks, round(20 * room)))


def draw_key(axes: Any, picture: Map) -> None:
    """Says what the colours mean."""
    if picture.categories:
        keys = [Patch(color=colours.series_colour(i)) for i in range(len(picture.categories))]
        axes.figure.legend(keys, picture.categories, loc="outside right center", frameon=False)
        return
    norm = FuncNorm((np.log1p, np.expm1), *picture.limits) if picture.log else Normalize(*picture.limits)
    bar = axes.figure.colorbar(
        ScalarMappable(norm, ListedColormap(colours.scale_of(picture) / 255)),
        ax=axes,
        label=picture.scale,
        extend="min" if picture.clipped else "neither",
    )
    if picture.log:
        marks = [0, *(10**power for power in range(int(np.log10(max(picture.limits[1], 1))) + 1))]
        bar.set_ticks(marks, labels=list(map(number, marks)))


def _thinned(ticks: Ticks, most: int) -> tuple[list[float], list[str]]:
    kept = ticks[:: -(-len(ticks) // max(most, 4)) or 1]
    return [at for at, _ in kept], [text for _, text in kept]
