"""Making a study from a lesson, a preset or a file, and what the caller changes in it."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting, within
from tdgui.run.start import settings_and_env
from tdgui.settings import Settings, Source
from tdgui.settings.algorithms import python_file
from tdgui.settings.book import book_lesson, shipped_code
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.settings.model import EXTENSIONS, overlay
from tdgui.settings.sources import TASK_SUFFIXES, bundled, from_file, locate, without_replaced_code
from tdgui.settings.text_files import read_toml
from tdgui.settings.validation import key_for, keys_of, plain, validate
from tdgui.studies.design import Study, varied
from tdgui.studies.options import Options, own_code


def design(
    source: Source = None,
    overrides: Mapping[str, Any] | None = None,
    lesson_first: bool = True,
    trust: Sequence[Any] = (),
) -> Study:
    """A lesson's name, a preset's name or a TOML path, then overrides. Some names are both a lesson and a preset.

    `trust` names the users' algorithms and functions that the file may run.
    """
    given = {key_for(key): value for key, value in (overrides or {}).items()}
    given_options = {key: plain(value) for key in keys_of(Options) if (value := given.pop(key, None)) is not None}
    if source is None or isinstance(source, Settings):
        return _assemble(source, given, given_options)
    if lesson := book_lesson(str(source)):
        source = lesson.path
    name = str(source).lower()
    is_a_preset = name in bundled("presets") and not (lesson_first and name in bundled("lessons"))
    if is_a_preset or name.endswith(TASK_SUFFIXES) or python_file(name):
        return _assemble(source, given, given_options)
    path = locate(source, "lessons")
    trust = [*trust, *shipped_code(path)]
    with within(path):
        values = read_toml(path)
        if isinstance(values.get("steps"), list):
            raise InputError("begin each of a lesson's steps with [[step]], not [[steps]].")
        file_options = {key: values.pop(key) for key in keys_of(Options) if key in values}
        file_options = {key: value for key, value in file_options.items() if key not in given_options}
        options = validate(Options, file_options)
        try:
            file_options |= _parts_from_file(options, path.parent, given, trust)
            base = from_file(without_replaced_code(values, given), path.parent, given, trust)
        except NeedsConsent as error:
            if error.setting in ("algorithm", *FUNCTION_SETTINGS):
                error.args = (f"{error} {_how_to_trust(values, options, path.parent)}".strip(),)
            raise
        return _assemble(None, overlay(base, given), file_options | given_options)


def _parts_from_file(options: Options, folder: Path, given: dict[str, Any], trust: Sequence[Any]) -> dict[str, Any]:
    """The options that hold settings, with their paths and their code treated as a file's."""

    def level_from_file(key: str, level: Any) -> Any:
        return from_file({key: level}, folder, {}, [given.get("algorithm"), given.get(key), *trust]).get(key, level)

    vary = varied(options.vary.items())
    parts: dict[str, Any] = {"vary": {key: [level_from_file(key, x) for x in levels] for key, levels in vary.items()}}
    for key in ("configurations", "runs"):
        parts[key] = [from_file(part, folder, given, trust) for part in getattr(options, key)]
    return parts


def _how_to_trust(values: dict[str, Any], options: Options, folder: Path) -> str:
    settings = "algorithm", *FUNCTION_SETTINGS
    names = [str(name) for key in settings for name in (values.get(key), *own_code(Settings(), options, key))]
    files = dict.fromkeys(str(folder / found[0]) for name in names if (found := python_file(name)))
    return f"To allow all of this study's files, give --trust {shlex.join(files)}, or trust=[...]." if files else ""


def _assemble(source: Source, settings: dict[str, Any], given_options: dict[str, Any]) -> Study:
    if isinstance(vary := given_options.get("vary"), dict):
        given_options["vary"] = varied(vary.items())
    base, env = settings_and_env(source, settings)
    options = validate(Options, given_options)
    if base.extension in settings and base.extension not in options.vary:
        for key, values in options.vary.items():
            if key in EXTENSIONS:
                raise bad_setting(f"vary.{key}", values, f"it cannot be combined with {base.extension}.")
    return Study(base, options, env)
