"""Editors whose rows depend on the task: its options, and its buckets."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from tdgui.gui.controls.fields import Entry, Form, editor_for
from tdgui.gui.widgets import column, discard, framed, label
from tdgui.workspace.listings import Groups, tasks
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.known import TASKS
from tdgui.worlds.listing import OWN, Listing
from tdgui.worlds.options import Options
from tdgui.worlds.world import World

BY_ID = "Another Gymnasium id…"
BY_FILE = "A file…"


def task_groups(running: str, title: str) -> Groups:
    """The known tasks, the one that is running under its `title`, and the ways to choose another."""
    groups = tasks()
    listing = TASKS.get(running, Listing(title, "", OWN))
    groups[listing.group][running] = listing._replace(title=title)
    groups[OWN][BY_ID] = Listing(BY_ID, "Such as Pendulum-v1", OWN)
    groups[OWN][BY_FILE] = Listing(BY_FILE, "A map, an MDP as CSV, or a Python file", OWN)
    return groups


class Rebuilt(QWidget):
    """Holds a page that is made again when the task changes."""

    def __init__(self) -> None:
        super().__init__()
        self.page: QWidget | None = None
        self.box = column()
        self.setLayout(self.box)

    def show_page(self, page: QWidget) -> None:
        if self.page:
            discard(self.page)
        self.page = page
        self.box.addWidget(page)


class OptionsEditor(Rebuilt):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.model: type[Options] | None = None
        self.options: dict[str, Any] = {}
        self._built_for: object = None
        self._texts: set[str] = set()  # the options whose values are text

    def put(self, options: dict[str, Any], world: World) -> None:
        self.options = options
        fields = world.task.option_fields
        if (wanted := (world.task.options, world.task.takes_any_option, repr(fields))) != self._built_for:
            self._built_for = wanted
            self.model = world.task.options
            self._texts = {key for key, field in fields.items() if field.annotation is str}
            self.form = Form()
            for key, field in fields.items():
                editor = self.form.add(key, str(field.title), editor_for(field))
                editor.chosen.connect(lambda value, key=key: self._set(key, value))
                self.form.labelForField(editor).setMinimumWidth(self.fontMetrics().horizontalAdvance("Algorithm"))
            if world.task.takes_any_option:
                entry = Entry("Options", "Keyword arguments for the environment, such as g=9.8, size=5.", "name=value")
                self.form.add("", "Options", entry).chosen.connect(lambda value: self.chosen.emit(value or {}))
            self.show_page(framed(self.form))
        defaults = {key: field.default for key, field in fields.items()}
        values: dict[str, Any] = defaults | world.all_options(options) | {"": options}
        needs = self.model.needs if self.model else {}
        for key, editor in self.form.editors.items():
            value = values[key]
            editor.put(round(value, 4) if isinstance(value, float) and abs(value) > 0.1 else value)
            self.form.setRowVisible(editor, key not in needs or bool(values[needs[key]]))

    def _set(self, key: str, value: Any) -> None:
        """Choosing an option also drops the one that took its place."""
        if key in self._texts and value is not None:
            value = self.form.editors[key].text().strip()  # also if it looks like a number
        replaces = self.model.replaces if self.model else {}
        options = {name: kept for name, kept in self.options.items() if key not in (name, replaces.get(name))}
        self.chosen.emit(options if value is None else options | {key: value})


def cuttable(world: World) -> list[Dimension]:
    """The dimensions whose buckets can be set. Whole numbers have a row each, and need none unless that was a guess."""
    dimensions = world.buckets.dimensions
    if world.buckets.continuous or not any(dimension.advice for dimension in dimensions):
        return [dimension for dimension in dimensions if dimension.high is not None]
    return [replace(each, low=each.low - 0.5, high=each.low + each.count - 0.5) for each in dimensions]


class BucketsEditor(Rebuilt):
    chosen = Signal(object)  # both `buckets` and `ranges`

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.entries: list[list[Entry]] = []

    def put(self, dimensions: list[Dimension]) -> None:
        if [d.name for d in dimensions] != self.names:
            self.names, self.entries, grid = [d.name for d in dimensions], [], QGridLayout()
            grid.setContentsMargins(0, 0, 0, 0)
            grid.setSpacing(3)
            for place, heading in enumerate(("count", "from", "to"), 1):
                grid.addWidget(label(heading, "muted"), 0, place)
                grid.setColumnStretch(place, 2 if place == 1 else 3)
            grid.setColumnStretch(0, 4)
            for line, name in enumerate(self.names, 1):
                tips = {"buckets": "How many buckets to cut it into.", "from": "The low end.", "to": "The high end."}
                self.entries.append([Entry(f"{name} {part}", f"{name}: {tip}") for part, tip in tips.items()])
                grid.addWidget(caption := label(name, "muted", wrap=True), line, 0)
                caption.setMinimumWidth(60)
                for place, entry in enumerate(self.entries[-1], 1):
                    grid.addWidget(entry, line, place)
                    entry.chosen.connect(self._typed)
            self.show_page(framed(grid))
        for entries, dimension in zip(self.entries, dimensions, strict=True):
            for entry, value in zip(entries, (dimension.count, dimension.low, dimension.high), strict=True):
                entry.put(value)

    def _typed(self) -> None:
        values = [[entry.value() for entry in entries] for entries in self.entries]
        self.chosen.emit({"buckets": [line[0] for line in values], "ranges": [line[1:] for line in values]})
