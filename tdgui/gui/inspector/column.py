"""The inspector's tabs, with any diagnoses beneath them."""

from PySide6.QtCore import QByteArray, QSignalBlocker, QTimer
from PySide6.QtWidgets import QFrame, QSplitter, QTabWidget, QWidget

from tdgui.gui import theme
from tdgui.gui.inspector.buckets import BucketsPage
from tdgui.gui.inspector.editor import EditorPage
from tdgui.gui.inspector.state import StatePage
from tdgui.gui.inspector.table_editor import TablePage
from tdgui.gui.inspector.update import UpdatePage
from tdgui.gui.training.session import FOLLOWABLE, Session
from tdgui.gui.views.export import Export
from tdgui.gui.views.stage import Stage
from tdgui.gui.widgets import column, label, show_text
from tdgui.workspace.typed_table import is_editable

INSPECTOR_LEAST_WIDTH = 270  # pixels
TABLE_WIDTH = 470  # pixels that a table's columns need


class Inspector(QFrame):
    def __init__(self, session: Session, stage: Stage, export: Export) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.stage = stage
        self.tabs = QTabWidget(usesScrollButtons=False)
        self.update_page = UpdatePage()
        self.state_page = StatePage(session, export)
        self.buckets_page = BucketsPage()
        self.editor = EditorPage(session)
        self.table_page = TablePage(session)
        self.pages = {
            "Update": self.update_page,
            "State": self.state_page,
            "Buckets": self.buckets_page,
            "Edit map": self.editor,
            "Edit table": self.table_page,
        }
        for title, page in self.pages.items():
            self.tabs.addTab(page, title)
        self.tabs.tabBar().setAccessibleName("Inspector")
        self.advice = label(style="advice", wrap=True)
        self.advice.hide()
        self.setLayout(column(self.tabs, self.advice, margin=4, grow=self.tabs))
        self.setMinimumWidth(INSPECTOR_LEAST_WIDTH)
        self._selected: int | None = None
        self._position = 0, 0  # the run on show, and its steps
        self._timer = QTimer(self, singleShot=True, interval=500)  # too fast to read anyway, so twice a second
        self._timer.timeout.connect(self._draw)
        self.tabs.currentChanged.connect(self._draw)
        self.tabs.currentChanged.connect(self._make_room)
        self.tabs.currentChanged.connect(self._show_draft)
        self.table_page.drafted.connect(self._show_draft)
        self._usual_widths: QByteArray | None = None  # while the table has more
        session.changed.connect(self.refresh)

    @property
    def edits_table(self) -> bool:
        return self.table_page.isVisible()

    @property
    def is_update_page_replaced(self) -> bool:
        """Whether another page has taken the place of the Update tab."""
        return self.tabs.widget(0) is not self.update_page

    def replace_update_page(self, title: str, page: QWidget | None) -> None:
        """Puts a page in the place of the Update tab, or with None, brings that back."""
        if page is None:
            title = "Update"
            page = self.update_page
        _, *others = self.pages.items()
        self.pages = dict([(title, page), *others])
        with QSignalBlocker(self.tabs):
            self.tabs.removeTab(0)
            self.tabs.insertTab(0, page, title)
        self.tabs.setCurrentIndex(0)
        self._draw()

    def _show_draft(self) -> None:
        self.stage.show_draft(self.table_page.draft if self.tabs.currentWidget() is self.table_page else None)

    def _make_room(self) -> None:
        """Widens this column for the table, at the cost of the one before it."""
        self.give_room_back()
        columns = self.parentWidget()
        if self.tabs.currentWidget() is self.table_page and isinstance(columns, QSplitter):
            self._usual_widths = columns.saveState()  # unlike its sizes, this holds a folded column's width
            *others, before, own = columns.sizes()
            wanted = max(round(TABLE_WIDTH * theme.zoom(self)), self.width())
            columns.setSizes([*others, before + own - wanted, wanted])

    def give_room_back(self) -> None:
        columns = self.parentWidget()
        if self._usual_widths and isinstance(columns, QSplitter):
            columns.restoreState(self._usual_widths)
        self._usual_widths = None

    def refresh(self) -> None:
        session = self.session
        if session.selected != self._selected:
            self._selected = session.selected
            if session.selected is not None:
                self.tabs.setCurrentWidget(self.state_page)
        if frame := session.frame:
            last_number, last_steps = self._position
            self._position = frame.number, frame.steps
            has_stepped = frame.number == last_number and frame.steps != last_steps and not session.moving
            if has_stepped and self.edits_table and not self.table_page.is_busy:
                self.tabs.setCurrentWidget(self.update_page)  # the table is done, and a step is there to be read
        if not session.moving or session.latest.steps_per_second < FOLLOWABLE / 4:
            self._draw()
        elif self.isVisible() and not self._timer.isActive():
            self._timer.start()

    def _draw(self) -> None:
        if (frame := self.session.frame) is None:
            return
        board = frame.world.board
        for page, applies in (
            (self.buckets_page, frame.world.buckets.continuous and frame.settings.features is None),
            (self.editor, bool(board and len(board.moves) >= 4)),
            (self.table_page, is_editable(frame.world, frame.settings)),
        ):
            place = self.tabs.indexOf(page)
            if self.tabs.isTabVisible(place) != applies:
                if not applies and self.tabs.currentIndex() == place:
                    self.tabs.setCurrentIndex(0)
                self.tabs.setTabVisible(place, applies)
        shown = list(self.pages.values())[self.tabs.currentIndex()]
        if self.tabs.isTabVisible(self.tabs.currentIndex()) and (shown is not self.editor or board):
            shown.put(frame)  # type: ignore[attr-defined]
        self.stage.set_editing(shown is self.editor)
        self.editor.attach(self.stage.current.world if shown is self.editor else None)
        show_text(self.advice, "\n".join(frame.diagnoses))
