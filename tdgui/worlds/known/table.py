"""An MDP given as data."""

from typing import Any, ClassVar

from pydantic import field_validator

from tdgui.settings.model import option
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_text
from tdgui.worlds.envs import ModelEnv
from tdgui.worlds.listing import OWN, Listing
from tdgui.worlds.mdp.storing import is_table_data, parse_mdp, text_of_data
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task


class TableOptions(Options):
    hidden: ClassVar[tuple[str, ...]] = ("table",)

    table: str | None = option(None, "Table", "The text of a CSV file.")
    start: Any = option(None, "Start", "A state's name, several, or name=probability. Default: the first state.")

    @field_validator("table", mode="before")
    @classmethod
    def _as_text(cls, table: Any) -> Any:
        return text_of_data(table) if is_table_data(table) else table


class TableEnv(ModelEnv):
    """`table` is the text of a CSV file. Without one it is the recycling robot."""

    def __init__(self, table: str | None = None, start: Any = None, render_mode: str | None = None) -> None:
        mdp = parse_mdp(read_text(bundled("tables")["recycling-robot"]) if table is None else table, start)
        super().__init__(mdp.model, mdp.action_names, render_mode, mdp.state_names)


TASK = Task(
    "Table",
    ids={"tdgui/Table-v0": Listing("Your own MDP", "A table of states, actions and rewards", OWN)},
    options=TableOptions,
    takes_table=True,
)
