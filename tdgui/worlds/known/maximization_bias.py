"""Sutton and Barto's Example 6.7."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.worlds.envs import RGB_METADATA, ModelEnv
from tdgui.worlds.grids.grid_map import COLOURS, FLOOR, START, WALL
from tdgui.worlds.listing import SMALL, Listing
from tdgui.worlds.model import Model
from tdgui.worlds.options import Options
from tdgui.worlds.task import Task

A, B, END = range(3)
LEFT = 0
ACTIONS_IN_A = 2
ACTIONS = 10  # all of which B offers


class MaximizationBiasEnv(ModelEnv):
    """From A, right ends with 0. Left leads to B, where each of ten actions ends with a reward from N(−0.1, 1).

    A offers only its two actions, through `info["action_mask"]`.
    """

    metadata = RGB_METADATA

    def __init__(self, render_mode: str | None = None) -> None:
        state, action = np.ix_([A, B], range(ACTIONS))
        is_gamble = state == B
        model = Model.from_outcomes(
            np.array([1.0, 0.0, 0.0]),  # every episode starts in A
            ACTIONS,
            state=state,
            action=action,
            next_state=np.where((state == A) & (action == LEFT), B, END),
            reward=np.where(is_gamble, -0.1, 0.0),
            noise=is_gamble,
        )
        # A name belongs to a column of the table, so B's first two actions share A's. Exported tables use these names.
        names = ["left", "right", *(f"action {number}" for number in range(ACTIONS_IN_A, ACTIONS))]
        super().__init__(model, names, render_mode, ("A", "B", "end"))

    def render(self) -> Any:
        return draw(self.s) if self.render_mode == "rgb_array" else None

    def action_mask(self, state: int) -> Array:
        offered = ACTIONS_IN_A if state == A else ACTIONS
        return (np.arange(ACTIONS) < offered).astype(np.int8)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_mask(self.s)}


def draw(state: int) -> Array:
    import pygame

    from tdgui.worlds.drawing import INK, SIZE, WIND, draw_agent, pixels_of, write

    surface = pygame.Surface((SIZE, 360), depth=24)
    surface.fill(COLOURS[FLOOR])
    left = 60, 180
    b = 270, 180
    a = 450, 180
    right = 650, 180
    for i in range(ACTIONS):
        pygame.draw.aalines(surface, WIND, False, [b, (165, 90 + 20 * i), left])
    pygame.draw.line(surface, INK, b, right, 3)
    for centre in (left, right):
        pygame.draw.rect(surface, COLOURS[WALL], pygame.Rect(0, 0, 50, 50).move_to(center=centre))
    for centre, name in ((a, "A"), (b, "B")):
        pygame.draw.aacircle(surface, COLOURS[START], centre, 36)
        write(surface, name, centre, 44, INK)
    for text, centre in (("left: 0", (360, 155)), ("right: 0", (555, 155)), ("ten actions: N(-0.1, 1)", (165, 305))):
        write(surface, text, centre, 30, INK)
    if state != END:
        x, _ = a if state == A else b
        draw_agent(surface, (x, 115), 24)
    return pixels_of(surface)


TASK = Task(
    "MaximizationBias",
    ids={"tdgui/MaximizationBias-v0": Listing("Maximization bias", "A noisy gamble looks good (Example 6.7)", SMALL)},
    options=Options,
    masks="always",
    picture=lambda shot: draw(shot.state),
)
