"""Choosing an algorithm, and setting its own options."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu

from tdgui.gui.controls.choices import add_submenus
from tdgui.gui.controls.fields import Entry, Form, PageHolder, Tick
from tdgui.gui.controls.task import BY_FILE
from tdgui.gui.widgets import framed
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import built_in, built_ins, family
from tdgui.workspace.listings import Groups, algorithms
from tdgui.worlds.listing import OWN, Listing


def algorithm_groups(running: Algorithm) -> Groups:
    """The built-ins, the user's own if that is what runs, and a way to choose one."""
    own = {}
    if not running.built_in:
        file = Path(running.code.name).name
        is_taken = any(running.name == each.name for each in built_ins().values())
        own[running.setting] = Listing(file if is_taken else running.name, f"Your own, from {file}", OWN)
    own[BY_FILE] = Listing(BY_FILE, "A Python file with a learn function", OWN)
    return algorithms() | {OWN: own}


def fill_with_built_ins(menu: QMenu, wording: str, choose: Callable[[str], Any]) -> None:
    """Lists the main algorithms, which have other forms such as SARSA(λ), and then every built-in by group."""
    for listings in algorithms().values():
        for name, listing in listings.items():
            if len(family(built_in(name))) > 1 and not built_in(name).declared.form_of:
                menu.addAction(wording.format(listing.title), partial(choose, name))
    menu.addSeparator()
    add_submenus(menu, algorithms(), choose)


class AlgorithmOptions(PageHolder):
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
            self.show_page(framed(self.form))
        for name, editor in self.form.editors.items():
            editor.put(options.get(name, defaults[name]))

    def _set(self, name: str, default: Any, value: Any) -> None:
        others = {key: each for key, each in self.options.items() if key != name}
        if isinstance(default, str) and value is not None:
            value = self.form.editors[name].text().strip()  # also if it looks like a number
        self.chosen.emit(others if value in (None, default) else others | {name: value})
