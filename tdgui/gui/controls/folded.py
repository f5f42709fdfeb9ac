"""The button that unfolds the rest of the settings, and the note of those among them that have been changed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from tdgui.gui.controls.fields import TITLES, value_text
from tdgui.gui.controls.rules import FIELDS, applies
from tdgui.gui.widgets import column, describe, label, row
from tdgui.settings import Settings
from tdgui.worlds.world import World

LONGEST_VALUE = 20  # letters


class Fold(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.button = QPushButton()
        self.button.setCheckable(True)
        self.button.setObjectName("fold")
        describe(self.button, "More settings", "The task's options, features, policies, the seed and tests.")
        self.note = label(style="muted", wrap=True)
        self.setLayout(column(row(self.button, None), self.note, spacing=0))

    @property
    def is_open(self) -> bool:
        return self.button.isChecked()

    def put(self, changes: list[str]) -> None:
        self.button.setText(f"{'▾' if self.is_open else '▸'} More settings")
        self.note.setText(f"Also set: {'; '.join(changes)}")
        self.note.setVisible(bool(changes) and not self.is_open)


def changes_among(keys: Iterable[str], settings: Settings, world: World) -> list[str]:
    """A few words for each of these settings that is not at its default."""
    changes = []
    for key in keys:
        if not applies(key, settings, world) and key != "env_options":  # a map's options are edited elsewhere
            continue
        if key == "env_options":
            changes += _changed_options(settings, world)
        elif key == "groups":
            changes.append(_worded("groups", settings.buckets))
        elif key == "features" and settings.features is not None:
            changes.append(
                "custom features" if isinstance(settings.features, list) else Path(str(settings.features)).name
            )
        elif getattr(settings, key) != FIELDS[key].default:
            changes.append(_worded(str(FIELDS[key].title), getattr(settings, key)))
    return changes


def _changed_options(settings: Settings, world: World) -> list[str]:
    if world.task.takes_any_option:
        return [_worded(key, value) for key, value in settings.env_options.items()]
    usual = world.all_options({})
    fields = world.task.option_fields
    changed = {key: value for key, value in world.all_options(settings.env_options).items() if value != usual.get(key)}
    return [_worded(str(fields[key].title), value) for key, value in changed.items() if key in fields]


def _worded(title: str, value: Any) -> str:
    """A value that is too long to be taken in at a glance is left out."""
    title = title[:1].lower() + title[1:]
    if isinstance(value, bool):
        return title if value else f"{title} off"
    text = f"{value:,}" if isinstance(value, int) else value_text(value)
    return f"{title} {TITLES.get(text, text)}" if len(text) <= LONGEST_VALUE else f"custom {title}"
