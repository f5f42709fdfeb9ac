"""The settings panel. It shows the settings that apply, and asks for changes; it keeps no truth of its own."""

from collections.abc import Collection
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from tdgui.charts.progress import explores_by_settings
from tdgui.errors import InputError
from tdgui.features.features import Features
from tdgui.gui.controls.algorithm import AlgorithmOptions, algorithm_groups
from tdgui.gui.controls.choices import DescribedChoice
from tdgui.gui.controls.features import FeaturesEditor, GroupsEditor, is_grouped, size_text
from tdgui.gui.controls.fields import Entry, Form, editor_for
from tdgui.gui.controls.policy import PolicyEditor, policy_applies
from tdgui.gui.controls.schedule import ScheduleEditor
from tdgui.gui.controls.task import BY_FILE, BY_ID, BucketsEditor, OptionsEditor, cuttable, task_groups
from tdgui.gui.widgets import column, label, scrolled
from tdgui.learning.registry import algorithm_for, family, named, uses
from tdgui.settings import Settings
from tdgui.settings.model import DEFAULT_EPISODES, EXTENSIONS, SCHEDULED
from tdgui.settings.policies import POLICY_SETTINGS
from tdgui.settings.schedules import Linear
from tdgui.workspace.listings import task_title
from tdgui.workspace.refitting import refitted
from tdgui.worlds.world import World

FIELDS = {field.alias or name: field for name, field in Settings.model_fields.items()}
OF_FEATURES = ("features", "groups", "tilings")
SECTIONS = {
    "Task": ("env", "env_options", "buckets", "bucket_rule", "action_buckets", *OF_FEATURES, "size"),
    "Agent": ("algorithm", "algorithm_options", *POLICY_SETTINGS, *EXTENSIONS, "trace", "visit", "gamma", "alpha"),
    "Exploring": ("exploration", "epsilon", "temperature", "ucb_c"),
    "Budget": ("episodes", "steps", "seed"),
    "More": ("max_steps", "initial_q", "action_mask", "exploring_starts", "eval_every", "eval_episodes"),
}
FILE_KINDS = {
    "env": "Python environment, map or MDP (*.py *.map *.txt *.csv *.tsv)",
    "algorithm": "Python algorithm (*.py)",
}
GROUPED = {"env_options": OptionsEditor, "buckets": BucketsEditor, "algorithm_options": AlgorithmOptions}
OWN_ROWS = {"features": FeaturesEditor, "groups": GroupsEditor}  # editors that give whole overrides
WHEN_EMPTY = {"episodes": "or steps", "steps": "or episodes", "eval_every": "automatic"}
# What belongs to one task, and so goes back to its default with another.
OF_A_TASK: dict[str, Any] = {
    "env_options": {},
    "buckets": None,
    "ranges": None,
    "tilings": 1,
    "features": None,
    "max_steps": None,
    "action_mask": False,
    "exploring_starts": False,
}


class Panel(QWidget):
    requested = Signal(object)  # overrides

    def __init__(self, only: Collection[str] | None = None) -> None:
        super().__init__()
        self.only = only  # the settings to show, all under the first heading
        self.form, self.fault = Form(), label(style="fault", wrap=True)
        self.shown: tuple[Settings, World, Features | None] | None = None
        self.headings = {}
        self._last_changed = ""
        for section, keys in SECTIONS.items():
            self.headings[section] = self.form.heading(section)
            for key in keys:
                self._add(key)
        self.scroller = scrolled(column(self.form, None, margin=8))
        self.setLayout(column(self.scroller, self.fault, spacing=0, grow=self.scroller))
        self.fault.setMargin(8)
        self.fault.hide()

    def _add(self, key: str) -> None:
        if key == "size":
            self.form.add(key, "", label(style="muted", wrap=True))
            return
        if key in OWN_ROWS:
            self.form.add(key, "", OWN_ROWS[key]()).chosen.connect(partial(self._chosen, key))
            return
        caption, tip = str(FIELDS[key].title), str(FIELDS[key].description).replace("`", "")
        editor: Any
        if key in GROUPED:
            caption = ""
            editor = GROUPED[key]()
        elif key in POLICY_SETTINGS:
            editor = PolicyEditor(caption, tip)
        elif key in ("env", "algorithm"):
            caption, editor = "" if key == "env" else caption, DescribedChoice(caption, tip)
        else:
            editor = ScheduleEditor(caption, tip) if key in SCHEDULED else editor_for(FIELDS[key])
        if isinstance(editor, Entry):
            editor.setPlaceholderText(WHEN_EMPTY.get(key, ""))
        self.form.add(key, caption, editor).chosen.connect(partial(self._chosen, key))

    def put(self, settings: Settings, world: World, features: Features | None = None, again: bool = False) -> None:
        if not again and self.shown and self.shown[0] is settings and self.shown[1] is world:
            return
        self.shown = settings, world, features
        editors = self.form.editors
        values = settings.in_force()
        editors["env"].offer_groups(task_groups(settings.env, task_title(settings.env)))
        algorithm = algorithm_for(settings)
        values["algorithm"] = algorithm.setting
        editors["algorithm"].offer_groups(algorithm_groups(algorithm))
        editors["algorithm_options"].put(algorithm, settings.algorithm_options)
        editors["policy"].put(settings.policy, world, "" if algorithm.predicts else "its own policy")
        editors["behaviour"].put(settings.behaviour, world, "its own policy" if settings.policy is None else "the same")
        editors["max_steps"].setPlaceholderText(f"{world.limit:,}")
        editors["size"].setText(size_text(world, features, algorithm.predicts))
        editors["env_options"].put(settings.env_options, world)
        editors["buckets"].put(cuttable(world))
        for key, editor in editors.items():
            if key in SCHEDULED:
                editor.put(getattr(settings, key), settings.episode_budget or DEFAULT_EPISODES)
            elif key in OWN_ROWS:
                editor.put(settings, world)
            elif key not in (*GROUPED, *POLICY_SETTINGS, "size"):
                editor.put(values[key])
            # A row stays while it is being used: λ slid to 0 makes SARSA(λ) SARSA, which has no λ.
            shown = can_vary if key == self._last_changed else applies
            self.form.setRowVisible(editor, shown(key, settings, world) and (not self.only or key in self.only))
        self.form.setRowVisible(editors["size"], bool(features or self.only))  # a table's is beside the menu
        exploring = any(applies(key, settings, world) for key in SECTIONS["Exploring"])
        self.form.setRowVisible(self.headings["Exploring"], exploring)
        for heading in list(self.headings.values())[1:] if self.only else []:
            self.form.setRowVisible(heading, False)
        self.blame(None)

    def blame(self, error: InputError | None) -> bool:
        """Marks the field that an error names. Returns whether there is one on show."""
        key = {"ranges": "buckets"}.get(str(error.setting), error.setting) if error else None
        key = "groups" if key == "buckets" and self.form.editors["groups"].isVisible() else key
        editor = self.form.editors.get(str(key))
        found = editor is not None and editor.isVisible()
        self.form.blame(key if found else None)
        self.fault.setText(str(error) if found else "")
        self.fault.setVisible(found)
        if found and editor:
            self.scroller.ensureWidgetVisible(editor)
        return found

    def _chosen(self, key: str, value: Any) -> None:
        if self.shown is None:
            return
        asked = value in (BY_ID, BY_FILE)
        if asked and not (value := self._ask(key, value)):
            self.put(*self.shown, again=True)
            return
        if key == "algorithm" and value == algorithm_for(self.shown[0]).setting and not asked:
            return
        self.blame(None)
        self._last_changed = key
        settings, world, _ = self.shown
        overrides = value if key in ("buckets", *OWN_ROWS) else with_consequences(settings, key, value)
        self.requested.emit(refitted(settings, world, overrides))

    def _ask(self, key: str, how: str) -> str:
        if how == BY_ID:
            return QInputDialog.getText(self, "Gymnasium task", "Its id, such as Pendulum-v1:")[0].strip()
        return QFileDialog.getOpenFileName(self, "Choose a file", "", FILE_KINDS[key])[0]


def applies(key: str, settings: Settings, world: World) -> bool:
    """Whether the task, or the algorithm as it declares itself, uses a setting."""
    algorithm = algorithm_for(settings)
    if key in EXTENSIONS:
        return key in uses(algorithm)
    if key in POLICY_SETTINGS:
        return policy_applies(key, settings, algorithm)
    exploring = settings.exploration if explores_by_settings(settings) and not algorithm.declared.chooses else ""
    return {
        "env_options": world.task.shows_options,
        "buckets": bool(cuttable(world)),
        "bucket_rule": world.buckets.continuous and settings.features is None,
        "groups": is_grouped(settings, world),
        "tilings": settings.features is None and (world.buckets.continuous or is_grouped(settings, world)),
        "action_buckets": world.action_names[0].startswith("apply"),
        "action_mask": world.task.masks == "optional",
        "exploring_starts": world.model is not None,
        "algorithm_options": bool(algorithm.declared.options),
        "trace": "mark" in algorithm.declared.calls,
        "gamma": not algorithm.declared.differential or algorithm.asks("gamma"),
        "visit": algorithm.asks("first_visit"),
        "alpha": algorithm.asks("alpha") or algorithm.asks("alphas"),
        "exploration": bool(exploring) and not algorithm.asks("epsilon"),
        "epsilon": exploring == "epsilon-greedy" or algorithm.asks("epsilon"),
        "temperature": exploring == "softmax",
        "ucb_c": exploring == "ucb",
        "eval_episodes": world.model is None,
    }.get(key, True)


def can_vary(key: str, settings: Settings, world: World) -> bool:
    """Like `applies`, but it counts the forms that a built-in takes when the setting calls for one."""
    forms = family(named(settings))
    if key == "buckets" and not cuttable(world):
        return settings.features is None
    if key == "trace":
        return any("mark" in form.declared.calls for form in forms)
    return applies(key, settings, world) or any(key in uses(form) for form in forms)


def with_consequences(settings: Settings, key: str, value: Any) -> dict[str, Any]:
    """One change, and the others without which it would be refused."""
    overrides = {key: FIELDS[key].default if value is None else value}
    if key == "env" and value != settings.env:
        tables = {"initial_q": 0.0} if not isinstance(settings.initial_q, float) else {}
        overrides |= (
            OF_A_TASK | tables | {name: None for name in POLICY_SETTINGS if getattr(settings, name) != "random"}
        )
    if key in EXTENSIONS and value in (None, EXTENSIONS[key]) and key != settings.extension:
        return {}  # turning off what is off must not clear the others
    if key == "steps" and value is not None:
        for name in SCHEDULED:
            if isinstance(schedule := getattr(settings, name), Linear) and schedule.episodes is None:
                overrides[name] = schedule.model_dump() | {"episodes": settings.episode_budget or 1}
    return overrides
