"""The settings panel. It shows the settings that apply, and asks for changes; it stores none itself."""

from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from tdgui.errors import InputError
from tdgui.features.features import Features
from tdgui.gui.controls.algorithm import AlgorithmOptions, algorithm_groups
from tdgui.gui.controls.buckets import BucketsEditor, RangesEditor, cuttable
from tdgui.gui.controls.choices import DescribedChoice
from tdgui.gui.controls.features import FeaturesEditor, GroupsEditor, size_text
from tdgui.gui.controls.fields import Form, align, editor_for
from tdgui.gui.controls.folded import Fold, changes_among
from tdgui.gui.controls.policy import PolicyEditor
from tdgui.gui.controls.rules import FIELDS, applies, can_vary, tip_for, with_consequences
from tdgui.gui.controls.schedule import HOW_TO_TYPE, FormulaEditor, ScheduleEditor
from tdgui.gui.controls.task import BY_FILE, BY_ID, OptionsEditor, task_groups
from tdgui.gui.widgets import Choice, column, label, scrolled
from tdgui.learning.registry import algorithm_for
from tdgui.run.explanation import task_title
from tdgui.settings import Settings
from tdgui.settings.model import BUDGETS, DEFAULT_EPISODES, SCHEDULED
from tdgui.settings.policies import POLICY_SETTINGS
from tdgui.workspace.frame import Frame
from tdgui.workspace.refitting import with_feature_changes
from tdgui.worlds.world import World

# Always on show, where they apply. The temperature and c take the place of ε, and n and planning that of λ.
MAIN = (
    *("env", "about env", "size", "buckets"),
    *("algorithm", "about algorithm", "algorithm_options"),
    *("alpha", "gamma", "epsilon", "temperature", "ucb_c", "lambda", "trace", "n_step", "planning_steps"),
    *BUDGETS,
)
FORMULAS = {f"{key} formula": key for key in SCHEDULED}  # rows that edit a schedule in another way
FOLDED = {
    "The task": ("env_options", "max_steps", "action_mask", "exploring_starts", "action_buckets"),
    "The values": ("features", "groups", "tilings", "ranges", "bucket_rule", "initial_q"),
    "The agent": (*FORMULAS, "exploration", *POLICY_SETTINGS, "visit"),
    "The run": ("budget", "seed", "eval_every", "eval_episodes"),
}
FOLDED_KEYS = [key for keys in FOLDED.values() for key in keys]
NOTED = [*(key for key in FOLDED_KEYS if key in FIELDS or key == "groups"), "initial_weights"]  # if they are changed
NOTES = ("about env", "about algorithm", "size")  # rows of text, not settings
FILE_KINDS = {
    "env": "Python environment, map or MDP (*.py *.map *.txt *.csv *.tsv)",
    "algorithm": "Python algorithm (*.py)",
}
OPTION_EDITORS = {"env_options": OptionsEditor, "algorithm_options": AlgorithmOptions}
# These are given the settings and the world, and they give whole overrides.
STATE_EDITORS = {"buckets": BucketsEditor, "ranges": RangesEditor, "features": FeaturesEditor, "groups": GroupsEditor}
USUAL_BUDGETS = {"episodes": DEFAULT_EPISODES, "steps": 100_000}


class Shown(NamedTuple):
    settings: Settings
    world: World
    features: Features | None
    task: str  # its title
    horizon: int  # the episodes of a linear schedule that does not state them


class Panel(QWidget):
    requested = Signal(object)  # overrides

    def __init__(self, only: Collection[str] | None = None) -> None:
        """If `only` names the rows to show, nothing is folded away."""
        super().__init__()
        self.only = only
        self.shown: Shown | None = None
        self._last_changed = ""
        self.form = Form()
        for key in MAIN:
            self._add(key)
        self.fold = Fold()
        self.fold.button.toggled.connect(self._fill)
        self.form.addRow(self.fold)
        self.form.setRowVisible(self.fold, not only)
        self._headings = []
        for heading, keys in FOLDED.items():
            self._headings.append(self.form.heading(heading))
            for key in keys:
                self._add(key)
        self.fault = label(style="fault", wrap=True)
        self.fault.setMargin(8)
        self.fault.hide()
        self.scroller = scrolled(column(self.form, None, margin=8))
        self.setLayout(column(self.scroller, self.fault, spacing=0, grow=self.scroller))

    def _add(self, key: str) -> None:
        if key in NOTES:
            self.form.add(key, "", label(style="muted", wrap=True)).setContentsMargins(0, 0, 0, 2)
            return
        if key == "budget":
            unit = Choice("Budget in", "Whether training lasts so many episodes, or steps.", {x: x for x in BUDGETS})
            self.form.add(key, "Budget in", unit).chosen.connect(self._change_budget)
            return
        setting = FORMULAS.get(key, key)
        is_wide = key in OPTION_EDITORS or key in STATE_EDITORS
        title = "" if is_wide else str(FIELDS[setting].title)
        editor = FormulaEditor(title) if key in FORMULAS else _editor(key)
        self.form.add(key, title, editor).chosen.connect(partial(self._chosen, setting))

    def follow(self, frame: Frame, again: bool = False) -> None:
        """Shows the settings of a run."""
        self._show(Shown(frame.settings, frame.world, frame.features, frame.task_title, frame.horizon), again)

    def put(self, settings: Settings, world: World, features: Features | None = None, again: bool = False) -> None:
        """Shows settings that have no run yet. With `again`, the fields are refilled even if nothing changed."""
        horizon = settings.episode_budget or DEFAULT_EPISODES
        self._show(Shown(settings, world, features, task_title(settings.env), horizon), again)

    def _show(self, shown: Shown, again: bool) -> None:
        old = self.shown
        is_same = old and old.settings is shown.settings and old.world is shown.world and old.task == shown.task
        if again or not is_same:
            self.shown = shown
            self._fill()

    def _fill(self, *_: object) -> None:
        if self.shown is None:
            return
        self._fill_editors(self.shown)
        for key in self.form.editors:
            self.form.show_row(key, self._has_row(key, self.shown))
        inner = [key for key in (*OPTION_EDITORS, "groups") if self._has_row(key, self.shown)]
        align([self.form, *(self.form.editors[key].form for key in inner)])
        for heading in self._headings:
            self.form.setRowVisible(heading, self.fold.is_open)
        self.fold.put(changes_among(NOTED, self.shown.settings, self.shown.world))
        self.blame(None)

    def _fill_editors(self, shown: Shown) -> None:
        settings, world, features, task, horizon = shown
        editors = self.form.editors
        algorithm = algorithm_for(settings)
        values = settings.in_force() | {"algorithm": algorithm.setting, "budget": _unit_of(settings)}
        editors["env"].offer_groups(task_groups(settings.env, task))
        editors["algorithm"].offer_groups(algorithm_groups(algorithm))
        for key in ("env", "algorithm"):
            editors[f"about {key}"].setText(editors[key].summaries[values[key]])
        size = size_text(world, None if self.only else features, algorithm.predicts)
        editors["size"].setText(f"Buckets: {size}" if cuttable(world) else size)
        editors["env_options"].put(settings.env_options, world)
        editors["algorithm_options"].put(algorithm, settings.algorithm_options)
        editors["policy"].put(settings.policy, world, "" if algorithm.predicts else "its own policy")
        editors["behaviour"].put(settings.behaviour, world, "its own policy" if settings.policy is None else "the same")
        editors["eval_every"].setPlaceholderText("automatic")
        editors["max_steps"].setPlaceholderText(f"{world.limit:,}")
        for key, editor in editors.items():
            setting = FORMULAS.get(key, key)
            if setting in SCHEDULED:
                editor.put(getattr(settings, setting), horizon)
            elif key in STATE_EDITORS:
                editor.put(settings, world)
            elif key not in (*OPTION_EDITORS, *POLICY_SETTINGS, *NOTES):
                editor.put(values[key])

    def _has_row(self, key: str, shown: Shown) -> bool:
        if self.only and key not in self.only:
            return False
        if key == "size":  # a plain table's is beside the menu of features
            return bool(self.only or shown.features or cuttable(shown.world))
        if key in NOTES:
            return bool(self.form.editors[key].text())
        if key in BUDGETS:
            return key == _unit_of(shown.settings)
        if key in FOLDED_KEYS and not (self.fold.is_open or self.only):
            return False
        if setting := FORMULAS.get(key):
            return self._has_row(setting, shown) and not isinstance(getattr(shown.settings, setting), float)
        # A row stays while it is being used: n set to 1 makes n-step SARSA SARSA, which has no n.
        is_relevant = can_vary if key == self._last_changed else applies
        return is_relevant(key, shown.settings, shown.world)

    def blame(self, error: InputError | None) -> bool:
        """Marks the field that an error names, and unfolds it if need be. Returns whether there is one on show."""
        key = str(error and error.setting)
        if self.shown and key == "buckets" and applies("groups", self.shown.settings, self.shown.world):
            key = "groups"
        if key in FOLDED_KEYS and self.isVisible() and not self.only:
            self.fold.button.setChecked(True)
        editor = self.form.editors.get(key)
        found = editor is not None and editor.isVisible()
        self.form.blame(key if found else None)
        advice = f" {HOW_TO_TYPE}" if key in SCHEDULED else ""
        self.fault.setText(f"{error}{advice} The last value stays in use." if found else "")
        self.fault.setVisible(found)
        if found and editor:
            self.scroller.ensureWidgetVisible(editor)
        return found

    def _chosen(self, key: str, value: Any) -> None:
        if self.shown is None:
            return
        settings = self.shown.settings
        asked = value in (BY_ID, BY_FILE)
        if asked:
            value = self._ask(key, value)
            if not value:  # cancelled
                self._fill()
                return
        if key == "algorithm" and value == algorithm_for(settings).setting and not asked:
            return
        self.blame(None)
        self._last_changed = key
        overrides = value if key in STATE_EDITORS else with_consequences(settings, key, value, self.shown.horizon)
        self.requested.emit(with_feature_changes(settings, self.shown.world, overrides))

    def _change_budget(self, unit: str) -> None:
        if self.shown and unit != _unit_of(self.shown.settings):
            self._chosen(unit, USUAL_BUDGETS[unit])

    def _ask(self, key: str, how: str) -> str:
        if how == BY_ID:
            return QInputDialog.getText(self, "Gymnasium task", "Its id, such as Pendulum-v1:")[0].strip()
        return QFileDialog.getOpenFileName(self, "Choose a file", "", FILE_KINDS[key])[0]


def _unit_of(settings: Settings) -> str:
    return "episodes" if settings.steps is None else "steps"


def _editor(key: str) -> QWidget:
    if key in OPTION_EDITORS:
        return OPTION_EDITORS[key]()
    if key in STATE_EDITORS:
        return STATE_EDITORS[key]()
    title = str(FIELDS[key].title)
    if key in POLICY_SETTINGS:
        return PolicyEditor(title, tip_for(key))
    if key in SCHEDULED:
        return ScheduleEditor(title, tip_for(key))
    if key in FILE_KINDS:
        return DescribedChoice(title, tip_for(key))
    editor: QWidget = editor_for(FIELDS[key])
    return editor
