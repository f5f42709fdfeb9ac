"""A mid-run change. It holds only what differs, so that it stays small on a large map or table."""

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.files.archive import stored_settings
from tdgui.settings import Settings
from tdgui.settings.model import LIVE
from tdgui.settings.validation import validate
from tdgui.worlds.catalogue import make_world
from tdgui.worlds.world import World


class TextEdit(NamedTuple):
    """The letters in which a text differs from an earlier one. They are aligned at the end, where a map's rows are."""

    length: int
    places: list[int]
    letters: str

    @classmethod
    def between(cls, old: str, new: str) -> Self:
        places = np.flatnonzero(_letters(old, len(new)) != _letters(new, len(new))).tolist()
        return cls(len(new), places, "".join(new[place] for place in places))

    def applied_to(self, old: str) -> str:
        letters = _letters(old, self.length)
        letters[self.places] = list(self.letters)
        return str(letters.view(f"U{self.length}")[0])


@dataclass(frozen=True)
class Change:
    settings: dict[str, Any] = field(default_factory=dict)  # the new values
    map: TextEdit | None = None  # of the task's options, written as a literal
    cells: Array | None = None  # flat indices into the table
    values: Array | None = None  # for those cells

    @classmethod
    def between(cls, old: Settings, new: Settings) -> Self:
        before = old.values()
        differing = {name: value for name, value in new.values().items() if name in LIVE and value != before[name]}
        if old.env_options == new.env_options:
            return cls(differing)
        return cls(differing, TextEdit.between(_options(old), _options(new)))

    @property
    def names(self) -> list[str]:
        """The settings that it changes."""
        return [*self.settings, "env_options"] if self.map else [*self.settings]

    def applied_to(self, settings: Settings) -> Settings:
        values = dict(self.settings)
        if self.map:
            values["env_options"] = ast.literal_eval(self.map.applied_to(_options(settings)))
        return validate(Settings, settings.values() | values) if values else settings


def _options(settings: Settings) -> str:
    return str(stored_settings(settings)["env_options"])


def _letters(text: str, length: int) -> Array:
    """The text as an array of `length` letters, cut or padded at the front."""
    return np.array([text.rjust(length)[-length:]]).view("U1")


def _same_table(one: World, other: World) -> bool:
    return one.buckets.counts == other.buckets.counts and one.shape == other.shape


def blocking(now: Settings, wanted: Settings, world: World) -> list[str]:
    """The differences between two settings that would need a new run."""
    old = now.values()
    new = wanted.values()
    differing = [name for name in old if old[name] != new[name] and name not in LIVE]
    is_a_map_edit = "env_options" in differing and "env" not in differing and world.takes_map
    if is_a_map_edit and _same_table(make_world(wanted), world):
        differing.remove("env_options")
    return differing
