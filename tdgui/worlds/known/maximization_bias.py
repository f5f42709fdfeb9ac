"""Sutton and Barto's Example 6.7."""

from tdgui.compiled.jit import Array
from tdgui.worlds.options import Options
from tdgui.worlds.task import Shot, Task


def picture(shot: Shot) -> Array:
    from tdgui.worlds import drawing

    return drawing.draw_gamble(shot.state)


TASK = Task(
    "MaximizationBias",
    ids={"tdgui/MaximizationBias-v0": "The noisy gamble of Example 6.7"},
    options=Options,
    masks="always",
    picture=picture,
)
