"""The description of a task that is plain functions comes from its file."""

from dataclasses import replace
from typing import Any

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, brief
from tdgui.settings import Settings
from tdgui.settings.validation import validate
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.functional.reading import TaskFunctions
from tdgui.worlds.rows import for_cutting
from tdgui.worlds.spaces import dimensions_of
from tdgui.worlds.task import Shot, Task


def describe_task(functions: TaskFunctions, values: dict[str, Any] | None = None, /, **more: Any) -> Task:
    """The task with these `values` of its options, or the defaults. `more` are fields that the file lacks."""
    space = functions.space("observation_space", functions.defaults if values is None else values)
    arrows = tuple(_arrow(functions, direction) for direction in functions.listed("arrows"))
    actions = tuple(map(str, functions.listed("action_names")))
    initials = tuple(name[:1].upper() for name in actions)
    distinct_initials = initials if len(set(initials)) == len(actions) else ()
    task = Task(
        functions=functions,
        actions=actions,
        dimensions=_dimensions(functions, dimensions_of(space)),
        picture=_picture if "draw" in functions.functions else None,
        arrows=arrows,
        glyphs=("·",) * len(arrows) if arrows else distinct_initials,
    )
    return replace(task, **more)


def _picture(shot: Shot) -> Array:
    env = shot.env()
    env.pose = shot.pose.tolist()
    env.last_action = shot.action
    frame: Array = env.render()
    return frame


def _arrow(functions: TaskFunctions, direction: Any) -> tuple[int, int] | None:
    if direction is None:
        return None
    if not (isinstance(direction, list) and len(direction) == 2 and all(part in (-1, 0, 1) for part in direction)):
        raise functions.error(f"arrows has {brief(direction)}. Each should be None, or (down, right) in -1, 0 and 1")
    return (int(direction[0]), int(direction[1])) if any(direction) else None


def _dimensions(functions: TaskFunctions, dimensions: list[Dimension]) -> tuple[Dimension, ...]:
    """The space's dimensions, with the file's `observation_names`, `buckets` and `ranges`."""
    found = list(dimensions)
    for i, name in enumerate(functions.listed("observation_names", len(found))):
        found[i] = replace(found[i], name=str(name))
    in_box = [i for i, dimension in enumerate(found) if dimension.high is not None]
    if not in_box:
        return tuple(found)
    given = {name: list(functions.listed(name, len(in_box))) or None for name in ("buckets", "ranges")}
    try:
        usual = validate(Settings, given)
    except InputError as error:
        raise functions.error(str(error).rstrip(".")) from None
    for i, count in zip(in_box, usual.buckets or (), strict=False):
        found[i] = replace(for_cutting(found[i]), count=count)
    for i, (low, high) in zip(in_box, usual.ranges or (), strict=False):
        found[i] = replace(found[i], low=low, high=high)
    return tuple(found)
