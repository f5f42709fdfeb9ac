"""The description of a task: all that the rest of tdgui knows about one task and not another."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from pydantic.fields import FieldInfo

from tdgui.compiled.jit import Array
from tdgui.settings.validation import plain, validate
from tdgui.worlds.buckets import Dimension
from tdgui.worlds.listing import Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options

if TYPE_CHECKING:
    from tdgui.worlds.functional.reading import TaskFunctions
    from tdgui.worlds.world import Board, World

Direction = tuple[int, int]  # (down, right)
LEFT: Direction = 0, -1
RIGHT: Direction = 0, 1
UP: Direction = -1, 0
DOWN: Direction = 1, 0


class Transition(NamedTuple):
    state: int
    action: int
    reward: float
    next_state: int


class Shot(NamedTuple):
    """What a picture should show."""

    state: int
    pose: Array
    action: Any  # the one that led here, as `env.step` takes it, or None
    size: int  # pixels along the longer side, if the picture can choose
    board: "Board | None"
    env: Callable[[], Any]  # gives an unwrapped environment that is only ever drawn


class Scenery(NamedTuple):
    """The ground under a map whose axes are the task's usual ones."""

    letters: Array  # one for each cell, as on a board
    fences: tuple[tuple[int, int], ...] = ()  # the cells that have a fence on their right


class FixedMap(NamedTuple):
    """The one way to lay out a task's states, where people expect to see it."""

    states: Array  # (rows, columns), with −1 for a gap
    x_label: str
    y_label: str
    column_names: list[str]  # "" for a gap
    row_names: list[str]


@dataclass(frozen=True, eq=False)
class Task:
    """The defaults describe an unknown environment. In the comments below, `env` is the unwrapped environment."""

    name: str = ""  # of its class, less "Env"

    # Names
    ids: Mapping[str, Listing] = field(default_factory=dict)  # as the window and `tdgui list` offer them
    actions: tuple[str, ...] = ()
    dimensions: tuple[Dimension, ...] = ()  # of an observation, with its usual buckets, or the parts of a state
    usual_limits: tuple[tuple[float, ...], ...] = ()  # bucket ranges that people choose, as ± a limit per dimension

    # Options
    options: type[Options] | None = None  # if None, the options of `functions`, or else any keyword
    takes_map: bool = False
    takes_table: bool = False  # whether it is an MDP given as data, in the option `table`
    masks: Literal["never", "optional", "always"] = "never"  # "optional" leaves it to the setting `action_mask`

    # Dynamics and model. A task without `functions` samples its environment's own table.
    functions: "TaskFunctions | None" = None
    option_attributes: tuple[str, ...] = ()  # where Gymnasium's environment keeps those functions' options
    model: Callable[[Any], Model] | None = None  # env -> the exact model of a task with `functions`
    detour: "Callable[[World, Transition], str] | None" = None  # says why a step did not go as meant, or gives ""

    # Pictures
    picture: Callable[[Shot], Array] | None = None
    board: "Callable[[Any], Board] | None" = None  # env -> its cells, if its states are those of a grid
    arrows: tuple[Direction | None, ...] = ()  # the direction of each action that has one
    glyphs: tuple[str, ...] = ()  # what stands on a map for each action that has no arrow
    axes: tuple[int, int] | None = None  # the dimensions that a map has across and up at first
    scenery: Scenery | None = None
    fixed_map: FixedMap | None = None
    first_layer: Literal["values", "policy"] = "values"

    @property
    def option_fields(self) -> dict[str, FieldInfo]:
        if self.options is None:
            return self.functions.option_fields if self.functions else {}
        return {key: field for key, field in self.options.model_fields.items() if key not in self.options.hidden}

    @property
    def takes_any_option(self) -> bool:
        return self.options is None and self.functions is None

    @property
    def shows_options(self) -> bool:
        """Whether the panel has options to offer. A map's options are in the map editor."""
        return not self.takes_map and (self.takes_any_option or bool(self.option_fields))

    def checked_options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The options to make the environment with."""
        given = {key: value for key, value in given.items() if key != "render_mode"}
        if self.options is None:
            checked_values = self.functions.options(given) if self.functions else given
            return {key: checked_values[key] for key in given}
        checked = validate(self.options, plain(given), "env_options.")
        return checked.model_dump(include=given.keys() - self.options.ignored(given).keys())
