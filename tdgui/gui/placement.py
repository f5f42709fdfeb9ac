"""The window's size and the sizes of its panes, kept from one launch to the next."""

from PySide6.QtCore import QByteArray, QSettings, Qt
from PySide6.QtWidgets import QSplitter, QWidget

LARGE_SCREEN = 1600  # pixels of width, below which the window fills the screen


def restore(window: QWidget, preferences: QSettings) -> None:
    screen = window.screen().availableSize()
    if screen.width() < LARGE_SCREEN:
        window.resize(screen)
        window.setWindowState(Qt.WindowState.WindowMaximized)
    else:
        window.resize(screen * 0.9)
    geometry = preferences.value("geometry")
    if isinstance(geometry, QByteArray):
        window.restoreGeometry(geometry)
    for part in window.findChildren(QSplitter):
        state = preferences.value(f"splitters/{part.objectName()}")
        if isinstance(state, QByteArray):
            part.restoreState(state)


def remember(window: QWidget, preferences: QSettings, with_panes: bool) -> None:
    preferences.setValue("geometry", window.saveGeometry())
    if with_panes:
        for part in window.findChildren(QSplitter):
            preferences.setValue(f"splitters/{part.objectName()}", part.saveState())
    preferences.sync()
