"""One page of the manual at a time, in the window's theme. Qt follows the links and keeps the history."""

from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, QUrl
from PySide6.QtGui import QImage, QResizeEvent, QShowEvent, QTextDocument
from PySide6.QtWidgets import QTextBrowser

from tdgui.gui import theme
from tdgui.gui.manual import pages

MARGIN = 18  # pixels
REDRAW_MILLISECONDS = 200  # after the last change of size


class Browser(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openExternalLinks=True)
        self.setAccessibleName("The manual's page")
        self.document().setDocumentMargin(MARGIN)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)  # so that all pages have one width
        self._look = theme.current()
        self._resized = QTimer(self, singleShot=True, interval=REDRAW_MILLISECONDS)
        self._resized.timeout.connect(self._redraw)

    def doSetSource(self, name: QUrl | str, type: Any = None) -> None:
        super().doSetSource(name, QTextDocument.ResourceType.HtmlResource)  # or Qt would read the Markdown itself

    def loadResource(self, type: int, name: QUrl | str) -> str | QImage:
        if type == QTextDocument.ResourceType.ImageResource:
            return self._picture(QUrl(name).path())
        return pages.page_html(QUrl(name).fileName(), self._look)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resized.start()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._follow_theme()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_theme()

    def _follow_theme(self) -> None:
        if self._look != theme.current():
            self._look = theme.current()
            self._redraw()

    def _picture(self, file: str) -> QImage:
        """Loads a picture, shrunk to fit the page. Qt's own shrinking is so coarse that text could not be read."""
        picture = QImage(str(pages.FOLDER / file))
        width = min(picture.width(), self.viewport().width() - 2 * MARGIN)
        ratio = self.devicePixelRatio()
        picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def _redraw(self) -> None:
        position = self.verticalScrollBar().value()
        self.reload()
        self.verticalScrollBar().setValue(position)
