"""The presets, tasks and algorithms on offer, each with a title and a line of description, in groups."""

import ast
from collections.abc import Iterable
from functools import cache

from tdgui.learning.algorithm import Algorithm
from tdgui.learning.registry import built_ins, family
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_text, read_toml
from tdgui.worlds.known import TASKS
from tdgui.worlds.listing import TASK_GROUPS, Listing

Groups = dict[str, dict[str, Listing]]  # under each heading, the listings by name
ALGORITHM_GROUPS = ("One step", "Several steps", "Traces", "Planning", "Average reward", "Prediction", "Off-policy")


def tasks() -> Groups:
    return _grouped(TASKS, TASK_GROUPS)


@cache
def _tasks_of_presets() -> dict[str, str]:
    """Each preset's task. They are in the tasks' order, and within a task the shortest name comes first."""
    task_of = {name: read_toml(path)["env"] for name, path in bundled("presets").items()}
    in_order = sorted(task_of, key=lambda name: (list(TASKS).index(task_of[name]), len(name)))
    return {name: task_of[name] for name in in_order}


def preset_for(task: str) -> tuple[str, Listing] | None:
    """The name and the listing of a task's usual preset, if it has one."""
    name = next((name for name, each in _tasks_of_presets().items() if each == task), None)
    return (name, presets()[TASKS[task].group][name]) if name else None


@cache
def presets() -> Groups:
    """A preset's file begins with two comments, its title and its summary. It is listed in its task's group."""
    paths = bundled("presets")
    listings = {}
    for name, task in _tasks_of_presets().items():
        title, summary = (line.removeprefix("# ") for line in read_text(paths[name]).splitlines()[:2])
        listings[name] = Listing(title, summary, TASKS[task].group)
    return _grouped(listings, TASK_GROUPS)


@cache
def algorithms() -> Groups:
    """The built-ins. In each group, the algorithms with the largest families come first."""
    in_order = sorted(built_ins().values(), key=lambda algorithm: -len(family(algorithm)))
    listings = {each.setting: Listing(each.name, _first_sentence(each), _group_of(each)) for each in in_order}
    return _grouped(listings, ALGORITHM_GROUPS)


def _first_sentence(algorithm: Algorithm) -> str:
    text = ast.get_docstring(ast.parse(algorithm.code.source)) or ""
    return text.partition("\n")[0].partition(". ")[0].rstrip(".")


def _group_of(algorithm: Algorithm) -> str:
    if algorithm.declared.differential:
        return "Average reward"
    if algorithm.uses_ratios:
        return "Off-policy"
    headings = {"V": "Prediction", "planning_steps": "Planning", "e": "Traces", "episode": "Several steps"}
    return next((heading for parameter, heading in headings.items() if algorithm.asks(parameter)), "One step")


def _grouped(listings: dict[str, Listing], headings: Iterable[str]) -> Groups:
    groups: Groups = {heading: {} for heading in headings}
    for name, listing in listings.items():
        groups[listing.group][name] = listing
    return {heading: members for heading, members in groups.items() if members}
