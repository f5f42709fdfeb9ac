"""The world as pygame draws it, with the episode's path and the live traces on top."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter

from tdgui.compiled.jit import Array
from tdgui.errors import CodeError
from tdgui.gui import theme
from tdgui.gui.views.canvas import Canvas, fitted, image_of
from tdgui.gui.widgets import describe
from tdgui.workspace.frame import Frame, Scene
from tdgui.worlds.camera import Camera
from tdgui.worlds.grids.grid_map import GridMap

PATH_STEPS = 120
PIXEL_ART = 200  # pixels a side, at most
PATH = "#0b5fa5"


class WorldView(Canvas):
    def __init__(self) -> None:
        super().__init__()
        describe(self, "World", "The task, the episode's path in blue, and the live traces in orange.")
        self.frame: Frame | None = None
        self.draft: GridMap | None = None  # a map being drawn, shown in place of the run's
        self._camera: Camera | None = None
        self._fault = ""  # why the task's own `draw` failed
        self._image: tuple[object, QImage | None] = None, None

    def put(self, frame: Frame) -> None:
        if frame is not self.frame:
            self.frame = frame
            self.update()

    def _picture(self, frame: Frame) -> QImage | None:
        scene, world, ratio = frame.scene, frame.world, self.devicePixelRatioF()
        rows, columns = self.shape if self.shape[0] else (1, 1)
        box = fitted(QRectF(self.rect()), columns, rows)
        size = round(max(box.width(), box.height()) * ratio)
        action = scene.step.action if scene.step else None
        key = world, self.draft, scene.state, scene.pose.tobytes(), action, size, id(scene.photo)
        if key != self._image[0]:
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
            image = None if pixels is None else image_of(pixels)
            if image and not self.shape[0] and image.width() > 1.5 * self.width() * ratio:  # painting would skip pixels
                image = image.scaledToWidth(round(self.width() * ratio), Qt.TransformationMode.SmoothTransformation)
            self._image = key, image
        return self._image[1]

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
        self.set_shape(
            (len(self.draft.rows), len(self.draft.rows[0])) if self.draft else board.cells.shape if board else (0, 0)
        )
        if (image := self._picture(frame)) is None:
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
        if step := frame.scene.step:
            states = np.append(step.path[-PATH_STEPS:, 0], step.next_state)
            self.draw_path(painter, np.stack(np.divmod(states, self.shape[1]), axis=1), PATH, fading=True)
        reach = 0.0 if frame.algorithm.predicts else 0.3  # towards the side of the traced action
        for state, action, strength in frame.traces[-200:].tolist() if frame.scene.step is frame.step else []:
            (row, column), (down, right) = divmod(state, self.shape[1]), board.moves[action]
            self.draw_glow(painter, row + reach * down, column + reach * right, strength)
