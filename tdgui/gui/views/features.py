"""Features on the stage: the plane that a run is drawn on, and the patch that its last update moved."""

import time
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QWidget

from tdgui.charts.maps import cells_of
from tdgui.charts.planes import Plane, is_computed, plane_of, slice_axes, slice_dimensions
from tdgui.charts.surfaces import update_map
from tdgui.compiled.jit import Array
from tdgui.gui.views.map import MapView
from tdgui.gui.views.marks import Cell
from tdgui.gui.widgets import column, footnote
from tdgui.workspace.frame import Frame

LOOK_SECONDS = 2  # between looks for a slice with more visited states


class Place(NamedTuple):
    state: int
    observation: Array | None = None  # where features tell apart the observations of one state


class Slicer:
    """Keeps a run's planes, and makes them again only when the slice moves."""

    def __init__(self) -> None:
        self._through = Place(0)
        self._key: object = None
        self._planes: dict[bool, Plane] = {}
        self._frame: Frame | None = None
        self._axes: tuple[int, int] | None = None
        self._next_look = 0.0  # for a fuller slice

    def follow(self, frame: Frame, selected: Place | None, axes: tuple[int, int] | None, too_fast: bool) -> None:
        """Moves the slice to the selected state or the agent. If the agent is `too_fast`, only to a far fuller one."""
        world = frame.world
        features = frame.features
        if selected or not too_fast or self._frame is None or self._frame.world is not world:
            self._through = selected or _agent_place(frame)
        self._frame = frame
        self._axes = slice_axes(world, features, axes)
        held = [i for i in slice_dimensions(world, features) if self._axes and i not in self._axes]
        if too_fast and held and not (selected or features) and time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + LOOK_SECONDS
            self._through = Place(_in_a_fuller_slice(frame, self._through.state, held))
        state, observation = self._through
        exact = observation is not None and is_computed(features)
        place = observation if exact and observation is not None else np.array(world.buckets.coordinates(state))
        key = world, features, self._axes, exact, place[held].tolist()
        if key != self._key:
            self._key = key
            self._planes = {}

    def plane(self, in_a_row: bool = False) -> Plane:
        assert self._frame
        in_a_row &= self._axes is None
        if in_a_row not in self._planes:
            frame = self._frame
            self._planes[in_a_row] = plane_of(frame.world, frame.features, *self._through, self._axes, in_a_row)
        return self._planes[in_a_row]

    def in_this_slice(self, state: int) -> int:
        """The state that lies in the slice, at the same place across and up."""
        assert self._frame
        buckets = self._frame.world.buckets
        place = list(buckets.coordinates(self._through.state if self._axes else state))
        for axis in self._axes or ():
            place[axis] = buckets.coordinates(state)[axis]
        return int(np.ravel_multi_index(place, buckets.counts))


def _agent_place(frame: Frame) -> Place:
    """Where the slice goes through. With features that is the updated state, so that the slice shows its tiles."""
    scene = frame.scene
    if frame.features and scene.step and scene.step is frame.step:
        step = scene.step
        return Place(step.cell[0] if step.cell else step.state, step.observation)
    if scene.step and scene.step.terminated and not frame.features:  # a terminal state's slice may have nothing in it
        return Place(scene.step.state)
    return Place(scene.state, scene.observation)


def _in_a_fuller_slice(frame: Frame, state: int, held: list[int]) -> int:
    """A state of the slice with the most visited states, if that has twice as many as this state's. Else this one."""
    buckets = frame.world.buckets
    shown = tuple(i for i in range(len(buckets.counts)) if i not in held)
    visited = frame.visits.any(axis=1).reshape(buckets.counts).sum(axis=shown, keepdims=True)
    here = tuple(place if i in held else 0 for i, place in enumerate(buckets.coordinates(state)))
    if visited.max() <= 2 * visited[here]:
        return state
    return int(np.ravel_multi_index(np.unravel_index(visited.argmax(), visited.shape), buckets.counts))


def cells_at(plane: Plane, frame: Frame, place: Place | None) -> list[Cell]:
    if place is None or not plane.sides:
        return cells_of(plane.layout, place.state if place else None)
    centre = frame.world.buckets.centres(np.array([place.state]))[0]
    return [plane.cell_at(centre if place.observation is None else place.observation)]


class UpdateView(QWidget):
    """A map of what the last update moved. Beside the learned map, it shows generalisation as it happens."""

    def __init__(self) -> None:
        super().__init__()
        self.map = MapView("What the last update moved")
        self.note = footnote()
        self.setLayout(column(self.map, self.note, spacing=0, grow=self.map))

    def put(self, frame: Frame, plane: Plane) -> None:
        picture = update_map(frame.world, plane, frame.weights, frame.step)
        self.map.put(picture)
        parts = [part for part in picture.note.split("; ") if part not in plane.layout.note]  # the map beside says it
        self.note.setText(f"Last update: {'; '.join(parts)}")
