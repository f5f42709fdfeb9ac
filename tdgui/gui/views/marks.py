"""What is live on a picture of cells, and so not part of its export: the agent, its path, traces and the update."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tdgui.charts import colours
from tdgui.charts.map_drawing import moves_along, path_width
from tdgui.compiled.jit import Array
from tdgui.gui import theme
from tdgui.gui.views.canvas import Canvas
from tdgui.gui.views.map_key import Swatch
from tdgui.workspace.frame import Frame

Cell = tuple[int, int]
AGENT = "#0b6bc2"
UPDATED = "#ff4fb3"
TRAIL_STEPS = 120
MOST_TRACES = 200
TOWARDS_ITS_ACTION = 0.3  # of a cell: how far from the middle an action's trace is drawn


class TraceDot(NamedTuple):
    """The dot that shows one eligibility trace."""

    row: float
    column: float
    strength: float


@dataclass(frozen=True)
class Marks:
    agent: list[Cell] = field(default_factory=list)
    selected: list[Cell] = field(default_factory=list)
    updated: list[Cell] = field(default_factory=list)
    updated_elsewhere: bool = False  # that state is in another slice, and `updated` is the same place in this one
    traces: list[TraceDot] = field(default_factory=list)
    trail: Array | None = None  # the (row, column) cells of the episode so far, where the map stands for the world too


def trail_on_board(frame: Frame) -> Array:
    assert frame.world.board
    step = frame.scene.step
    states = np.append(step.path[-TRAIL_STEPS:, 0], step.next_state) if step else np.array([frame.scene.state])
    return np.stack(np.divmod(states, frame.world.board.cells.shape[1]), axis=1)


def traces_on_board(frame: Frame) -> list[TraceDot]:
    board = frame.world.board
    assert board
    if frame.scene.step is not frame.step:  # the agent on show is not the one that learns
        return []
    reach = 0.0 if frame.algorithm.predicts else TOWARDS_ITS_ACTION
    dots = []
    for state, action, strength in frame.traces[-MOST_TRACES:].tolist():
        row, column = divmod(state, board.cells.shape[1])
        down, right = board.moves[action]
        dots.append(TraceDot(row + reach * down, column + reach * right, strength))
    return dots


def draw_trail(painter: QPainter, canvas: Canvas, cells: Array, lane: float = 0, cased: bool = False) -> None:
    """Older moves are fainter. A move that was made again is drawn once. A white casing shows on any colour."""
    ends = canvas.to_pixels(moves_along(cells) + lane).reshape(-1, 4).tolist()
    opacities = {tuple(move): 0.15 + 0.75 * (age + 1) / len(ends) for age, move in enumerate(ends)}
    width = path_width(canvas.cell_size) * theme.zoom(canvas)
    lines = [(colours.PAPER, 2), (AGENT, 0)] if cased else [(theme.current().accent, 0)]
    for colour, extra in lines:
        for move, opacity in opacities.items():
            painter.setPen(QPen(theme.faded(colour, opacity), width + extra, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(QLineF(*move))


def draw_traces(painter: QPainter, canvas: Canvas, dots: list[TraceDot]) -> None:
    """A stronger trace has a larger, brighter dot. A dark rim shows it on a cell of its own colour."""
    side = min(canvas.cell_size)
    for row, column, strength in dots:
        radius = max(side * (0.06 + 0.11 * math.sqrt(min(strength, 2))), 1.5)
        painter.setPen(QPen(theme.faded(colours.INK, min(0.6 + strength, 1)), 1.2))
        painter.setBrush(theme.faded(theme.ORANGE, min(0.25 + 0.75 * strength, 1)))
        painter.drawEllipse(canvas.cell_box(row, column).center(), radius, radius)


def draw_agent(painter: QPainter, box: QRectF, aside: bool) -> None:
    """Draws the agent in the middle of its cell, or `aside` in a corner where the cell has numbers to be read."""
    side = min(box.width(), box.height())
    radius = 0.13 * side if aside else max(0.3 * side, 5)
    centre = box.bottomRight() - QPointF(0.19 * side, 0.19 * side) if aside else box.center()
    painter.setPen(QPen(QColor(colours.PAPER), max(radius / 6, 1.5)))
    painter.setBrush(QColor(AGENT))
    painter.drawEllipse(centre, radius, radius)
    if radius > 6:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours.PAPER))
        for way in (-1, 1):
            painter.drawEllipse(centre + QPointF(0.36 * way * radius, -0.2 * radius), 0.2 * radius, 0.2 * radius)


def draw_outlines(painter: QPainter, canvas: Canvas, marks: Marks) -> None:
    """Where the agent has stayed in the cell that was updated, one outline lies inside the other."""
    canvas.outline(painter, marks.selected, colours.PAPER)
    canvas.outline(painter, marks.selected, colours.INK, Qt.PenStyle.DashLine)
    style = Qt.PenStyle.DotLine if marks.updated_elsewhere else Qt.PenStyle.SolidLine
    inset = 4 if set(marks.updated) & set(marks.agent) else 0
    canvas.outline(painter, marks.updated, colours.PAPER, width=4.5, inset=inset)
    canvas.outline(painter, marks.updated, UPDATED, style, inset=inset)
    canvas.outline(painter, marks.agent, colours.INK, width=4.5)
    canvas.outline(painter, marks.agent, theme.ORANGE)


def legend_of(marks: Marks) -> dict[str, Swatch]:
    """The traces, and the outlines once there are two to tell apart."""
    legend = {"trace": Swatch(theme.ORANGE, "dot")} if marks.traces else {}
    if marks.updated:
        legend["updated, in another slice" if marks.updated_elsewhere else "updated"] = Swatch(UPDATED, "outline")
    if marks.updated and marks.agent:
        legend["S′"] = Swatch(theme.ORANGE, "outline")
    return legend
