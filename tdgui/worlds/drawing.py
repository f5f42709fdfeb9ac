"""Pictures of tdgui's own tasks, drawn with pygame."""

from functools import lru_cache

import numpy as np
import pygame

from tdgui.compiled.jit import Array
from tdgui.worlds.grids.grid_map import COLOURS, FLOOR, GAIN, GOAL, JUMPS, LOSS, PRIZES, START, TRAP, WALL
from tdgui.worlds.world import Board

LINES = "#d5d0c2"
INK = "#2b2f36"
AGENT = "#0072b2"
WIND = "#5f8db3"
JUMP = "#6b4fa8"
SIZE = 720  # pixels along the longer side
Words = tuple[tuple[str, float], ...]


def draw(board: Board, state: int, size: int = SIZE) -> Array:
    if (grid := board.grid) is None:
        return draw_board(tuple(map("".join, board.cells)), state, size)
    return draw_board(grid.rows, state, size, grid.wind, tuple(grid.numbers.items()))


def draw_board(
    rows: tuple[str, ...], state: int | None, size: int, wind: tuple[int, ...] = (), numbers: Words = ()
) -> Array:
    cell = max(size // max(len(rows), len(rows[0])), 1)
    surface = _scenery(rows, cell, wind, numbers).copy()
    if len(rows) == 1 and cell < 12:  # a long walk is stretched into a band, so that it can be seen
        surface = pygame.transform.scale(surface, (surface.get_width(), max(surface.get_width() // 20, 1)))
    if state is not None:
        row, column = divmod(state, len(rows[0]))
        draw_agent(surface, ((column + 0.5) * cell, (row + 0.5) * surface.get_height() / len(rows)), max(0.3 * cell, 4))
    return pixels_of(surface)


def cell_colour(letter: str, numbers: dict[str, float]) -> str:
    return COLOURS.get(letter) or (GAIN if numbers.get(letter, 0) >= 0 else LOSS)


@lru_cache(maxsize=8)
def _scenery(rows: tuple[str, ...], cell: int, wind: tuple[int, ...], words: Words) -> pygame.Surface:
    letters = np.array(rows).view("u4").reshape(len(rows), -1)
    numbers = dict(words)
    palette = np.array([pygame.Color(cell_colour(chr(code), numbers))[:3] for code in range(128)], "u1")
    small = pygame.surfarray.make_surface(palette[letters.T])
    surface = pygame.transform.scale_by(small, cell).convert(pygame.Surface((1, 1), depth=24))
    if cell < 12:
        return surface
    for (row, column), code in np.ndenumerate(letters):
        box = pygame.Rect(column * cell, row * cell, cell, cell)
        letter = chr(code)
        x, y = box.center
        if letter != WALL:
            pygame.draw.rect(surface, LINES, box, 1)
        if letter == GOAL:  # a wedge of cheese
            corners = [(-0.3, 0.22), (0.3, 0.22), (0.3, -0.08), (0.08, -0.26), (-0.3, 0.02)]
            pygame.draw.polygon(surface, "#d99a00", [(x + dx * cell, y + dy * cell) for dx, dy in corners])
            for dx, dy in ((-0.12, 0.1), (0.14, 0.06), (0.05, -0.1)):
                pygame.draw.aacircle(surface, COLOURS[GOAL], (x + dx * cell, y + dy * cell), 0.05 * cell)
        elif letter == TRAP:
            pygame.draw.aacircle(surface, "#5c2418", (x, y), 0.3 * cell)
        elif letter == START:
            write(surface, "S", box.center, 0.55 * cell, AGENT)
        elif letter in PRIZES:
            write(surface, f"{numbers[letter]:+g}", box.center, 0.45 * cell, INK)
        elif letter == FLOOR and wind and wind[column]:
            way = -np.sign(wind[column])
            count = min(abs(wind[column]), 4)
            for i in range(count):
                top = y + (i - (count - 1) / 2) * 0.16 * cell
                points = [
                    (x - 0.16 * cell, top - way * 0.06 * cell),
                    (x, top + way * 0.06 * cell),
                    (x + 0.16 * cell, top - way * 0.06 * cell),
                ]
                pygame.draw.lines(surface, WIND, False, points, max(cell // 16, 2))
    for letter in JUMPS:
        for source in np.argwhere(letters == ord(letter)):
            landing = np.argwhere(letters == ord(letter.lower()))[0]
            _jump(surface, (source[::-1] + 0.5) * cell, (landing[::-1] + 0.5) * cell, cell, f"{numbers[letter]:+g}")
    return surface


def _jump(surface: pygame.Surface, source: Array, landing: Array, cell: int, reward: str) -> None:
    """The reward on the cell that is left, and an arrow to the one that is landed on."""
    along = (landing - source) / np.hypot(*(landing - source)) * cell
    across = along[::-1] * [1, -1]
    neck = landing - 0.22 * along
    pygame.draw.aaline(surface, JUMP, (source + 0.32 * along).tolist(), neck.tolist(), max(cell // 24, 2))
    pygame.draw.polygon(surface, JUMP, np.array([landing, neck + 0.1 * across, neck - 0.1 * across]).tolist())
    write(surface, reward, (int(source[0]), int(source[1])), 0.45 * cell, JUMP)


def draw_agent(surface: pygame.Surface, centre: tuple[float, float], radius: float) -> None:
    x, y = centre
    pygame.draw.aacircle(surface, "white", centre, radius * 1.12)
    pygame.draw.aacircle(surface, AGENT, centre, radius)
    for side in (-1, 1) if radius > 7 else ():
        pygame.draw.aacircle(surface, "white", (x + 0.36 * side * radius, y - 0.2 * radius), 0.24 * radius)
        pygame.draw.aacircle(surface, INK, (x + 0.36 * side * radius, y - 0.17 * radius), 0.11 * radius)


def write(surface: pygame.Surface, text: str, centre: tuple[int, int], size: float, colour: str) -> None:
    pygame.font.init()  # again each time: closing any Gymnasium environment shuts pygame down
    image = pygame.font.Font(None, int(size)).render(text, True, colour)
    surface.blit(image, image.get_rect(center=centre))


def pixels_of(surface: pygame.Surface) -> Array:
    width, height = surface.get_size()
    return np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), "u1").reshape(height, width, 3)
