"""Choosing a task, and setting its own options."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal

from tdgui.gui.controls.fields import Entry, Form, PageHolder, editor_for
from tdgui.gui.widgets import framed
from tdgui.workspace.listings import Groups, tasks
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


class OptionsEditor(PageHolder):
    chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.form = Form()
        self.model: type[Options] | None = None
        self.options: dict[str, Any] = {}
        self._built_for: object = None
        self._texts: set[str] = set()  # the options whose values are text

    def put(self, options: dict[str, Any], world: World) -> None:
        self.options = options
        fields = world.task.option_fields
        wanted = world.task.options, world.task.takes_any_option, repr(fields)
        if wanted != self._built_for:
            self._built_for = wanted
            self._build(world)
        defaults = {key: field.default for key, field in fields.items()}
        values: dict[str, Any] = defaults | world.all_options(options) | {"": options}
        needs = self.model.needs if self.model else {}
        for key, editor in self.form.editors.items():
            value = values[key]
            editor.put(round(value, 4) if isinstance(value, float) and abs(value) > 0.1 else value)
            self.form.show_row(key, key not in needs or bool(values[needs[key]]))

    def _build(self, world: World) -> None:
        fields = world.task.option_fields
        self.model = world.task.options
        self._texts = {key for key, field in fields.items() if field.annotation is str}
        self.form = Form()
        for key, field in fields.items():
            self.form.add(key, str(field.title), editor_for(field)).chosen.connect(partial(self._set, key))
        if world.task.takes_any_option:
            entry = Entry("Options", "Keyword arguments for the environment, such as g=9.8, size=5.", "name=value")
            self.form.add("", "Options", entry).chosen.connect(lambda value: self.chosen.emit(value or {}))
        self.show_page(framed(self.form))

    def _set(self, key: str, value: Any) -> None:
        """Choosing an option also drops the one that took its place."""
        if key in self._texts and value is not None:
            value = self.form.editors[key].text().strip()  # also if it looks like a number
        replaces = self.model.replaces if self.model else {}
        options = {name: kept for name, kept in self.options.items() if key not in (name, replaces.get(name))}
        self.chosen.emit(options if value is None else options | {key: value})
