"""A tab whose panes fold away, to leave its pictures the room."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

PANES = ("settings", "plots", "inspector")
TALL = 900  # pixels, from which a window has room for everything even in large type


class FoldingTab(QWidget):
    """A pane is open or folded as the user chose. Until they do, it is open if it has something to show, and room."""

    changed = Signal()  # a pane has opened or folded

    def __init__(self, settings: QWidget, plots: QWidget, inspector: QWidget) -> None:
        super().__init__()
        self.parts = dict(zip(PANES, (settings, plots, inspector), strict=True))
        self.presenting = False
        self._chosen: dict[str, bool | None] = dict.fromkeys(PANES)

    def is_open(self, name: str) -> bool:
        chosen = self._chosen[name]
        return self._is_usually_open(name) if chosen is None else chosen

    def unfold(self, name: str, wanted: bool | None = True) -> None:
        """Opens one of the PANES, or folds it. None leaves it to the window again."""
        self._chosen[name] = wanted
        self.arrange()

    def present(self, presenting: bool) -> None:
        if presenting != self.presenting:
            self.presenting = presenting
            self.unfold("settings", None)

    def arrange(self) -> None:
        for name in sorted(PANES, key=self.is_open):  # folding first, or the window would grow to hold them all
            self.parts[name].setVisible(self.is_open(name))
        self.changed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def _is_usually_open(self, name: str) -> bool:
        if name == "settings":
            return not self.presenting
        return not (name == "plots" and self._is_short())

    def _is_short(self) -> bool:
        return self.presenting and self.window().height() < TALL
