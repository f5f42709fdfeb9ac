"""Choosing an algorithm, and setting its own options."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from tdgui.gui.controls.fields import Entry, Form, Tick
from tdgui.gui.controls.task import Rebuilt
from tdgui.gui.widgets import Heading, framed
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import built_in, family
from tdgui.workspace.switching import grouped_built_ins


def algorithm_choices(running: Algorithm) -> dict[Any, str]:
    """The built-ins under their headings, and the user's own if that is what runs."""
    choices: dict[Any, str] = {}
    for heading, titles in grouped_built_ins().items():
        choices |= {Heading(heading): heading.upper()} | titles
    choices[Heading("Your own")] = "YOUR OWN"
    if not running.built_in:
        taken = running.name in choices.values()
        choices[running.setting] = Path(running.code.name).name if taken else running.name
    return choices


def fill_with_built_ins(menu: QMenu, wording: str, choose: Callable[[str], Any]) -> None:
    """The few that others are forms of, and then all of them in a submenu for each group."""
    groups = grouped_built_ins()
    for titles in groups.values():
        for name, title in titles.items():
            if len(family(built_in(name))) > 1 and not built_in(name).declared.form_of:
                menu.addAction(wording.format(title), partial(choose, name))
    menu.addSeparator()
    for heading, titles in groups.items():
        submenu = menu.addMenu(heading)
        for name, title in titles.items():
            submenu.addAction(title, partial(choose, name))


class AlgorithmOptions(Rebuilt):
    chosen = Signal(object)  # all the options that are set

    def __init__(self) -> None:
        super().__init__()
        self.form = Form()
        self.options: dict[str, Any] = {}
        self._defaults = ""

    def put(self, algorithm: Algorithm, options: dict[str, Any]) -> None:
        self.options = options
        defaults = algorithm.declared.options
        if repr(defaults) != self._defaults:  # as text, since True equals 1
            self._defaults = repr(defaults)
            self.form = Form()
            for name, default in defaults.items():
                tip = f"An option of this algorithm. Its default is {default}."
                editor = Tick(name, tip) if isinstance(default, bool) else Entry(name, tip, str(default))
                self.form.add(name, name, editor).chosen.connect(partial(self._set, name, default))
                self.form.labelForField(editor).setMinimumWidth(self.fontMetrics().horizontalAdvance("Algorithm"))
            self.show_page(framed(self.form))
        for name, editor in self.form.editors.items():
            editor.put(options.get(name, defaults[name]))

    def _set(self, name: str, default: Any, value: Any) -> None:
        others = {key: each for key, each in self.options.items() if key != name}
        if isinstance(default, str) and value is not None:
            value = self.form.editors[name].text().strip()  # also if it looks like a number
        self.chosen.emit(others if value in (None, default) else others | {name: value})
