"""The world as pygame draws it, with the episode's path and the live traces on top."""

import time

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter

from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.gui import theme
from tdgui.gui.views.canvas import Canvas, fitted, image_of
from tdgui.gui.views.marks import draw_traces, draw_trail, traces_on_board, trail_on_board
from tdgui.gui.widgets import describe
from tdgui.workspace.frame import Frame, Scene
from tdgui.worlds.camera import Camera
from tdgui.worlds.grids.grid_map import GridMap

PIXEL_ART = 200  # pixels a side, at most
REST_SECONDS = 0.2  # between pictures, while the agent is too fast to follow
NEARLY_WHITE = 225  # in every channel
MOSTLY = 0.35  # of its pixels, from which a picture counts as being on white
DIMMED = 0.3  # how much of the dark theme's page shows through a picture that is not


class WorldView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "World", "The task, the episode's path in blue, and the live traces in orange.")
        self.frame: Frame | None = None
        self.draft: GridMap | None = None  # a map being drawn, shown in place of the run's
        self._camera: Camera | None = None
        self._fault = ""  # why the task's own `draw` failed
        self._image: QImage | None = None
        self._image_key: object = None  # all that the image depends on
        self._put_at = 0.0

    def put(self, frame: Frame, too_fast: bool) -> None:
        """While the agent is `too_fast` to follow, a few pictures a second say as much as many."""
        now = time.monotonic()
        can_wait = too_fast and self.frame and self.frame.world is frame.world and now < self._put_at + REST_SECONDS
        if frame is not self.frame and not can_wait:
            self.frame = frame
            self._put_at = now
            self.update()

    def _picture(self, frame: Frame) -> QImage | None:
        scene = frame.scene
        world = frame.world
        ratio = self.devicePixelRatioF()
        rows, columns = self.shape if self.shape[0] else (1, 1)
        box = fitted(QRectF(self.rect()), columns, rows)
        size = round(max(box.width(), box.height()) * ratio)
        room = self.size() * ratio
        action = scene.step.action if scene.step else None
        subject = world, self.draft, scene.state, scene.pose.tobytes(), action, id(scene.photo)
        key = subject, size, room, theme.is_dark()
        if key != self._image_key:
            pixels = scene.photo
            if self.draft:
                from tdgui.worlds.drawing import draw_board

                here = scene.state if self.shape == world.buckets.counts else None
                pixels = draw_board(self.draft.rows, here, size, self.draft.wind, tuple(self.draft.numbers.items()))
            elif world.make_env:
                if self._camera is None or self._camera.world is not world:
                    self._camera = Camera(world)
                    self._fault = ""
                pixels = self._drawn(self._camera, scene, action, size)
            image = None if pixels is None else _for_the_theme(pixels)
            if image and not self.shape[0]:
                image = _shrunk(image, room)
            self._image = image
            self._image_key = key
        return self._image

    def _drawn(self, camera: Camera, scene: Scene, action: int | None, size: int) -> Array | None:
        """A `draw` that has failed is not asked again, since it may take seconds to fail. Training goes on."""
        try:
            return None if self._fault else camera.frame(scene.state, scene.pose, action, size)
        except CodeError as error:
            self._fault = str(error)
            return None

    def draw(self, painter: QPainter) -> None:
        if (frame := self.frame) is None:
            return
        board = frame.world.board
        if self.draft:
            self.set_shape((len(self.draft.rows), len(self.draft.rows[0])))
        else:
            self.set_shape(board.cells.shape if board else (0, 0))
        image = self._picture(frame)
        if image is None:
            painter.setPen(theme.current().muted)
            failed = self._fault and self._camera and self._camera.world is frame.world
            why = self._fault if failed else "This environment does not draw itself."
            text = f"{why}\n\nNow: {frame.world.buckets.name(frame.scene.state)}"
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)
            return
        self.window_box = fitted(QRectF(self.rect()), image.width(), image.height())
        # Pixel art and tiny cells stay crisp when enlarged; everything else is smoothed.
        enlarged = self.whole.width() * self.devicePixelRatioF() > 1.25 * image.width()
        is_pixel_art = board or frame.world.model or max(image.width(), image.height()) <= PIXEL_ART
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, not (enlarged and is_pixel_art))
        painter.setClipRect(self.window_box)
        painter.drawImage(self.whole, image)
        if board is None or self.shape != board.cells.shape:
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_trail(painter, self, trail_on_board(frame))
        draw_traces(painter, self, traces_on_board(frame))


def _shrunk(image: QImage, room: QSize) -> QImage:
    """Painting a picture at much less than its size would skip pixels, and break its thin lines."""
    if image.width() <= 1.5 * room.width() and image.height() <= 1.5 * room.height():
        return image
    return image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)


def _for_the_theme(pixels: Array) -> QImage:
    """In the dark theme a picture on white is turned into one on the page's colour, and any other is dimmed."""
    if not theme.is_dark():
        return image_of(pixels)
    is_on_white = np.mean(pixels[::8, ::8].min(axis=-1) >= NEARLY_WHITE) > MOSTLY
    image = image_of(_lightness_inverted(pixels) if is_on_white else pixels).convertToFormat(QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        if is_on_white:
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Screen)  # black becomes that colour
        painter.fillRect(image.rect(), theme.faded(theme.current().card, 1 if is_on_white else DIMMED))
    return image


def _lightness_inverted(pixels: Array) -> Array:
    """White becomes black and black white, but red stays red."""
    red, green, blue = np.ascontiguousarray(np.moveaxis(pixels[..., :3], -1, 0))
    brightest = np.maximum(np.maximum(red, green), blue)
    darkest = np.minimum(np.minimum(red, green), blue)
    return np.dstack([channel - darkest + (255 - brightest) for channel in (red, green, blue)])
