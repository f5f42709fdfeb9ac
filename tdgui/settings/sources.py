"""Where settings come from: presets and TOML files, and the consent that the code they name needs."""

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from os import PathLike, fspath
from pathlib import Path, PureWindowsPath
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting, brief, suggest, within
from tdgui.settings.algorithms import algorithm_setting, is_own, python_file
from tdgui.settings.functions import FUNCTION_SETTINGS, function_setting
from tdgui.settings.model import Settings, overlay
from tdgui.settings.policies import POLICY_SETTINGS, names_a_table_file
from tdgui.settings.text_files import read_text, read_toml
from tdgui.settings.typed_text import toml_scalar
from tdgui.settings.validation import plain, validate

Source = str | PathLike[str] | Settings | None
RESOURCES = Path(str(files("tdgui.resources")))
MAP_SUFFIXES = (".map", ".txt")
TASK_SUFFIXES = (*MAP_SUFFIXES, ".csv", ".tsv")  # a map, or an MDP as a table


def bundled(folder: str) -> dict[str, Path]:
    """The presets, lessons or maps that ship with tdgui, by name."""
    return dict(sorted((path.stem, path) for path in (RESOURCES / folder).iterdir()))


def locate(source: str | PathLike[str], folder: str) -> Path:
    """A bundled file by name, or else the user's file."""
    known = bundled(folder)
    if isinstance(source, str) and source.lower() in known:
        return known[source.lower()]
    path = Path(source)
    if not path.suffix and not path.is_file():
        raise InputError(f"{brief(str(source))} is not a file or one of the {folder}. {suggest(source, known)}")
    return path


def runs_code(env: object) -> bool:
    """Whether making this environment imports Python that its name chooses."""
    if not isinstance(env, str) or names_file("env", env):
        return False
    return ":" in env or env.lower().endswith(".py")


def require_consent(env: object, allowed: object) -> None:
    """A file may name Python code, but only the user can ask for it to be run."""
    if runs_code(env) and env != allowed:
        raise NeedsConsent.of("env", str(env))


def defines_algorithm(name: str) -> bool:
    """Whether a Python file holds an algorithm rather than an environment. Its text need not even be valid."""
    if (found := python_file(name)) is None:
        return False
    text = read_text(found[0])
    functions = re.findall(r"^def (\w+)\([^)]*\b[QV]\b", text, re.MULTILINE)
    if found[1]:
        return found[1] in functions
    makes_a_task = re.search(r"\bdef step\(|\bgym(nasium)?\b", text)
    may_learn = functions or re.search(r"^def learn\b", text, re.MULTILINE)
    return "learn" in functions or bool(may_learn and not makes_a_task)


def short_name(name: str) -> str:
    """The name of a user's code without its folder and its function. It is the same after the file has moved."""
    found = python_file(name)
    return PureWindowsPath(found[0]).name if found else str(name)


def without_replaced_code(values: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A file's settings, less an algorithm of a user's own for which the caller gives another.

    Its options go with it, unless a user's code takes its place.
    """
    other = plain(given.get("algorithm"))
    if other is None or not is_own(values.get("algorithm")):
        return dict(values)
    replaced = {"algorithm"} if callable(other) or is_own(other) else {"algorithm", "algorithm_options"}
    return {key: value for key, value in values.items() if key not in replaced}


def from_file(
    values: Mapping[str, Any], folder: Path, given: Mapping[str, Any], trust: Sequence[Any] = ()
) -> dict[str, Any]:
    """Settings that a file in `folder` holds, with their paths made relative to that folder.

    `given` are the caller's own settings. Code that the file names runs only if they name it too, or `trust` does.
    """
    values = overlay({}, values)
    allowed = given.get("env")
    if is_own(algorithm := values.get("algorithm")):
        values["algorithm"] = _named_again("algorithm", str(algorithm), folder, [given.get("algorithm"), *trust])
    for key in FUNCTION_SETTINGS:
        if is_own(values.get(key)):
            replaced = key in given and not function_setting(plain(given[key]))
            values[key] = None if replaced else _named_again(key, str(values[key]), folder, [given.get(key), *trust])
    if allowed is not None and runs_code(values.get("env")):
        del values["env"]  # the caller names the environment
    elif allowed is None and _is_trusted_task(values.get("env"), folder, trust):
        allowed = str(folder / values["env"])
        values["env"] = allowed
    require_consent(values.get("env"), allowed)
    for key, value in values.items():
        if isinstance(value, str) and names_file(key, value):
            values[key] = str(folder / value)
    if "preset" in values:
        name = str(values.pop("preset")).lower()
        if name not in bundled("presets"):
            raise bad_setting("preset", name, f"there is no such preset. {suggest(name, bundled('presets'))}")
        values = overlay(read_toml(bundled("presets")[name]), values)
    return values


def _is_trusted_task(env: object, folder: Path, trust: Sequence[Any]) -> bool:
    """Whether a file in `folder` names as its task one of the Python files that `trust` lists."""
    task = python_file(env) if isinstance(env, str) else None
    trusted = [Path(each).resolve() for each in trust if isinstance(each, str | PathLike)]
    return task is not None and (folder / task[0]).resolve() in trusted


def _named_again(key: str, name: str, folder: Path, given: Sequence[Any]) -> str:
    """The item of `given` that stands for the code that a file names. If there is none, it raises `NeedsConsent`."""
    path, entry = python_file(name) or (None, None)
    name = str(folder / name) if path else name
    setting: Any = algorithm_setting if key == "algorithm" else function_setting
    agreed: list[str] = [setting(each) for each in plain(list(given)) if callable(each) or is_own(each)]
    for each in (each for each in agreed if short_name(each) == short_name(name)):
        own_path, own_entry = python_file(each) or (None, None)
        if path is None or own_path is None:
            if sum(other == name for other in agreed) == 1:  # functions that share a name cannot be told apart
                return each
        elif own_path.resolve() == (folder / path).resolve() or not (folder / path).exists():
            if own_entry == entry:
                return each
            return f"{own_path}:{entry}" if entry else str(own_path)
    raise NeedsConsent.of(key, name)


def names_file(key: str, value: str) -> bool:
    """Whether a setting's text is the path of a data file: a map, a table or a matrix."""
    if key == "env":
        return value.lower().endswith(TASK_SUFFIXES)
    if key == "features":
        return Path(value).suffix != "" and not is_own(value)
    if key in POLICY_SETTINGS:
        return names_a_table_file(value)
    return key in ("initial_q", "initial_weights") and toml_scalar(value) is None


def resolve(source: Source, overrides: Mapping[str, Any]) -> Settings:
    """A preset's name, a TOML path or ready settings, then overrides."""
    if source is None or isinstance(source, Settings):
        return validate(Settings, overlay(source.values() if source else {}, overrides))
    if defines_algorithm(name := fspath(source)):
        if "algorithm" in overrides:
            way = "To check it against another, use tdgui check. To train it, leave algorithm out"
            raise bad_setting("algorithm", overrides["algorithm"], f"{name} is an algorithm already. {way}.")
        return resolve(None, {**overrides, "algorithm": name})
    path = locate(source, "presets")
    if path.suffix.lower() in (*TASK_SUFFIXES, ".py"):
        return resolve(None, {"env": path, **overrides})
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path}: give a preset, a .toml of settings, a .map, a .csv of an MDP or a .py file.")
    with within(path):
        base = from_file(without_replaced_code(read_toml(path), overrides), path.parent, overrides)
    return validate(Settings, overlay(base, overrides))
