"""The row across the top of the window: the tabs, the buttons that drive the open one, and the switches for panes."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QTabBar, QToolButton, QWidget

from tdgui.gui import theme
from tdgui.gui.folding import PANES
from tdgui.gui.widgets import framed, menu_button, row

RUN, STUDY, PLAN = range(3)  # the tabs


def tab_bar() -> QTabBar:
    tabs = QTabBar(expanding=False, usesScrollButtons=False)
    tabs.setAccessibleName("Run, Study or Plan")
    for title in ("Run", "Study", "Plan"):
        tabs.addTab(title)
    tabs.setTabToolTip(PLAN, "Dynamic programming: value iteration, policy iteration and policy evaluation")
    return tabs


class Toolbar(QWidget):
    def __init__(self, tabs: QTabBar, presets: QWidget, export: QMenu, switches: dict[str, QAction]) -> None:
        super().__init__()
        self.presets = presets
        presets.setMinimumWidth(110)
        self.export = menu_button("Export", "Export the Q-table, or an animation.", export)
        self.code = _button_for(switches["code"])
        self.folds = {name: _button_for(switches[name], "fold") for name in PANES}
        self._folds = framed(row(*self.folds.values(), spacing=0))
        self._transports: dict[int, QWidget] = {}  # by tab
        self._row = row(tabs, presets, None, self.code, self.export, self._folds, spacing=8)
        self.setLayout(self._row)

    def add_transport(self, tab: int, transport: QWidget) -> None:
        transport.hide()
        self._transports[tab] = transport
        self._row.insertWidget(self._row.indexOf(self.presets) + 1, transport, 5)

    def fit_to(self, tab: int, presenting: bool) -> None:
        for transport in self._transports.values():
            transport.hide()
        self.presets.setVisible(tab != STUDY and not presenting)
        self.export.setVisible(tab == RUN and not presenting)
        self.code.setVisible(tab == RUN)
        self._folds.setVisible(tab != STUDY)
        if tab in self._transports:  # last, since the window would grow to hold two at once
            self._transports[tab].show()
        for name, button in self.folds.items():
            button.defaultAction().setIcon(theme.pane_icon(name))


def _button_for(action: QAction, style: str = "") -> QToolButton:
    button = QToolButton()
    button.setObjectName(style)
    button.setDefaultAction(action)
    button.setAccessibleName(action.text().replace("&", ""))
    action.setIconVisibleInMenu(False)
    return button
