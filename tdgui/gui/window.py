"""The main window. It lays the parts out and passes messages between them."""

import traceback
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QMainWindow, QMessageBox, QSplitter, QStackedWidget, QTabBar

from tdgui.checker import LogReport, TableReport
from tdgui.errors import EnvError, InputError
from tdgui.gui import menus, theme
from tdgui.gui.controls.panel import Panel
from tdgui.gui.controls.runs import RunList
from tdgui.gui.documents import Documents
from tdgui.gui.inspector.column import Inspector
from tdgui.gui.notices import Notices
from tdgui.gui.study.tab import StudyTab
from tdgui.gui.training.autosave import abandoned, home
from tdgui.gui.training.desk import Desk
from tdgui.gui.training.session import Session
from tdgui.gui.transport import Status, Transport
from tdgui.gui.views.plots import Plots
from tdgui.gui.views.stage import Stage
from tdgui.gui.widgets import Banner, Choice, column, framed, menu_button, row, splitter
from tdgui.settings.sources import RESOURCES, bundled, summary
from tdgui.studies.design import Study

FIRST_PRESET = "frozenlake"
HINT = (
    "Press Play to watch the agent learn, or Step to read one update on the right. Click a state to inspect it, "
    "or a curve to go back in time. The Lessons menu has guided experiments."
)
NEW_GRID = {"env": "tdgui/Grid-v0", "gamma": 0.95, "alpha": 0.5}


class Window(QMainWindow):
    closed = Signal()

    def __init__(self, source: str | None = None, overrides: dict[str, Any] | None = None) -> None:
        super().__init__()
        self.setWindowTitle("tdgui")
        self.setWindowIcon(QIcon(str(RESOURCES / "icons" / "tdgui.svg")))
        self.setAcceptDrops(True)
        self.preferences = QSettings(str(home() / "window.ini"), QSettings.Format.IniFormat, self)
        self.session = session = Session(self)
        self.documents = Documents(self, session, self.preferences)
        self.documents.open(FIRST_PRESET)  # something to show, whatever becomes of the rest
        if source or overrides:
            self.documents.open(source or "", overrides)
        self._build()
        self._connect()
        self.restyle()
        self._restore_layout()
        if not self.preferences.value("hinted"):
            self.show_hint()
            self.preferences.setValue("hinted", True)
        self.offer_recovery()
        session.worker.start()  # last, so that every signal has its listener

    def _build(self) -> None:
        session, export = self.session, self.documents.export_picture
        self.panel, self.runs, self.stage = Panel(), RunList(session), Stage(session, export)
        self.plots, self.inspector = Plots(session, export), Inspector(session, self.stage, export)
        self.left = framed(
            column(splitter("settings", [self.panel, self.runs], [540, 120], vertical=True, grow=0)), "card"
        )
        self.left.setMinimumWidth(260)
        middle = splitter("middle", [self.stage, self.plots], [400, 280], vertical=True)
        self.pages, self.tabs = QStackedWidget(), QTabBar(expanding=False, usesScrollButtons=False)
        self.columns = splitter("run", [self.left, middle, self.inspector], [285, 750, 315], grow=1)
        self.pages.addWidget(self.columns)
        self.tabs.setAccessibleName("Run or Study")
        for title in ("Run", "Study"):
            self.tabs.addTab(title)
        self.presets = Choice(
            "Preset", "Start from ready-made settings.", {name: name for name in bundled("presets")}, 12
        )
        self.presets.setPlaceholderText("Presets")
        for place, path in enumerate(bundled("presets").values()):
            self.presets.setItemData(place, summary(path), Qt.ItemDataRole.ToolTipRole)

        file, self.run_menu, lessons, view, about = map(
            self.menuBar().addMenu, ("&File", "&Run", "&Lessons", "&View", "&Help")
        )
        self.transport = Transport(session, self.run_menu, self.stage.set_driving)
        self.run_menu.addMenu(self.runs.menu)
        self.run_menu.addAction("Remove this run", self.runs.remove)
        self.run_menu.addAction("Undo remove", lambda: session.do(Desk.undo_remove))
        self.export_button = menu_button(
            "Export", "Export the Q-table, or an animation.", menus.fill_file_menu(file, self)
        )
        self.switches = menus.fill_view_menu(view, self)
        menus.fill_lessons_menu(lessons, self)
        menus.fill_help_menu(about, self)
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self.stage, self.transport.commands["Play"].trigger)
        space.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

        self.lesson, self.banner, self.status = Banner(), Banner(), Status(session)
        bar = row(self.tabs, self.presets, self.transport, None, self.export_button, spacing=10)
        bar.setStretchFactor(self.transport, 5)
        page = column(bar, self.lesson, self.banner, self.pages, grow=self.pages)
        page.setContentsMargins(6, 2, 6, 0)
        self.setCentralWidget(framed(page))
        self.setStatusBar(self.status)
        self.stage.current.world.setFocus()

    def _connect(self) -> None:
        session, documents = self.session, self.documents
        self._notices = Notices(session)
        session.changed.connect(self._show_settings)
        session.failed.connect(self.show_error)
        self.panel.requested.connect(self._apply)
        self.presets.chosen.connect(documents.open)
        self.tabs.currentChanged.connect(self._turn_page)
        documents.run_opened.connect(self._show_run)
        documents.study_opened.connect(self._show_study)
        documents.checked.connect(self._show_report)
        documents.consent_needed.connect(self._ask_consent)

    @cached_property
    def study(self) -> StudyTab:
        """Made when first wanted, to keep the launch quick."""
        tab = StudyTab(self.session, self.documents.export_picture)
        self.pages.addWidget(tab)
        tab.opened.connect(self._show_run)
        tab.recorded.connect(self.documents.remember)
        QShortcut(QKeySequence("F5"), tab, tab.start)
        tab.left.setVisible(not self.switches["presenting"].isChecked())
        return tab

    def restyle(self, *_: object) -> None:
        name, presenting = (
            "dark" if self.switches["dark"].isChecked() else "light",
            self.switches["presenting"].isChecked(),
        )
        if self.isVisible():
            self.preferences.setValue("theme", name)
        theme.apply_theme(self, name, presenting)
        self.left.setVisible(not presenting)
        self.inspector.setMinimumWidth(400 if presenting else 270)
        self._turn_page(self.tabs.currentIndex())
        if self.pages.count() > 1:
            self.study.left.setVisible(not presenting)
            self.study.results.refresh()
        self.session.changed.emit()

    def show_hint(self) -> None:
        self.banner.say(HINT, lasting=True)

    def show_error(self, error: BaseException) -> None:
        panel = self.study.panel if self.tabs.currentIndex() else self.panel
        if (
            isinstance(error, InputError)
            and error.setting
            and str(error).startswith((error.setting, "env"))
            and panel.blame(error)
        ):
            return
        if not isinstance(error, InputError):
            traceback.print_exception(error.__cause__ or error)
        known = isinstance(error, InputError | EnvError)
        text = str(error) if known else f"Something went wrong: {type(error).__name__}: {error}"
        self.banner.say(
            text if isinstance(error, InputError) else f"{text.rstrip('.')}. The run is paused and kept.", fault=True
        )

    def offer_recovery(self, asked: bool = False) -> None:
        def choose(action: Callable[[], Any]) -> None:
            self.banner.hide()
            action()

        def discard() -> None:
            for path in paths:
                path.unlink(missing_ok=True)

        if paths := abandoned():
            choices = {
                "Restore": partial(choose, partial(self.documents.restore, paths)),
                "Discard": partial(choose, discard),
            }
            self.banner.say(
                f"tdgui kept {len(paths)} unsaved run{'s' * (len(paths) > 1)} from an earlier window.",
                choices,
                lasting=True,
            )
        elif asked:
            self.status.say("There is nothing to recover.")

    def save(self) -> None:
        """Whichever tab is showing."""
        self.study.save_all() if self.tabs.currentIndex() else self.documents.export_run(".tdrun")

    def new_grid(self) -> None:
        self.documents.open("", NEW_GRID)
        self.session.do(lambda desk: None, lambda _: self.inspector.tabs.setCurrentWidget(self.inspector.editor))

    def _apply(self, overrides: dict[str, Any]) -> None:
        self.session.do(lambda desk: desk.apply(overrides))
        self.presets.setCurrentIndex(-1)

    def _show_settings(self) -> None:
        if frame := self.session.frame:
            self.panel.put(frame.settings, frame.world)
            self.setWindowTitle(f"{frame.settings.name} on {Path(frame.world.name).name} – tdgui")

    def _turn_page(self, page: int) -> None:
        if page:
            self.session.do(Desk.pause)
            self.session.do(lambda desk: desk.current.run.present(), self.study.follow)
        self.status.report(not page)
        self.pages.setCurrentIndex(self.pages.indexOf(self.study) if page else 0)
        self.transport.setVisible(not page)
        self.run_menu.menuAction().setEnabled(not page)
        for action in self.transport.commands.values():
            action.setEnabled(not page)
        for part in (self.presets, self.export_button):
            part.setVisible(not page and not self.switches["presenting"].isChecked())

    def _show_run(self, source: str = "") -> None:
        self.presets.setCurrentIndex(self.presets.findText(source))
        self.tabs.setCurrentIndex(0)
        self.lesson.hide()
        self.banner.setVisible(self.banner.isVisibleTo(self) and self.banner.lasting)
        self.inspector.tabs.setCurrentIndex(0)
        self.session.select(None)

    def _show_study(self, study: Study) -> None:
        session, options = self.session, study.options
        session.hidden |= session.frames.keys() - session.latest.group  # earlier runs would muddle its plots
        self._show_run()
        self.banner.hide()
        self.study.put(study)
        self.tabs.setCurrentIndex(0 if options.text else 1)

        def test_it() -> None:
            self.tabs.setCurrentIndex(1)
            self.study.start()

        if options.text:
            self.lesson.say(f"{options.title}. {' '.join(options.text.split())}", {"Test it on many seeds": test_it})

    def _show_report(self, report: TableReport | LogReport) -> None:
        lines = str(report).splitlines()
        if isinstance(report, TableReport):
            self._show_run()
            self.stage.bar.wrong.setChecked(True)
            self.stage.refresh()
            flagged = " They are flagged on the map." if report.wrong_states else ""
            lines = [
                f"{'. '.join(line.rstrip('.') for line in lines[:3])}.{flagged} Watch it, or Play to train it further."
            ]
        self.banner.say("\n".join(lines))

    def _ask_consent(self, code: str, agree: Callable[[], None]) -> None:
        def run_it() -> None:
            self.banner.hide()
            agree()

        text = f"This file wants to run Python code: {code}. That code could do anything that you can."
        self.banner.say(text, {"I trust it: run the code": run_it}, fault=True)

    def _restore_layout(self) -> None:
        screen = self.screen().availableSize()
        self.resize(screen if screen.width() < 1600 else screen * 0.9)
        if screen.width() < 1600:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.columns.setSizes([285, self.width() - 630, 320 if self.width() < 1600 else 350])
        if isinstance(geometry := self.preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        for part in self.findChildren(QSplitter):
            if isinstance(state := self.preferences.value(f"splitters/{part.objectName()}"), QByteArray):
                part.restoreState(state)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        for path in (url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()):
            if path.lower().endswith(".py"):
                self._ask_consent(path, partial(self.documents.open, path))
            else:
                self.documents.open(path)

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.session.worker.isFinished():
            return
        self.preferences.setValue("geometry", self.saveGeometry())
        for part in self.findChildren(QSplitter) if self.left.isVisibleTo(self) else []:
            self.preferences.setValue(f"splitters/{part.objectName()}", part.saveState())
        self.preferences.sync()
        self.hide()  # at once, though a compilation may have to finish
        if (error := self.session.save_and_pause()) and not self._may_lose_work(error):
            event.ignore()
            self.show()
            return
        if self.pages.count() > 1:
            self.study.cancel()
        self._notices.close()
        self.session.close()
        self.closed.emit()

    def _may_lose_work(self, error: Exception) -> bool:
        buttons = QMessageBox.StandardButton
        box = QMessageBox(
            QMessageBox.Icon.Warning,
            "tdgui",
            f"{error}\n\nClose anyway, and lose the unsaved runs?",
            buttons.Discard | buttons.Cancel,
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        return box.exec() == buttons.Discard
