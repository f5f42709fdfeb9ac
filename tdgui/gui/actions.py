"""Commands for menus, and the toolbar's buttons for them."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton

ICON_AND_PADDING = 46  # pixels of a button's width


def add_action(
    menu: QMenu, text: str, keys: str, tip: str, run: Callable[..., Any], checkable: bool = False
) -> QAction:
    """`keys` are shortcuts with spaces between them. A checkable action passes `run` its new state."""
    action = QAction(text, menu, checkable=checkable)
    action.setShortcuts([QKeySequence(key) for key in keys.split()])
    action.setToolTip(f"{tip} ({' or '.join(keys.split())})" if keys else tip)
    if checkable:
        action.triggered.connect(lambda: run(action.isChecked()))
    else:
        action.triggered.connect(lambda: run())
    menu.setToolTipsVisible(True)
    menu.addAction(action)
    return action


def tool_for(action: QAction) -> QToolButton:
    tool = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    tool.setAutoRepeat(action.text() in ("Step", "Back"))
    tool.setDefaultAction(action)
    tool.setAccessibleName(action.text())
    return tool


def leave_room_for_pause(play: QToolButton) -> None:
    """The buttons beside Play then stay where they are when it turns into Pause."""
    play.setMinimumWidth(play.fontMetrics().horizontalAdvance("Pause") + ICON_AND_PADDING)
