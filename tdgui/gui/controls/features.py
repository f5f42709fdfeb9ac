"""Choosing how values are held: a table, groups of states, tilings, a basis or a file."""

import math
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from tdgui.features.features import Features
from tdgui.gui.controls.buckets import cuttable
from tdgui.gui.controls.fields import Entry, Form, PageHolder
from tdgui.gui.widgets import Choice, framed, label, row
from tdgui.settings import Settings
from tdgui.settings.features import BASES, Basis
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.world import World

TABLE = "table"
GROUPS = "groups"
OWN = "own"
BY_FILE = "file"
FILE_KINDS = "A Python function, or a matrix with a row for each state (*.py *.csv *.tsv *.txt *.npy *.json)"
USUAL_ORDER = 3
MOST_GROUPS = 10  # in each dimension, at first


def is_grouped(settings: Settings, world: World) -> bool:
    return settings.buckets is not None and not cuttable(world)


def size_text(world: World, features: Features | None, predicting: bool) -> str:
    states, actions = world.shape
    if features is None:
        return f"{states:,} states × {actions:,} actions"
    weights = f"{features.count * (1 if predicting else actions):,} weights"
    active = "all" if features.width == features.count else f"{features.width:,}"
    return f"{weights}, {active} active"


class FeaturesEditor(QWidget):
    """A table's size stands beside the menu, so that together they take one line."""

    chosen = Signal(object)  # overrides

    def __init__(self) -> None:
        super().__init__()
        tip = "What is learned: a value for each state, or weights on features that states share."
        self.kind = Choice("Features", tip, letters=6)
        self.order = Entry("Order", "The basis has (order + 1) functions for each dimension, multiplied together.")
        self.order.setMaximumWidth(60)
        self.caption = label(style="muted", wrap=True)
        self.line = row(self.kind, self.caption, self.order)
        self.setLayout(self.line)
        self.setFocusProxy(self.kind)
        self._shown: tuple[Settings, World] | None = None
        self.kind.chosen.connect(self._switched)
        self.order.chosen.connect(self._typed)

    def put(self, settings: Settings, world: World) -> None:
        self._shown = settings, world
        given = settings.features
        kinds = {TABLE: "Tile coding" if settings.tilings > 1 and cuttable(world) else "Table"}
        if not cuttable(world):
            kinds[GROUPS] = "Groups of states"
        kinds |= {"fourier": "Fourier basis", "polynomial": "Polynomial basis"}
        kind = GROUPS if is_grouped(settings, world) else TABLE
        if isinstance(given, Basis):
            kind = given.kind
            self.order.put(given.order)
        elif given is not None:
            kind = OWN
            kinds[OWN] = "A matrix" if isinstance(given, list) else Path(given).name
        self.kind.offer(kinds | {BY_FILE: "A file…"})
        self.kind.put(kind)

        is_a_table = kind == TABLE and settings.tilings == 1
        self.caption.setText(size_text(world, None, False) if is_a_table else "order")
        self.caption.setVisible(is_a_table or kind in BASES)
        self.order.setVisible(kind in BASES)
        self.line.setStretchFactor(self.kind, not is_a_table)
        self.line.setStretchFactor(self.caption, is_a_table)

    def _switched(self, kind: str) -> None:
        assert self._shown
        settings, world = self._shown
        self.put(settings, world)  # until the change has been made
        if kind == self.kind.value():
            return
        overrides: dict[str, Any] = {"features": None, "tilings": 1}
        if not cuttable(world):
            overrides["buckets"] = None
        if kind == GROUPS:
            overrides["buckets"] = [min(math.ceil(each.count / 2), MOST_GROUPS) for each in _grouped(world, None)]
        elif kind in BASES:
            order = settings.features.order if isinstance(settings.features, Basis) else USUAL_ORDER
            overrides["features"] = {"kind": kind, "order": order}
        elif kind == BY_FILE:
            overrides["features"] = QFileDialog.getOpenFileName(self, "Choose features", "", FILE_KINDS)[0]
        if overrides["features"] != "":  # or the file dialog was cancelled
            self.chosen.emit(overrides)

    def _typed(self, order: Any) -> None:
        self.chosen.emit({"features": {"kind": self.kind.value(), "order": USUAL_ORDER if order is None else order}})


def _grouped(world: World, buckets: list[int] | None) -> tuple[Dimension, ...]:
    """A grid's states are grouped by row and column, and a corridor's by number, unless `buckets` says otherwise."""
    shown = world.buckets.shown
    plain = world.buckets.dimensions
    if buckets:
        return plain if len(buckets) == len(plain) else shown
    return plain if max(world.buckets.counts) == world.shape[0] else shown


class GroupsEditor(PageHolder):
    chosen = Signal(object)  # overrides

    def __init__(self) -> None:
        super().__init__()
        self.form = Form()

    def put(self, settings: Settings, world: World) -> None:
        if not is_grouped(settings, world):
            return
        assert settings.buckets
        dimensions = _grouped(world, settings.buckets)
        titles = ["Groups"] if len(dimensions) == 1 else [f"By {dimension.name}" for dimension in dimensions]
        if titles != list(self.form.editors):
            self.form = Form()
            for title in titles:
                entry = Entry(title, "Into how many groups neighbouring states are put.", whole=True)
                self.form.add(title, title, entry).chosen.connect(self._typed)
            self.show_page(framed(self.form))
        for entry, count in zip(self.form.editors.values(), settings.buckets, strict=True):
            entry.put(count)

    def _typed(self) -> None:
        self.chosen.emit({"buckets": [entry.value() for entry in self.form.editors.values()]})
