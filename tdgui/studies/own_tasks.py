"""Users' tasks of plain functions in a study. Their text is kept in its folder, and is what a stored study runs."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from tdgui.errors import InputError
from tdgui.files.archive import DAMAGE
from tdgui.files.writing import write_text
from tdgui.run.stored_code import code_in, meaning_of, text_of
from tdgui.run.stored_task import stored_task, task_in
from tdgui.settings.text_files import read_text
from tdgui.studies.own_code import COPIES_BYTES
from tdgui.worlds.functional.reading import TaskFunctions
from tdgui.worlds.world import World

TASKS = "tasks.json"
TaskCopies = dict[str, Any]  # each task's text, by its `env` setting


def copies_of(worlds: Iterable[World]) -> TaskCopies:
    return {world.name: copy for world in worlds if (copy := stored_task(world))}


def write_tasks(folder: Path, copies: TaskCopies) -> None:
    if copies:
        write_text(folder / TASKS, json.dumps(copies, indent=1))


def read_tasks(folder: Path) -> TaskCopies:
    path = folder / TASKS
    if not path.exists():
        return {}
    text = read_text(path, COPIES_BYTES)
    try:
        return {name: text_of(code_in(copy, name)) for name, copy in json.loads(text).items()}
    except DAMAGE:
        raise InputError(f"{path}: this file is damaged.") from None


def changed_task(folder: Path, copies: TaskCopies) -> str:
    """The first of a study's tasks whose code is not among the folder's, or "". Comments do not count."""
    kept = [meaning_of(copy) for copy in read_tasks(folder).values()]
    return next((name for name, copy in copies.items() if kept and meaning_of(copy) not in kept), "")


def agreed_task(copies: TaskCopies, trusted: Collection[str], name: str) -> TaskFunctions | None:
    """The stored copy of a task, if there is one. It raises `NeedsConsent` unless that task is trusted."""
    return task_in(copies.get(name), name, name if name in trusted else None)
