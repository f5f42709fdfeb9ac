"""Users' own algorithms in a study: each is read once, has a name of its own, and is kept in the study's folder."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tdgui.errors import InputError, bad_setting, within
from tdgui.files.archive import DAMAGE
from tdgui.files.writing import write_text
from tdgui.functions.code import Code, operations_of
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import from_file, named, title
from tdgui.run.stored_algorithm import algorithm_in, stored_algorithm
from tdgui.run.stored_code import is_named_by, meaning_of
from tdgui.settings import Settings
from tdgui.settings.algorithms import algorithm_setting, is_own, python_file
from tdgui.settings.sources import short_name
from tdgui.settings.text_files import read_text
from tdgui.settings.validation import plain

COPIES = "algorithms.json"  # has an entry for each place in study.toml that names a user's algorithm, in order
COPIES_BYTES = 50_000_000


def is_code(value: Any) -> bool:
    return callable(value) or is_own(value)


def reader() -> Callable[[Any], str]:
    """Turns files and functions into settings that hold their code, reading each only once."""
    read: dict[Any, str] = {}
    files: dict[Path, Code] = {}

    def read_once(value: Any) -> str:
        name: Any = algorithm_setting(value)
        if name.algorithm:
            return name  # type: ignore[no-any-return]
        path, entry = python_file(name) or (None, None)
        key = (path.resolve(), entry) if path else name.function
        if key in read:
            return read[key]
        if path is None:
            named(Settings(algorithm=name))
        elif path.resolve() in files:
            name.algorithm = Algorithm.read(str(name), files[path.resolve()], entry or "")
        else:
            name.algorithm = from_file(str(name))
            files[path.resolve()] = name.algorithm.code
        return read.setdefault(key, name)

    return read_once


def identity(name: Any) -> Any:
    """The same for two settings only if they run the same algorithm."""
    return getattr(name, "algorithm", None) or str(name)


def distinct_titles(names: Iterable[Any]) -> dict[Any, str]:
    """By identity, new titles for users' algorithms that would share one with another."""
    unique = {identity(name): name for name in names}
    titles = Counter(map(title, unique.values()))
    settings = Counter(map(str, unique.values()))
    numbers: Counter[str] = Counter()
    found = {}
    for key, name in unique.items():
        if is_own(name) and titles[title(name)] > 1:
            numbers[title(name)] += 1
            by_file = python_file(name) and settings[str(name)] == 1
            found[key] = f"{title(name)} ({_last_parts(name) if by_file else numbers[title(name)]})"
    return found


def _last_parts(name: str) -> str:
    """A file and its folder, whether or not it was named in full."""
    return "/".join(Path(name).resolve().parts[-2:])


def write_copies(folder: Path, names: Sequence[str]) -> None:
    if names:
        write_text(folder / COPIES, json.dumps([_copy_of(name) for name in names], indent=1))


def _copy_of(name: Any) -> dict[str, Any]:
    code = name.algorithm.code
    operations = code.bound.get(name.algorithm.entry) if not code.source else None
    return {**stored_algorithm(name), "operations": operations and operations_of(operations.__code__)}


def _copies_in(folder: Path, count: int) -> list[Any]:
    if not count:
        return []
    text = read_text(folder / COPIES, COPIES_BYTES)
    with suppress(ValueError, RecursionError):
        if isinstance(copies := json.loads(text), list) and len(copies) == count and all(map(_is_a_copy, copies)):
            return copies
    raise InputError(f"{folder / COPIES}: this file is damaged, or does not go with the study's other files.")


def _is_a_copy(copy: Any) -> bool:
    try:
        algorithm_in(dict(copy), "", None)
    except DAMAGE:
        return False
    return True


def changed_algorithm(folder: Path, stored_names: Sequence[str], names: Sequence[Any]) -> str:
    """The first of a study's algorithms whose code is not among the folder's, or "". Comments do not count."""
    kept = [_meaning(copy) for copy in _copies_in(folder, len(stored_names))]
    if len(kept) == len(names):
        return next((name for name, old in zip(names, kept, strict=True) if _meaning(_copy_of(name)) != old), "")
    return next((name for name in names if _meaning(_copy_of(name)) not in kept), "")


def _meaning(copy: dict[str, Any]) -> Any:
    return copy["entry"], meaning_of(copy), copy["declared"]["options"], copy.get("operations")


def stored_copies(folder: Path, names: Sequence[str], consent: Any) -> list[str]:
    """The settings that hold a folder's own copies. Only those that `consent` names can run."""
    given = consent if isinstance(consent, list | tuple | set) else [consent]
    agreed = [Settings(algorithm=plain(each)).algorithm for each in given if each is not None]
    known = {short_name(name) for name in names}
    for each in agreed:
        if is_own(each) and short_name(each) not in known:
            raise bad_setting("algorithm", each, f"this study ran {', '.join(sorted(known)) or 'only built-ins'}.")
    made: dict[str, str] = {}
    settings = []
    for name, copy in zip(names, _copies_in(folder, len(names)), strict=True):
        key = json.dumps([name, copy])
        if key not in made:
            with within(folder / COPIES):
                made[key] = algorithm_in(copy, name, _consent_for(name, copy, agreed))
        settings.append(made[key])
    return settings


def _consent_for(name: str, copy: dict[str, Any], agreed: list[str]) -> str | None:
    """Functions can share a name, so among those it goes by their code."""
    fitting = [each for each in agreed if is_own(each) and is_named_by(each, name)]
    if len(fitting) > 1 and not python_file(name):
        read = map(reader(), fitting)
        fitting = [each for each in read if _meaning(_copy_of(each)) == _meaning(copy)]
    return next(iter(fitting), None)
