"""Gymnasium's CartPole."""

import math

from tdgui.compiled.jit import Array
from tdgui.settings.model import option
from tdgui.worlds.functional.description import describe_task
from tdgui.worlds.functional.reading import shipped
from tdgui.worlds.listing import CONTINUOUS, Listing
from tdgui.worlds.options import Options
from tdgui.worlds.task import Shot

TRACK_END = 2.4
FALLEN = math.radians(12)


class CartPoleOptions(Options):
    sutton_barto_reward: bool = option(False, "−1 for a fall", "0 a step and −1 for a fall, not 1 a step.")


def picture(shot: Shot) -> Array:
    """Gymnasium's own picture is mostly sky. This one enlarges the cart and the pole, and marks where they fail."""
    import pygame

    from tdgui.worlds.drawing import AGENT, INK, LINES, pixels_of

    position, _, angle, _ = shot.pose[:4].tolist()
    unit = max(shot.size, 100) / 100  # the picture is 100 of these wide
    surface = pygame.Surface((100 * unit, 80 * unit))
    surface.fill("white")
    pivot = pygame.Vector2(50 + 36 * position / TRACK_END, 60)

    def line(colour: str, start: pygame.Vector2, offset: pygame.Vector2, width: float) -> None:
        pygame.draw.aaline(surface, colour, start * unit, (start + offset) * unit, max(round(width * unit), 1))

    def leaning(radians: float) -> pygame.Vector2:
        return pygame.Vector2(0, -54).rotate_rad(radians)

    line(INK, pygame.Vector2(2, 74), pygame.Vector2(96, 0), 0.6)
    for side in (-1, 1):
        line(INK, pygame.Vector2(50 + 47 * side, 74), pygame.Vector2(0, -10), 1.2)
        line(LINES, pivot, leaning(side * FALLEN), 0.3)
        pygame.draw.aacircle(surface, INK, (pivot + pygame.Vector2(6.5 * side, 11)) * unit, 2.8 * unit)
    cart = pygame.Rect((pivot.x - 11) * unit, pivot.y * unit, 22 * unit, 10 * unit)
    pygame.draw.rect(surface, AGENT, cart, border_radius=round(1.5 * unit))
    line("#c98d4e", pivot, leaning(angle), 3)
    pygame.draw.aacircle(surface, INK, pivot * unit, 2 * unit)
    return pixels_of(surface)


TASK = describe_task(
    shipped("cartpole"),
    name="CartPole",
    ids={"CartPole-v1": Listing("CartPole", "Balance a pole on a cart for 500 steps", CONTINUOUS)},
    # The speeds have no bounds, so people choose their own.
    usual_limits=((2.4, 4, 0.2095, 4), (4.8, 4, 0.418, 4), (2.4, 3, 0.5, 2), (4.8, 0.5, 0.418, math.radians(50))),
    options=CartPoleOptions,
    option_attributes=("_sutton_barto_reward",),
    picture=picture,
)
