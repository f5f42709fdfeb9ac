"""A transition graph through matplotlib, and its numbers as rows."""

from typing import Any

from matplotlib.patches import Ellipse, PathPatch, Polygon, Rectangle
from matplotlib.path import Path

from tdgui.charts import colours
from tdgui.charts.graph.picture import Graph, Ink
from tdgui.charts.graph.placement import POINTS_PER_INCH

INKS: dict[Ink | None, str] = {
    "text": "#1c2128",
    "muted": "#555555",
    "faint": "#b4b9c1",
    "paper": "#ffffff",
    "shade": "#d3d8e0",
    "greedy": colours.SERIES[0],
    "agent": "#ff9f1c",
    "fault": colours.WRONG,
    None: "none",
}
# Sizes in inches.
LEAST_WIDTH = 7  # for the title and the note
MOST_SIDE = 40
BORDER = 0.1
HEADING = 0.45


def scale_of(graph: Graph) -> float:
    """The figure grows with the graph, so that its type keeps its size, up to a limit."""
    return min(1.0, MOST_SIDE * POINTS_PER_INCH / max(graph.placement.size))


def inches_of(graph: Graph) -> tuple[float, float]:
    """The size of the figure."""
    width, height = (side * scale_of(graph) / POINTS_PER_INCH for side in graph.placement.size)
    return max(width, LEAST_WIDTH) + BORDER, height + BORDER + HEADING


def draw_graph(axes: Any, graph: Graph) -> None:
    scale = scale_of(graph)
    width, height = graph.placement.size
    spare = ((inches_of(graph)[0] - BORDER) * POINTS_PER_INCH / scale - width) / 2
    axes.set(xlim=(-spare, width + spare), ylim=(height, 0), aspect="equal")
    axes.set_axis_off()
    for line in graph.lines:
        path = Path(line.curve, [Path.MOVETO] + [Path.CURVE4] * (len(line.curve) - 1))
        axes.add_patch(PathPatch(path, fill=False, color=INKS[line.ink], linewidth=line.width * scale))
        if line.head:
            axes.add_patch(Polygon(line.head, color=INKS[line.ink], linewidth=0))
    for shape in graph.shapes:
        x, y, across, down = shape.box
        patch = (
            Ellipse((x, y), across, down) if shape.round else Rectangle((x - across / 2, y - down / 2), across, down)
        )
        patch.set(facecolor=INKS[shape.fill], edgecolor=INKS[shape.ink], linewidth=shape.width * scale, zorder=3)
        patch.set_linestyle("--" if shape.dashed else "-")
        axes.add_patch(patch)
    backing = {"facecolor": INKS["paper"], "alpha": 0.8, "linewidth": 0, "pad": 0}
    for text in graph.texts:
        axes.text(
            text.x,
            text.y,
            text.text,
            ha="center",
            va="center",
            color=INKS[text.ink],
            fontsize=text.size * scale * 0.92,  # matplotlib's font is a wide one
            fontweight="bold" if text.bold else "normal",
            bbox=backing if text.backed else None,
            zorder=4,
        )


def graph_rows(graph: Graph) -> tuple[list[str], list[list[Any]]]:
    """A row for each action that is drawn, or for each state where there is no Q."""
    outline = graph.outline
    values = graph.values
    names = {state.number: state.name for state in outline.states}
    pairs = dict.fromkeys((arrow.state, arrow.action) for arrow in outline.arrows)
    v = {state: "" if values.v is None else float(values.v[state]) for state, _ in pairs}
    if values.q is None:
        return ["state", "V"], [[names[state], value] for state, value in v.items()]
    rows = [
        [names[state], outline.actions[action], float(values.q[state, action]), v[state]] for state, action in pairs
    ]
    return ["state", "action", "Q", "V"], rows
