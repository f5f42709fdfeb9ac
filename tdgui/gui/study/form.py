"""What to vary, how many seeds, and what to measure."""

import re
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QListWidget, QWidget

from tdgui.errors import InputError
from tdgui.gui.controls.fields import Entry, Form, Tick
from tdgui.gui.controls.panel import FILE_KINDS
from tdgui.gui.controls.rules import FIELDS, can_vary
from tdgui.gui.widgets import Choice, button, column, describe, discard, label, row
from tdgui.learning.registry import algorithm_for, name_of
from tdgui.settings import Settings
from tdgui.settings.model import SCHEDULED, choices
from tdgui.settings.typed_text import parse_list
from tdgui.settings.validation import validate
from tdgui.studies.design import Options
from tdgui.studies.labels import symbol
from tdgui.worlds.world import World

UNVARIED = ("env_options", "algorithm_options", "ranges", "initial_weights", "seed", "eval_every", "eval_episodes")
SUGGESTED = {
    "algorithm": "sarsa, expected-sarsa, q-learning",
    "alpha": "0.1, 0.3, 0.5",
    "epsilon": "0.01, 0.1, 0.3",
    "gamma": "0.9, 0.99",
    "lambda": "0 to 1 by 0.2",
    "temperature": "0.01, 0.1, 1",
    "n_step": "1, 2, 4, 8",
    "planning_steps": "0, 5, 50",
    "tilings": "1, 4, 8, 16",
    "features": "fourier 3, fourier 5, polynomial 3, polynomial 5",
}
TIPS = {
    "seeds": "Runs of each configuration. Run i has the seed in the settings plus i.",
    "span": "The first and last episode that the ranking averages, such as 401 to 500.",
    "mark": "A return to reach, as the mean of ten episodes. The study then counts the steps that it takes.",
    "state": "Adds curves of this state's value. Give its number, its name, its row and column, or the word start.",
    "action": "Adds a curve of how often this action is chosen in that state, or else in the start state.",
    "evaluate": "Measure the greedy return and the error: at the end, and as often as Test every says.",
}
TYPED = ("seeds", "span", "mark", "action")


def variables(settings: Settings, world: World) -> dict[str, str]:
    """All that can be varied, the usual first, with the parts of schedules and the task's options."""
    keys = [*SUGGESTED, *(key for key in FIELDS if key not in (*SUGGESTED, *UNVARIED))]
    keys.sort(key=lambda key: not can_vary(key, settings, world))
    options = {f"algorithm_options.{name}": name for name in algorithm_for(settings).declared.options}
    found = {"algorithm": ""} | options | {key: str(FIELDS[key].title) for key in keys}
    for name in SCHEDULED:
        schedule = settings.values()[name]
        if isinstance(schedule, dict):
            found |= {f"{name}.{part}": f"{symbol(name)} {part}" for part in schedule if part != "kind"}
    fields = world.task.option_fields
    return found | {f"env_options.{key}": str(field.title) for key, field in fields.items()}


def _as_typed(value: Any) -> str:
    """A value as it would be typed in a row of values to vary."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_as_typed(item)}" for key, item in value.items()) + "}"
    return repr(value)


class VaryRow(QWidget):
    def __init__(self, form: "StudyForm", key: str, text: str) -> None:
        super().__init__()
        variables = form.variables if key in form.variables else {key: key} | form.variables
        self.key = Choice("Setting to vary", "The setting to vary.", variables)
        self.values = Entry(
            "Values", "Values with commas between them, or a range such as 0.1 to 1 by 0.05.", "values", many=True
        )
        self.key.put(key)
        self.values.put(text)
        remove = button("×", "Stop varying this", lambda: form.remove(self), "quiet")
        self.browse = button("Add your own…", "Add an algorithm from a Python file of your own.", self._browse, "quiet")
        self.setLayout(column(row(self.key, self.browse, remove, spacing=2, grow=self.key), self.values, spacing=2))
        self.browse.setVisible(key == "algorithm")
        self.key.chosen.connect(self._suggest)
        self.key.chosen.connect(form.changed)
        self.values.textEdited.connect(form.changed)

    def levels(self) -> list[Any]:
        text = self.values.text()
        key = self.key.value()
        has_paths = key == "algorithm" and ".py" in text.lower() and "," in text
        has_feature_names = key == "features" and not text.lstrip().startswith(("[", "{"))
        if has_paths or has_feature_names:  # these may have spaces in them, as "fourier 5" does
            return [name.strip() for name in text.split(",") if name.strip()]
        return self.values.value() or []

    def include(self, algorithm: str) -> None:
        self.values.setText(", ".join(dict.fromkeys([algorithm, *map(str, self.levels())])))
        self.values.setCursorPosition(len(algorithm))
        self.values.textEdited.emit(self.values.text())

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Choose a file", "", FILE_KINDS["algorithm"])[0]:
            self.include(path)

    def _suggest(self, key: str) -> None:
        self.browse.setVisible(key == "algorithm")
        words = [word for word in choices(key) if isinstance(word, str)] if key in Settings.model_fields else []
        self.values.put(SUGGESTED.get(key, ", ".join(words)))


class SpanEntry(Entry):
    """A first and a last episode. It reads "401 to 500", and a dash, a comma or a space will do for the "to"."""

    def value(self) -> list[Any] | None:
        return parse_list(re.sub(r"(?<=\d)\s*(to|-|–)", " ", self.text())) or None

    def put(self, value: tuple[int, int] | None) -> None:
        super().put(value and f"{value[0]} to {value[1]}")


def _fields() -> list[tuple[str, str, Entry | Tick]]:
    """The key, the caption and the editor of each field under RUNS."""
    return [
        ("seeds", "Seeds", Entry("Seeds", TIPS["seeds"], whole=True)),
        ("span", "Episodes averaged", SpanEntry("Episodes averaged", TIPS["span"], "all")),
        ("mark", "Target return", Entry("Target return", TIPS["mark"], "none")),
        ("state", "State to plot", Entry("State to plot", TIPS["state"], "none")),
        ("action", "Action to plot", Entry("Action to plot", TIPS["action"], "none")),
        ("evaluate", "", Tick("Test the greedy policy", TIPS["evaluate"], "Test the greedy policy")),
        ("workers", "Cores", Entry("Cores", "How many cores to use.", "all", whole=True)),
    ]


def _state_in(entry: Entry) -> Any:
    """A number or a name, or several numbers such as (3, 0)."""
    text = entry.text().strip().strip("()[]").replace("−", "-")
    try:
        parts = [float(part) for part in text.replace(",", " ").split()]
    except ValueError:
        return entry.text().strip()
    return int(text) if text.isdecimal() else parts or None


class StudyForm(QWidget):
    changed = Signal()
    adding = Signal()  # the user wants the panel's settings as a named configuration

    def __init__(self) -> None:
        super().__init__()
        self.loaded = Options()  # holds what the form has no field for: a title, figures
        self.variables: dict[str, str] = {}
        self.rows: list[VaryRow] = []
        self.configurations: list[dict[str, Any]] = []
        self.row_box = column(spacing=8)
        self.named = QListWidget()
        self.form = Form()
        describe(self.named, "Named configurations", "Each is crossed with whatever is varied.")
        self.named.setMaximumHeight(80)
        self.name = Entry("Configuration name", "A name for the current settings.", "name the current settings")
        add = button("Add", "Add the current settings as a named configuration.", self.adding.emit)
        self.drop = button("Remove", "Remove the selected configuration.", self._drop_named, "quiet")
        for key, title, editor in _fields():
            self.form.add(key, title, editor).chosen.connect(self.changed)
        self.folder = Entry("Folder", "Where results are written. A stopped study resumes from its folder.", "none")
        browse = button("…", "Choose a folder", self._browse)
        self.form.addRow(label("Folder"), row(self.folder, browse, spacing=2, grow=self.folder))
        vary = row(
            label("VARY", "heading"), None, button("Add a setting", "Vary one more setting.", self._add_unused, "quiet")
        )
        named = row(label("NAMED CONFIGURATIONS", "heading"), None, self.drop)
        naming = row(self.name, add, spacing=2)
        self.setLayout(column(vary, self.row_box, named, self.named, naming, label("RUNS", "heading"), self.form))

    def offer(self, found: dict[str, str]) -> None:
        self.variables = found
        for line in self.rows:
            chosen = line.key.value()  # it stays on offer, even if these settings lack it
            line.key.offer(found if chosen in found else found | {chosen: line.key.currentText()})

    def put(self, options: Options) -> None:
        self.loaded = options
        self.configurations = list(options.configurations)
        for line in list(self.rows):
            self.remove(line)
        for key, values in options.vary.items():
            simple = not any(isinstance(value, dict | list) for value in values)
            self.add(key, ", ".join(map(str if simple else _as_typed, values)))
        for key in (*TYPED, "state"):
            self.form.editors[key].put(getattr(options, key))
        self.form.editors["evaluate"].put(options.evaluate is not False)
        self._list_named()

    def options(self) -> Options:
        editors = self.form.editors
        vary = {line.key.value(): line.levels() for line in self.rows}
        if len(vary) < len(self.rows):
            raise InputError("A setting is varied twice. Remove one of them.")
        typed = {key: editors[key].value() for key in TYPED}
        values = {key: value for key, value in typed.items() if value is not None}
        values["state"] = _state_in(editors["state"])
        values |= {"vary": vary, "configurations": self.configurations, "evaluate": editors["evaluate"].isChecked()}
        same = list(vary) == list(self.loaded.vary) and self.configurations == self.loaded.configurations
        if same:
            values |= {"title": self.loaded.title, "figures": self.loaded.figures}
        if same and (vary == self.loaded.vary or not any(panel.where for panel in self.loaded.panels)):
            values |= {"panels": self.loaded.panels, "rows": self.loaded.rows}
        return validate(Options, values)

    def add(self, key: str, text: str) -> None:
        self.rows.append(VaryRow(self, key, text))
        self.row_box.addWidget(self.rows[-1])
        self.changed.emit()

    def remove(self, line: VaryRow) -> None:
        self.rows.remove(line)
        discard(line)
        self.changed.emit()

    def add_named(self, settings: Settings) -> None:
        name = self.name.text().strip() or f"{name_of(settings)} ({len(self.configurations) + 1})"
        self.configurations.append({"name": name} | settings.given())
        self.name.clear()
        self._list_named()

    def _add_unused(self) -> None:
        used = [line.key.value() for line in self.rows]
        if key := next((key for key in self.variables if key not in used), None):
            self.add(key, SUGGESTED.get(key, ""))

    def _drop_named(self) -> None:
        if self.configurations:
            del self.configurations[self.named.currentRow()]
            self._list_named()

    def _list_named(self) -> None:
        self.named.clear()
        self.named.addItems([str(each.get("name", "unnamed")) for each in self.configurations])
        for widget in (self.named, self.drop):
            widget.setVisible(bool(self.configurations))
        self.changed.emit()

    def _browse(self) -> None:
        self.folder.put(QFileDialog.getExistingDirectory(self, "Folder for the study") or self.folder.text())
