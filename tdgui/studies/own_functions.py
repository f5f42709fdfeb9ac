"""Users' functions of the observation in a study: each is read once, and is kept in the study's folder."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, bad_setting, within
from tdgui.features.functions import function_of
from tdgui.files.archive import DAMAGE
from tdgui.files.writing import write_text
from tdgui.run.stored_code import is_named_by
from tdgui.run.stored_functions import consented_function, function_from, stored_function
from tdgui.settings import Settings
from tdgui.settings.functions import FUNCTION_SETTINGS, OwnFunction, function_setting
from tdgui.settings.sources import short_name
from tdgui.settings.text_files import read_text
from tdgui.settings.validation import plain
from tdgui.studies.options import Options, own_code, with_code
from tdgui.studies.own_code import COPIES_BYTES

FUNCTIONS = "functions.json"  # for each setting, an entry for each place in study.toml that names a function, in order


def with_functions_read(base: Settings, options: Options) -> tuple[Settings, Options]:
    """Every mention of one file or function then holds the same code, whatever becomes of the file."""
    read: dict[tuple[str, Any], OwnFunction] = {}

    def read_once(setting: str, value: Any) -> OwnFunction:
        name = function_setting(value)
        assert name is not None
        if name.read:
            return name
        name = read.setdefault((setting, name.function or str(name)), name)
        function_of(name, setting)
        return name

    for setting in FUNCTION_SETTINGS:
        base, options = with_code(base, options, setting, partial(read_once, setting))
    return base, options


def write_functions(folder: Path, base: Settings, options: Options) -> None:
    copies = {
        setting: [stored_function(name.read) for name in names]
        for setting in FUNCTION_SETTINGS
        if (names := own_code(base, options, setting))
    }
    if copies:
        write_text(folder / FUNCTIONS, json.dumps(copies, indent=1))


def changed_function(folder: Path, base: Settings, options: Options) -> str:
    """The first of a study's functions whose code is not among the folder's, or "". Comments do not count."""
    for setting in FUNCTION_SETTINGS:
        if names := own_code(base, options, setting):
            kept = {function_from(setting, copy).meaning for copy in _copies_in(folder, setting)}
            for name in names:
                if name.read.meaning not in kept:
                    return str(name)
    return ""


def with_stored_functions(
    folder: Path, base: Settings, options: Options, consent: Mapping[str, Any]
) -> tuple[Settings, Options]:
    """The settings hold the folder's own copies. Only those that `consent` names can run."""
    for setting, value in consent.items():
        if setting not in FUNCTION_SETTINGS:
            raise bad_setting(setting, value, "a stored study keeps its own settings. Leave it out.")
    for setting in FUNCTION_SETTINGS:
        names = own_code(base, options, setting)
        given = plain(consent.get(setting) or [])
        agreed = [function_setting(each) or each for each in (given if isinstance(given, list) else [given])]
        known = {short_name(name) for name in names}
        for each in agreed:
            if short_name(str(each)) not in known:
                raise bad_setting(setting, each, f"this study ran {', '.join(sorted(known)) or 'no such function'}.")
        copies = _copies_in(folder, setting, len(names)) if names else []
        made = iter([_stored(setting, name, copy, agreed) for name, copy in zip(names, copies, strict=True)])
        base, options = with_code(base, options, setting, lambda _: next(made))  # noqa: B023  (it is used at once)
    return base, options


def consent_to_functions(base: Settings, options: Options) -> tuple[str, dict[str, list[str]]]:
    """The text of all of a stored study's functions, and the keywords with which `load_study` lets them run."""
    found = {setting: names for setting in FUNCTION_SETTINGS if (names := own_code(base, options, setting))}
    texts = dict.fromkeys(f"# {name}\n{name.read.code.listing}" for names in found.values() for name in names)
    keywords = {setting: sorted({short_name(name) for name in names}) for setting, names in found.items()}
    return "\n\n".join(texts), keywords


def _stored(setting: str, name: str, copy: Mapping[str, Any], agreed: list[OwnFunction]) -> OwnFunction:
    """Functions can share a name, so among those it goes by their code."""
    stored = OwnFunction(name)
    stored.read = function_from(setting, copy)
    stored.agreed = False
    same_name = [each for each in agreed if is_named_by(each, name)]
    if not same_name:
        return stored
    chosen = same_name[0]
    if len(same_name) > 1:
        same_code = (each for each in same_name if function_of(each, setting).meaning == stored.read.meaning)
        chosen = next(same_code, chosen)
    return consented_function(setting, str(name), copy, chosen)


def _copies_in(folder: Path, setting: str, count: int | None = None) -> list[Any]:
    text = read_text(folder / FUNCTIONS, COPIES_BYTES)
    with within(folder / FUNCTIONS):
        try:
            copies = list(json.loads(text)[setting])
            if count in (None, len(copies)) and all(function_from(setting, copy) for copy in copies):
                return copies
        except DAMAGE:
            pass
        raise InputError("this file is damaged, or does not go with the study's other files.")
