"""What a task's `draw` returns, as pixels."""

import sys
from typing import Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import brief
from tdgui.worlds.functional.turns import BadResult

MOST_PIXELS = 4096  # along one side


def as_pixels(picture: Any) -> Array:
    """(height, width, 3) bytes from a pygame surface, or from an array of colours or of greys."""
    pygame = sys.modules.get("pygame")  # if nothing has imported it, this is no surface
    if pygame and isinstance(picture, pygame.Surface):
        picture = pygame.surfarray.array3d(picture).swapaxes(0, 1)
    pixels = np.asarray(picture)
    if pixels.ndim == 2:
        pixels = np.stack([pixels] * 3, axis=-1)
    is_a_picture = pixels.ndim == 3 and pixels.shape[2] in (3, 4) and pixels.dtype.kind in "biuf"
    if not (is_a_picture and pixels.size and max(pixels.shape) <= MOST_PIXELS):
        given = f"an array of shape {picture.shape}" if isinstance(picture, np.ndarray) else brief(picture)
        wanted = f"a (height, width, 3) array of colours or a pygame surface, up to {MOST_PIXELS} pixels a side"
        raise BadResult("draw", f"{given}. It should return {wanted}")
    is_in_fractions = pixels.dtype.kind in "bf" and not (pixels > 1).any()
    scaled = np.nan_to_num(pixels[..., :3] * 255.0) if is_in_fractions else pixels[..., :3]
    return np.ascontiguousarray(scaled.clip(0, 255), np.uint8)
