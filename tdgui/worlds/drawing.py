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
SMALLEST_DETAILED_CELL = 12  # pixels. A smaller cell is drawn as plain colour.
MOST_CHEVRONS = 4  # that fit in a windy cell
NumberItems = tuple[tuple[str, float], ...]  # a map's `numbers`, in a form that can be a cache's key


def draw(board: Board, state: int, size: int = SIZE) -> Array:
    grid = board.grid
    if grid is None:
        return draw_board(tuple(map("".join, board.cells)), state, size)
    return draw_board(grid.rows, state, size, grid.wind, tuple(grid.numbers.items()))


def draw_board(
    rows: tuple[str, ...], state: int | None, size: int, wind: tuple[int, ...] = (), numbers: NumberItems = ()
) -> Array:
    cell = max(size // max(len(rows), len(rows[0])), 1)  # pixels a side
    surface = _background(rows, cell, wind, numbers).copy()
    if len(rows) == 1 and cell < SMALLEST_DETAILED_CELL:  # a long walk is stretched into a band, to be seen
        surface = pygame.transform.scale(surface, (surface.get_width(), max(surface.get_width() // 20, 1)))
    if state is not None:
        row, column = divmod(state, len(rows[0]))
        centre = (column + 0.5) * cell, (row + 0.5) * surface.get_height() / len(rows)
        draw_agent(surface, centre, radius=max(0.3 * cell, 4))
    return pixels_of(surface)


def _cell_colour(letter: str, numbers: dict[str, float]) -> str:
    if letter in COLOURS:
        return COLOURS[letter]
    return GAIN if numbers.get(letter, 0) >= 0 else LOSS


@lru_cache(maxsize=8)
def _background(rows: tuple[str, ...], cell: int, wind: tuple[int, ...], number_items: NumberItems) -> pygame.Surface:
    """The board without the agent."""
    codes = np.array(rows).view("u4").reshape(len(rows), -1)  # each cell's letter, in ASCII
    numbers = dict(number_items)
    palette = np.array([pygame.Color(_cell_colour(chr(code), numbers))[:3] for code in range(128)], "u1")
    pixel_per_cell = pygame.surfarray.make_surface(palette[codes.T])
    surface = pygame.transform.scale_by(pixel_per_cell, cell).convert(pygame.Surface((1, 1), depth=24))
    if cell < SMALLEST_DETAILED_CELL:
        return surface
    for (row, column), code in np.ndenumerate(codes):
        box = pygame.Rect(column * cell, row * cell, cell, cell)
        letter = chr(code)
        if letter != WALL:
            pygame.draw.rect(surface, LINES, box, 1)
        if letter == GOAL:
            _draw_cheese(surface, box.center, cell)
        elif letter == TRAP:
            pygame.draw.aacircle(surface, "#5c2418", box.center, 0.3 * cell)
        elif letter == START:
            write(surface, "S", box.center, 0.55 * cell, AGENT)
        elif letter in PRIZES:
            write(surface, f"{numbers[letter]:+g}", box.center, 0.45 * cell, INK)
        elif letter == FLOOR and wind and wind[column]:
            _draw_wind(surface, box.center, cell, wind[column])
    for letter in JUMPS:
        for source in _centres(codes, letter, cell):
            landing = _centres(codes, letter.lower(), cell)[0]
            _draw_jump(surface, source, landing, cell, f"{numbers[letter]:+g}")
    return surface


def _centres(codes: Array, letter: str, cell: int) -> Array:
    """The (x, y) in pixels of each cell that has this letter."""
    rows_and_columns = np.argwhere(codes == ord(letter))
    return (rows_and_columns[:, ::-1] + 0.5) * cell


def _draw_cheese(surface: pygame.Surface, centre: tuple[int, int], cell: int) -> None:
    x, y = centre
    corners = [(-0.3, 0.22), (0.3, 0.22), (0.3, -0.08), (0.08, -0.26), (-0.3, 0.02)]
    holes = [(-0.12, 0.1), (0.14, 0.06), (0.05, -0.1)]
    pygame.draw.polygon(surface, "#d99a00", [(x + dx * cell, y + dy * cell) for dx, dy in corners])
    for dx, dy in holes:
        pygame.draw.aacircle(surface, COLOURS[GOAL], (x + dx * cell, y + dy * cell), 0.05 * cell)


def _draw_wind(surface: pygame.Surface, centre: tuple[int, int], cell: int, wind: int) -> None:
    """A chevron for each cell that the wind pushes, pointing the way that it blows."""
    x, y = centre
    count = min(abs(wind), MOST_CHEVRONS)
    half_width = 0.16 * cell
    tip = -np.sign(wind) * 0.06 * cell  # y grows downwards, and a positive wind blows up
    for i in range(count):
        middle = y + (i - (count - 1) / 2) * 0.16 * cell
        points = [(x - half_width, middle - tip), (x, middle + tip), (x + half_width, middle - tip)]
        pygame.draw.lines(surface, WIND, False, points, max(cell // 16, 2))


def _draw_jump(surface: pygame.Surface, source: Array, landing: Array, cell: int, reward: str) -> None:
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
    if radius <= 7:  # too small for eyes
        return
    for side in (-1, 1):
        pygame.draw.aacircle(surface, "white", (x + 0.36 * side * radius, y - 0.2 * radius), 0.24 * radius)
        pygame.draw.aacircle(surface, INK, (x + 0.36 * side * radius, y - 0.17 * radius), 0.11 * radius)


def write(surface: pygame.Surface, text: str, centre: tuple[int, int], size: float, colour: str) -> None:
    pygame.font.init()  # again each time: closing any Gymnasium environment shuts pygame down
    image = pygame.font.Font(None, int(size)).render(text, True, colour)
    surface.blit(image, image.get_rect(center=centre))


def pixels_of(surface: pygame.Surface) -> Array:
    width, height = surface.get_size()
    return np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), "u1").reshape(height, width, 3)
