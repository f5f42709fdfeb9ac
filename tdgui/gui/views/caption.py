"""A caption that is never cut in the middle of a word or a number."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy


class Caption(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setObjectName("muted")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._wordings: list[str] = []

    def put(self, wordings: list[str]) -> None:
        """Shows the first wording that fits, or nothing. The very first is also the tooltip."""
        self._wordings = wordings
        self.setToolTip(wordings[0])
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        width_of = self.fontMetrics().horizontalAdvance
        self.setText(next((text for text in self._wordings if width_of(text) <= self.width()), ""))
