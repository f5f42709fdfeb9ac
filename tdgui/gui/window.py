"""The main window. It makes the parts, joins them, and shows one tab at a time."""

from functools import cached_property, partial
from typing import Any

from PySide6.QtCore import QSettings, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from tdgui.gui import menus, placement, theme
from tdgui.gui.code.view import CodeView
from tdgui.gui.consent import Consent
from tdgui.gui.controls.choices import DescribedChoice
from tdgui.gui.controls.panel import Panel
from tdgui.gui.controls.runs import AloneTick, RunsPanel
from tdgui.gui.documents import Documents
from tdgui.gui.folders import Folders
from tdgui.gui.folding import PANES, FoldingTab
from tdgui.gui.inspector.column import Inspector
from tdgui.gui.lesson.bar import LessonBar
from tdgui.gui.lesson.guide import Guide
from tdgui.gui.messages import Messages, Notices, may_lose_work
from tdgui.gui.panes import Panes
from tdgui.gui.plan.tab import PlanTab
from tdgui.gui.router import Router
from tdgui.gui.saving import Saving
from tdgui.gui.status import Status
from tdgui.gui.study.tab import StudyTab
from tdgui.gui.toolbar import PLAN, RUN, STUDY, Toolbar, tab_bar
from tdgui.gui.training.session import Session
from tdgui.gui.transport import Transport
from tdgui.gui.views.plots import Plots
from tdgui.gui.views.stage import Stage
from tdgui.gui.widgets import column, finish_typing, framed, splitter
from tdgui.settings.sources import RESOURCES
from tdgui.workspace import listings
from tdgui.workspace.autosave import home
from tdgui.workspace.workspace import Workspace

FIRST_PRESET = "frozenlake"
NEW_GRID = {"env": "tdgui/Grid-v0", "gamma": 0.95, "alpha": 0.5}


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, source: str | None = None, overrides: dict[str, Any] | None = None) -> None:
        super().__init__()
        self.setWindowTitle("tdgui")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "tdgui.svg")))
        self.setAcceptDrops(True)
        self.preferences = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat, self)
        session = Session(self)
        self.session = session
        self.folders = Folders(self, session, self.preferences)
        self.saving = Saving(session, self.folders)
        self.documents = Documents(self, session, self.folders)
        self.documents.open(FIRST_PRESET)  # something to show, whatever becomes of the rest
        if source or overrides:
            self.documents.open(source or "", overrides, trusted=True)
        self._build_run_page()
        self._build_menus()
        self._build_frame()
        self._connect()
        self.restyle()
        placement.restore(self, self.preferences)
        if not self.preferences.value("hinted"):
            self.banner.hint()
            self.preferences.setValue("hinted", True)
        self.banner.offer_recovery(self.documents.restore)
        session.worker.start()  # last, so that every signal has its listener

    def _build_run_page(self) -> None:
        session = self.session
        export = self.saving.export_picture
        self.lesson = LessonBar()
        self.guide = Guide(self)
        self.banner = Messages()
        self.status = Status(session)
        self.panel = Panel()
        self.runs = RunsPanel(session)
        self.stage = Stage(session, export)
        self.plots = Plots(session, export)
        self.inspector = Inspector(session, self.stage, export)
        self.alone = AloneTick(session)
        settings = splitter("settings", [self.panel, self.runs], [540, 120], vertical=True, grow=0)
        left = framed(column(self.alone, settings, spacing=0, grow=settings), "card")
        left.setMinimumWidth(260)
        self.code = CodeView(session, self.documents.copy_algorithm)
        self.code.hide()
        self.consent = Consent(session, self.banner, self.code)
        self.panes = Panes(session, left, self.stage, self.code, self.plots, self.inspector)
        self.pages = QStackedWidget()
        self.pages.addWidget(self.panes)
        self.tabs = tab_bar()
        self.presets = DescribedChoice("Preset", "Start from ready-made settings.", letters=15)
        self.presets.prefix = "Preset: "
        self.presets.setPlaceholderText("Presets")
        self.presets.offer_groups(listings.presets())

    def _build_menus(self) -> None:
        session = self.session
        file = self.menuBar().addMenu("&File")
        self.run_menu = self.menuBar().addMenu("&Run")
        lessons = self.menuBar().addMenu("&Lessons")
        view = self.menuBar().addMenu("&View")
        help_menu = self.menuBar().addMenu("&Help")
        self.transport = Transport(session, self.run_menu, self.stage.set_driving)
        self.run_menu.addMenu(self.runs.menu)
        self.run_menu.addAction("Rename this run…", lambda: self.runs.rename())
        self.run_menu.addAction("Remove this run", self.runs.remove)
        self.run_menu.addAction("Undo remove", lambda: session.do(Workspace.undo_remove))
        export = menus.fill_file_menu(file, self)
        self.switches = menus.fill_view_menu(view, self)
        self.toolbar = Toolbar(self.tabs, self.presets, export, self.switches)
        self.toolbar.add_transport(RUN, self.transport)
        menus.fill_lessons_menu(lessons, self)
        menus.fill_help_menu(help_menu, self)
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self.stage, self.transport.commands["Play"].trigger)
        space.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def _build_frame(self) -> None:
        page = column(self.toolbar, self.lesson, self.banner, self.pages, grow=self.pages)
        page.setContentsMargins(6, 2, 6, 0)
        self.setCentralWidget(framed(page))
        self.setStatusBar(self.status)
        self.stage.current.take_focus()

    def _connect(self) -> None:
        session = self.session
        documents = self.documents
        self.router = Router(self)
        self._notices = Notices(session)
        self.presets.chosen.connect(documents.open)
        self.tabs.currentChanged.connect(self._turn_page)
        table_page = self.inspector.table_page
        table_page.save_wanted.connect(lambda table: self.saving.export_mdp(table, partial(table_page.saved, table)))
        documents.copied.connect(self.code.editor.setFocus)
        self.code.wanted.connect(self.show_code)
        session.unanswered.connect(self.banner.unanswered)
        self.panes.changed.connect(self._show_panes)
        for name, command in self.transport.commands.items():
            if name not in ("Reset", "Play", "Watch"):  # the others stop at a step, for it to be read
                command.triggered.connect(self.panes.inspect)

    @cached_property
    def study(self) -> StudyTab:
        """The Study tab, which is made when first wanted, to keep the launch quick."""
        tab = StudyTab(self.session, self.saving.export_picture)
        self.pages.addWidget(tab)
        tab.opened.connect(self.router.show_alone)
        tab.permissions.copies_found.connect(self.consent.ask_about_copies)
        tab.permissions.copy_found.connect(self.consent.ask_about_copy)
        tab.permissions.consent_needed.connect(self.consent.ask)
        tab.running.recorded.connect(self.folders.remember)
        QShortcut(QKeySequence("F5"), tab, partial(self.session.after_typing, tab.start))
        self.toolbar.add_transport(STUDY, tab.transport)
        tab.present(self.panes.presenting)
        return tab

    @cached_property
    def plan(self) -> PlanTab:
        """The Plan tab, which is made when first wanted too."""
        tab = PlanTab(self.session, self.saving.export_picture)
        self.pages.addWidget(tab)
        self.toolbar.add_transport(PLAN, tab.transport)
        tab.changed.connect(self._show_panes, Qt.ConnectionType.QueuedConnection)  # not before it is made
        tab.panel.requested.connect(self.router.apply)
        return tab

    def _is_made(self, tab: str) -> bool:
        return tab in vars(self)  # where `cached_property` keeps it

    @property
    def open_tab_panel(self) -> Panel:
        """The settings panel of the tab that is open."""
        if self.tabs.currentIndex() == STUDY:
            return self.study.panel
        return self.plan.panel if self.tabs.currentIndex() == PLAN else self.panel

    def restyle(self, *_: object) -> None:
        name = "dark" if self.switches["dark"].isChecked() else "light"
        presenting = self.switches["presenting"].isChecked()
        if self.isVisible():
            self.preferences.setValue("theme", name)
        theme.apply_theme(self, name, presenting)
        self.panes.present(presenting)
        if presenting:
            self.banner.drop_hint()  # the maps need its room
        self._turn_page(self.tabs.currentIndex())
        if self._is_made("study"):
            self.study.present(presenting)
        self.session.changed.emit()

    def show_code(self, shown: bool = True) -> None:
        self.switches["code"].setChecked(shown)
        self.code.setVisible(shown)
        self.panes.arrange()

    @property
    def _folding(self) -> FoldingTab:
        return self.plan if self.tabs.currentIndex() == PLAN else self.panes

    def unfold(self, name: str, wanted: bool) -> None:
        """Opens or folds one of the open tab's panes."""
        self._folding.unfold(name, wanted)

    def _show_panes(self) -> None:
        for name in PANES:
            self.switches[name].setChecked(self._folding.is_open(name))
            self.switches[name].setEnabled(self.tabs.currentIndex() != STUDY)

    def save(self) -> None:
        """Saves whatever is being worked on: the study, the code, an MDP's table, or the run."""
        if self.tabs.currentIndex() == STUDY:
            self.study.running.save_all()
        elif self.code.takes_save:
            self.code.save()
        elif self.inspector.edits_table:
            self.inspector.table_page.save()
        else:
            self.saving.export_run(".tdrun")

    def new_grid(self) -> None:
        self.documents.open("", NEW_GRID)
        self.session.after_commands(partial(self.inspector.tabs.setCurrentWidget, self.inspector.editor))

    def send_run_to_study(self) -> None:
        self.session.do(lambda workspace: workspace.current.run.present(), self.study.follow)

    def _turn_page(self, page: int) -> None:
        finish_typing(self)
        if page != RUN:
            self.banner.drop_hint()  # it is about the Run tab
            self.session.do(Workspace.pause)
        if page == STUDY:
            self.send_run_to_study()
        self.status.show_run_facts(page == RUN)
        self.pages.setCurrentWidget(self.study if page == STUDY else self._folding)
        if self._is_made("plan"):
            self.plan.present(self.panes.presenting)
        self._show_panes()
        self.toolbar.fit_to(page, self.panes.presenting)
        self.run_menu.menuAction().setEnabled(page == RUN)
        for action in (*self.transport.commands.values(), self.switches["code"]):
            action.setEnabled(page == RUN)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()):
            self.documents.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.closed:
            return
        finish_typing(self)
        if not self.code.may_close():
            event.ignore()
            return
        self.inspector.give_room_back()
        placement.remember(self, self.preferences, with_panes=not self.panes.presenting)
        self.hide()  # at once, though a compilation may have to finish
        if (error := self.session.save_and_pause()) and not may_lose_work(error):
            event.ignore()
            self.show()
            return
        if self._is_made("study"):
            self.study.running.cancel()
        self._notices.close()
        self.session.close()
        if self._is_made("study"):
            self.study.running.kept.close()
        self.closed.emit()
