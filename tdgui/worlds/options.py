"""The options of known tasks, checked here because Gymnasium accepts many that make no sense."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from tdgui.errors import brief
from tdgui.settings.limits import MAP_SIDE
from tdgui.settings.model import option
from tdgui.settings.schedules import Strict
from tdgui.settings.validation import plain, validate

Reward = Annotated[float, Field(gt=-1e15, lt=1e15)]


class FrozenLake(Strict):
    map_name: Literal["4x4", "8x8"] | None = option("4x4", "Lake", "One of Gymnasium's two lakes.")
    desc: list[str] | None = option(None, "Own lake", "Rows of S, F, H and G, such as SFFF FHFH FFFH HFFG.")
    is_slippery: bool = option(True, "Slippery", "A move may slip to either side.")
    success_rate: float = option(1 / 3, "Grip", "The chance that a move does not slip.", ge=0, le=1)
    reward_schedule: tuple[Reward, Reward, Reward] = option((1, 0, 0), "Rewards", "For goal, hole and ice.")

    @field_validator("desc", mode="before")
    @classmethod
    def _lake(cls, desc: Any) -> list[str] | None:
        if desc is None:
            return None
        lines = desc.replace(",", " ").split() if isinstance(desc, str) else desc
        if not isinstance(lines, list) or not all(isinstance(line, str | list) for line in lines):
            raise ValueError("a lake is a list of rows of letters")
        rows = ["".join(map(str, line)).upper() for line in lines]
        for number, row in enumerate(rows, 1):
            if unknown := sorted(set(row) - set("SFHG")):
                raise ValueError(f"row {number} has {brief(unknown[0])}. Use S, F, H and G")
            if len(row) != len(rows[0]):
                raise ValueError(f"row {number} has {len(row)} cells, but row 1 has {len(rows[0])}")
        if "S" not in "".join(rows):
            raise ValueError("the lake has no start. Mark a cell with S")
        if max(len(rows), len(rows[0])) > MAP_SIDE or len(rows[0]) < 2:
            raise ValueError(f"a lake is at least 2 cells wide and at most {MAP_SIDE}x{MAP_SIDE}")
        return rows


class CliffWalking(Strict):
    is_slippery: bool = option(False, "Slippery", "A move goes to either side two times in three.")


class Taxi(Strict):
    is_rainy: bool = option(False, "Rainy", "A move may drift to either side.")
    rainy_probability: float = option(0.8, "Grip in rain", "The chance of not drifting.", ge=0, le=1)
    fickle_passenger: bool = option(False, "Fickle", "The passenger may change destination once aboard.")
    fickle_probability: float = option(0.3, "Fickleness", "The chance of that change.", ge=0, le=1)


class Blackjack(Strict):
    sab: bool = option(True, "Book rules", "A natural wins unless the dealer has one too.")
    natural: bool = option(False, "Natural pays", "Without book rules, a winning natural pays 1.5.")


class CartPole(Strict):
    sutton_barto_reward: bool = option(False, "Book reward", "0 a step and −1 for a fall, not 1 a step.")


class MountainCar(Strict):
    goal_velocity: float = option(0.0, "Goal speed", "The least speed that counts at the flag.")


class RandomWalk(Strict):
    states: int = option(5, "States", "How many states lie between the two ends.", ge=1, le=999)


OPTIONS: dict[str, type[Strict]] = {
    model.__name__: model for model in (FrozenLake, CliffWalking, Taxi, Blackjack, CartPole, MountainCar, RandomWalk)
}


def checked_options(family: str, options: dict[str, Any]) -> dict[str, Any]:
    options = {key: value for key, value in options.items() if key != "render_mode"}
    if family not in OPTIONS:
        return options
    checked = validate(OPTIONS[family], plain(options), "env_options.").model_dump(include=set(options))
    if checked.get("map_name", "") is None and not checked.get("desc"):
        del checked["map_name"]  # Gymnasium would make an unseeded random lake
    return checked
