"""The button that saves a picture to a file."""

from collections.abc import Callable

from PySide6.QtWidgets import QPushButton

from tdgui.charts.data import Chart, Map
from tdgui.charts.graph.picture import Graph
from tdgui.charts.panels.data import Sheet
from tdgui.gui.widgets import button

Picture = Chart | Map | Graph | Sheet
Export = Callable[[Picture | None], None]


def save_button(noun: str, export: Export, on_show: Callable[[], Picture | None]) -> QPushButton:
    return button("Save…", f"Save this {noun} as PDF, SVG, PNG or CSV.", lambda: export(on_show()), "quiet")
