"""Where settings come from: presets, TOML files, and text typed as a flag or in a field."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, NeedsConsent, bad_setting, brief, suggest, within
from tdgui.settings import limits
from tdgui.settings.model import Settings, overlay
from tdgui.settings.validation import key_for, validate

Source = str | PathLike[str] | Settings | None
RESOURCES = Path(str(files("tdgui.resources")))
MAP_SUFFIXES = (".map", ".txt")
RANDOM_POLICY = ("random", "uniform")


def bundled(folder: str) -> dict[str, Path]:
    """The presets, lessons or maps that ship with tdgui, by name."""
    return dict(sorted((path.stem, path) for path in (RESOURCES / folder).iterdir()))


def summary(path: Path) -> str:
    """What a bundled preset is, from the comment on its first line."""
    return read_text(path).partition("\n")[0].lstrip("# ")


def locate(source: str | PathLike[str], folder: str) -> Path:
    """A bundled file by name, or else the user's file."""
    known = bundled(folder)
    if isinstance(source, str) and source.lower() in known:
        return known[source.lower()]
    path = Path(source)
    if not path.suffix and not path.is_file():
        raise InputError(f"{brief(str(source))} is not a file or one of the {folder}. {suggest(source, known)}")
    return path


def check_size(path: Path, limit: int) -> None:
    if (size := path.stat().st_size) > limit:
        raise InputError(f"{size:,} bytes is more than the limit of {limit:,} for such a file.")


def read_text(path: Path, limit: int = limits.TEXT_BYTES) -> str:
    with within(path):
        check_size(path, limit)
        return path.read_text(encoding="utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    with within(path):
        try:
            return {key_for(key): value for key, value in tomllib.loads(read_text(path)).items()}
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(f'not valid TOML: {error}. Lines look like gamma = 0.9 or trace = "dutch".') from None


def runs_code(env: object) -> bool:
    """Whether making this environment imports Python that its name chooses."""
    if not isinstance(env, str) or names_file("env", env):
        return False
    return ":" in env or env.lower().endswith(".py")


def require_consent(env: object, allowed: object) -> None:
    """A file may name Python code, but only the user can ask for it to be run."""
    if runs_code(env) and env != allowed:
        error = NeedsConsent(
            f"env = {brief(env)}: this runs Python code, which a file cannot ask for. If you trust it, name it "
            "yourself: with --env on the command line, or env= in Python.",
            "env",
        )
        error.env = str(env)
        raise error


def from_file(values: Mapping[str, Any], folder: Path, allowed: object = None) -> dict[str, Any]:
    """Settings that a file in `folder` holds, with their paths made relative to that folder."""
    values = overlay({}, values)
    env = values.get("env")
    if allowed is not None and runs_code(env):
        del values["env"]  # the caller names the environment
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


def names_file(key: str, value: str) -> bool:
    if key == "env":
        return value.lower().endswith(MAP_SUFFIXES)
    if key == "policy":
        return value.lower() not in RANDOM_POLICY
    return key == "initial_q" and isinstance(parse_value(value), str)


def resolve(source: Source, overrides: Mapping[str, Any]) -> Settings:
    """A preset's name, a TOML path or ready settings, then overrides."""
    if source is None or isinstance(source, Settings):
        return validate(Settings, overlay(source.values() if source else {}, overrides))
    path = locate(source, "presets")
    if path.suffix.lower() in (*MAP_SUFFIXES, ".py"):
        return resolve(None, {"env": path, **overrides})
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path}: give a preset, a .toml of settings, a .map or a .py environment.")
    with within(path):
        base = from_file(read_toml(path), path.parent, overrides.get("env"))
    return validate(Settings, overlay(base, overrides))


def parse_value(text: str) -> Any:
    """Typed text as a value: a TOML or JSON value, a list without brackets, or else the text itself."""
    text = text.strip()
    tidy = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text)  # .5 as people type it
    tidy = re.sub(r"\b(True|False)\b", lambda word: word[0].lower(), tidy)
    loose = re.sub(r'("\w+")\s*:', r"\1 =", tidy).replace("(", "[").replace(")", "]")
    words = re.sub(r"=\s*(?!true\b|false\b)([A-Za-z0-9]*[A-DF-Za-df-z][\w-]*)", r'= "\1"', loose)
    for attempt in (tidy, loose, f"[{loose}]", words, f"{{{loose}}}", f"{{{words}}}"):
        try:
            return tomllib.loads(f"value = {attempt}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            continue
    return text


def parse_list(text: str) -> list[Any]:
    """Typed values, apart by commas or spaces. `0.1 to 1 by 0.05` is a range."""
    if span := re.fullmatch(r"\s*(\S+) +to +(\S+)(?: +by +(\S+))?\s*", text):
        first, last, step = (parse_value(part or "1") for part in span.groups())
        if all(isinstance(x, int | float) for x in (first, last, step)) and step > 0:
            if not 0 <= (count := (last - first) / step + 1e-9) < limits.CONFIGURATIONS:
                raise InputError(f"{brief(text)} should go upwards, in fewer than {limits.CONFIGURATIONS:,} steps.")
            return [round(first + i * step, 12) for i in range(int(count) + 1)]
    if not re.search(r"[\[({]", text):
        return [parse_value(word) for word in re.split(r"[\s,;]+", text.strip()) if word]
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else [text]
