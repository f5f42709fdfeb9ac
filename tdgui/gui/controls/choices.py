"""Drop-downs and menus whose entries have a title and a line of description, under headings."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QColor, QFont, QPainter
from PySide6.QtWidgets import QListView, QMenu, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from tdgui.gui import theme
from tdgui.gui.widgets import Choice, Heading
from tdgui.workspace.listings import Groups

Index = QModelIndex | QPersistentModelIndex
MARGIN = 8  # pixels


class DescribedChoice(Choice):
    def __init__(self, name: str, tip: str, letters: int = 6) -> None:
        super().__init__(name, tip, letters=letters)
        self.summaries: dict[Any, str] = {}
        self.setItemDelegate(TitleAndSummary(self))
        view = self.view()
        assert isinstance(view, QListView)
        view.setUniformItemSizes(True)  # or each change of theme measures every entry, many times over

    def offer_groups(self, groups: Groups) -> None:
        titles: dict[Any, str] = {}
        for heading, listings in groups.items():
            titles[Heading(heading)] = heading.upper()
            titles |= {name: listing.title for name, listing in listings.items()}
            self.summaries |= {name: listing.summary for name, listing in listings.items()}
        self.offer(titles)


class TitleAndSummary(QStyledItemDelegate):
    """Draws an entry of the open list: its title, and its summary in a second column."""

    def __init__(self, choice: DescribedChoice) -> None:
        super().__init__(choice)
        self.choice = choice

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        metrics = self.choice.fontMetrics()
        summary = self.choice.summaries.get(self._value(index), "")
        return QSize(self._summary_indent() + metrics.horizontalAdvance(summary), metrics.height() + 4)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        look = theme.current()
        value = self._value(index)
        is_heading = isinstance(value, Heading)
        is_selected = bool(option.state & QStyle.StateFlag.State_Selected) and not is_heading
        font = QFont(self.choice.font())
        font.setBold(is_heading)
        columns = [
            (index.data(), MARGIN if is_heading else 2 * MARGIN, look.muted if is_heading else look.text),
            (self.choice.summaries.get(value, ""), self._summary_indent(), look.muted),
        ]
        painter.save()
        painter.setFont(font)
        background = look.inset if is_heading else look.card
        painter.fillRect(option.rect, QColor(look.accent if is_selected else background))
        for text, indent, colour in columns:
            box = option.rect.adjusted(indent, 0, 0, 0)
            painter.setPen(QColor(look.on_accent if is_selected else colour))
            fitted = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, fitted)
        painter.restore()

    def _value(self, index: Index) -> Any:
        return list(self.choice.options)[index.row()]

    def _summary_indent(self) -> int:
        longest = max(self.choice.options.values(), key=len)
        return self.choice.fontMetrics().horizontalAdvance(longest) + 5 * MARGIN


def add_submenus(menu: QMenu, groups: Groups, choose: Callable[[str], Any]) -> None:
    """Adds a submenu for each group. The summaries are tooltips."""
    for heading, listings in groups.items():
        submenu = menu.addMenu(heading)
        submenu.setToolTipsVisible(True)
        for name, listing in listings.items():
            submenu.addAction(listing.title, partial(choose, name)).setToolTip(listing.summary)
