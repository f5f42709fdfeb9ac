"""A sheet on the screen. It is laid out again for each size of the pane, so that its type stays legible."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QScrollArea

from tdgui.charts.panels.data import Sheet
from tdgui.gui import theme
from tdgui.gui.training.session import Session, result_or_error
from tdgui.gui.views.canvas import image_of
from tdgui.gui.widgets import describe, label

PIXELS_PER_INCH = 100  # at which a panel's usual type is about as large as the window's
LEAST_INCHES = 4.0, 2.0  # across and down. In less, the labels leave no room for the pictures.


class SheetView(QScrollArea):
    """Shows a sheet, or else a message."""

    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        describe(self, "The lesson's figure", "The lesson's figure. Save… writes it as a page.")
        self.session = session
        self.shown: Sheet | str = ""
        self.picture = label(wrap=True)
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self.picture)
        self.picture.setAutoFillBackground(False)
        self.viewport().setObjectName("page")
        self._asked: object = None  # the size and the scale of the latest drawing of this sheet
        self._settled = QTimer(self, singleShot=True, interval=150)  # a drag resizes the pane many times
        self._settled.timeout.connect(self._draw)

    def put(self, shown: Sheet | str) -> None:
        self.shown = shown
        self._asked = None
        if isinstance(shown, str):
            self.picture.setText(shown)
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._settled.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._settled.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._settled.start()

    def _draw(self) -> None:
        sheet = self.shown
        if isinstance(sheet, str) or not self.isVisible():
            return
        room = self.maximumViewportSize()
        width = room.width() - self.verticalScrollBar().sizeHint().width()
        height = room.height()
        least_width, least_height = LEAST_INCHES
        scale = min(PIXELS_PER_INCH * theme.zoom(self), width / least_width, height / least_height)
        dots_per_inch = max(int(scale * self.devicePixelRatioF()), 20)
        inch = dots_per_inch / self.devicePixelRatioF()
        asked = width / inch, height / inch, dots_per_inch
        if asked != self._asked:
            self._asked = asked
            job = partial(result_or_error, _image, sheet, *asked)
            self.session.in_background(job, partial(self._show, sheet, asked))

    def _show(self, sheet: Sheet, asked: object, image: QImage | Exception) -> None:
        if sheet is not self.shown or asked != self._asked:
            return
        if isinstance(image, Exception):
            self.picture.setText(f"The figure cannot be drawn. {image}")
            return
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self.picture.setPixmap(QPixmap.fromImage(image))


def _image(sheet: Sheet, width: float, height: float, dots_per_inch: int) -> QImage:
    from tdgui.charts.figures import pixels  # matplotlib is slow to import
    from tdgui.charts.panels.fitting import fitted

    return image_of(pixels(fitted(sheet, width, height), dots_per_inch))
