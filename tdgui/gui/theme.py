"""Light and dark looks, and the larger type of presentation mode."""

from dataclasses import dataclass
from string import Template

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPen, QPixmap, QPolygonF
from PySide6.QtWidgets import QApplication, QWidget

from tdgui.charts.colours import series_colour
from tdgui.settings.sources import RESOURCES
from tdgui.settings.text_files import read_text

Role = QPalette.ColorRole
TEXT_PIXELS = 13
PRESENTING = 1.4  # times as large


@dataclass(frozen=True)
class Theme:
    window: str
    card: str
    inset: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    error: str


THEMES = {
    "light": Theme("#eef0f4", "#ffffff", "#f3f5f8", "#d3d8e0", "#1c2128", "#5b6572", "#0b6bb5", "#ffffff", "#c22f1f"),
    "dark": Theme("#16191f", "#20242c", "#2a2f39", "#3b424f", "#e7eaef", "#a0a9b6", "#63b3f0", "#10141a", "#ff8576"),
}
SYNTAX = {THEMES["light"]: "xcode", THEMES["dark"]: "github-dark"}  # Pygments styles
ORANGE = "#ff9f1c"  # marks the agent, the traces and the target, in either theme


def apply_theme(window: QWidget, name: str, presenting: bool) -> None:
    """Widgets that paint themselves read the look back from their palette and font."""
    theme = THEMES[name]
    palette = QPalette(QColor(theme.inset), QColor(theme.window))
    roles = {
        theme.card: (Role.Base, Role.ToolTipBase),
        theme.inset: (Role.AlternateBase,),
        theme.line: (Role.Mid,),
        theme.text: (Role.Text, Role.WindowText, Role.ButtonText, Role.ToolTipText),
        theme.muted: (Role.PlaceholderText,),
        theme.accent: (Role.Highlight, Role.Link, Role.Accent),
        theme.on_accent: (Role.HighlightedText,),
    }
    for colour, among in roles.items():
        for role in among:
            palette.setColor(role, QColor(colour))
    for role in roles[theme.text]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, faded(theme.muted, 0.6))
    if QApplication.style().objectName() != "fusion":
        QApplication.setStyle("Fusion")
    QApplication.setPalette(palette)
    size = round(TEXT_PIXELS * (PRESENTING if presenting else 1))
    sheet = Template(read_text(RESOURCES / "templates" / "window.qss"))
    tick = (RESOURCES / "icons" / "tick.svg").as_posix()
    window.setStyleSheet(sheet.substitute(vars(theme), size=size, small=size - 2, code=size - 1, tick=tick))


def system_theme() -> str:
    return "dark" if QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def current() -> Theme:
    return THEMES["dark" if is_dark() else "light"]


def zoom(widget: QWidget) -> float:
    """How much larger than usual the type is."""
    return max(widget.font().pixelSize(), TEXT_PIXELS) / TEXT_PIXELS


def faded(colour: str | QColor, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def line_colour(index: int) -> QColor:
    colour = QColor(series_colour(index))
    return colour.lighter(140) if is_dark() and colour.lightness() < 110 else colour


def polygon(points: list[tuple[float, float]] | list[list[float]]) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points])


def _box(left: float, right: float, top: float = 3, bottom: float = 13) -> list[tuple[float, float]]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


SHAPES: dict[str, list[list[tuple[float, float]]]] = {
    "Play": [[(4, 2), (14, 8), (4, 14)]],
    "Pause": [_box(3.5, 6.5), _box(9.5, 12.5)],
    "Step": [[(3, 3), (10, 8), (3, 13)], _box(11, 13)],
    "Back": [[(13, 3), (6, 8), (13, 13)], _box(3, 5)],
    "Episode": [[(1, 3), (7, 8), (1, 13)], [(7, 3), (13, 8), (7, 13)], _box(13, 15)],
    "Reset": [[(15, 3), (9, 8), (15, 13)], [(9, 3), (3, 8), (9, 13)], _box(1, 3)],
    "swatch": [_box(2, 14, 2, 14)],
}


def icon(shape: str, colour: str | QColor) -> QIcon:
    image = QPixmap(64, 64)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(0, 6)
        painter.scale(3.25, 3.25)  # leaving a gap before the text
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        for points in SHAPES[shape]:
            painter.drawPolygon(polygon(points))
    result = QIcon(image)
    result.addPixmap(image, QIcon.Mode.Selected)  # untinted
    return result


PANE_BOXES = {"settings": QRectF(1, 2, 5, 12), "plots": QRectF(1, 9, 14, 5), "inspector": QRectF(10, 2, 5, 12)}


def pane_icon(name: str) -> QIcon:
    """Draws a little window. The pane's part of it is filled while the pane is open."""
    result = QIcon()
    for state, fill in ((QIcon.State.Off, Qt.BrushStyle.NoBrush), (QIcon.State.On, QColor(current().accent))):
        image = QPixmap(64, 64)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.scale(4, 4)
            painter.translate(0.5, 0.5)
            painter.setPen(QPen(QColor(current().muted), 1, j=Qt.PenJoinStyle.MiterJoin))
            painter.drawRect(QRectF(1, 2, 14, 12))
            painter.setBrush(fill)
            painter.drawRect(PANE_BOXES[name])
        result.addPixmap(image, QIcon.Mode.Normal, state)
    return result
