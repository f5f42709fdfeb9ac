import gc
import threading
from pathlib import Path

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox

from tdgui.gui.window import Window

LEFT = Qt.MouseButton.LeftButton


class User:
    """Works a real window with the mouse and the keyboard, and waits for it as a person would."""

    def __init__(self, qtbot, *arguments):
        self.qtbot = qtbot
        self.window = Window(*arguments)
        self.errors = []
        self.session = self.window.session
        self.session.failed.connect(self.errors.append)
        self.window.showNormal()
        self.window.resize(1366, 740)
        self.window.activateWindow()

    @property
    def frame(self):
        return self.session.frame

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=120_000)

    def sync(self):
        """Waits until the worker has done all that it was asked, and the window has heard."""
        answers = []
        self.session.do(lambda workspace: None, answers.append)
        self.until(lambda: answers)

    def wait(self):
        """Waits until nothing is going on."""
        self.sync()
        self.until(lambda: not (self.session.moving or self.session.jobs or self.session.worker.commands))
        self.sync()
        return self.frame

    def click(self, widget, at=None):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, LEFT, pos=at or QPoint(min(widget.width() // 2, 12), widget.height() // 2))

    def press(self, name, times=1):
        for _ in range(times):
            self.click(self.window.transport.buttons[name])
            self.wait()
        return self.frame

    def start(self, speed=Qt.Key.Key_End):
        self.qtbot.keyClick(self.window.transport.speed, speed)
        self.click(self.window.transport.buttons["Play"])
        self.sync()

    def play(self):
        self.start()
        return self.wait()

    def type(self, entry, text):
        entry = entry.focusProxy() or entry
        entry.selectAll()
        self.qtbot.keyClick(entry, Qt.Key.Key_Delete)
        self.qtbot.keyClicks(entry, text)
        entry.setModified(True)
        self.qtbot.keyClick(entry, Qt.Key.Key_Return)
        self.sync()

    def start_typing(self, entry, text):
        """Without pressing Enter. Returns the field."""
        entry = entry.focusProxy() or entry
        entry.setFocus()
        entry.selectAll()
        self.qtbot.keyClicks(entry, text)
        return entry

    def choose(self, choice, value):
        place = list(choice.options).index(value)
        choice.setCurrentIndex(place)
        choice.activated.emit(place)
        self.sync()

    def set(self, key, value, panel=None):
        editor = (panel or self.window.panel).form.editors[key]
        if hasattr(editor, "activated"):
            self.choose(editor, value)
        else:
            self.type(editor, str(value))

    def menu(self, *path):
        menu = self.window.menuBar()
        for words in path:
            action = next(action for action in menu.actions() if words in action.text().replace("&", ""))
            if menu := action.menu():
                menu.aboutToShow.emit()
        action.trigger()
        return self.wait()

    def start_study(self):
        """Presses Start, and waits until the study has been launched or refused."""
        running = self.window.study.running
        before = running.job
        self.click(running.start_button)
        self.until(lambda: running.job is not before or not self.session.jobs)

    def designed_study(self):
        """What the Study tab's form describes, or None if it has a fault."""
        studies = []
        self.window.study.design(studies.append)
        self.until(lambda: studies)
        return studies[0]

    def cell(self, view, row, column):
        view.repaint()
        return view.cell_box(row, column).center().toPoint()

    def inspect(self, title):
        self.window.panes.unfold("inspector")
        page = self.window.inspector.pages[title]
        self.window.inspector.tabs.setCurrentWidget(page)
        return page


@pytest.fixture
def launch(qtbot, monkeypatch):
    """Opens windows. Afterwards it fails the test if a thread was leaked or an error was not looked at."""
    before = set(threading.enumerate())
    users = []
    gc.disable()  # as in the app: collecting a widget on another thread would crash

    def open_window(*arguments, wait=True):
        user = User(qtbot, *arguments)
        users.append(user)
        if wait:
            user.wait()
        return user

    yield open_window
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Discard)  # a test may have failed
    for user in users:
        user.window.close()
        assert user.session.worker.isFinished()
        user.window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    gc.enable()
    assert not [t for t in set(threading.enumerate()) - before if not isinstance(t, threading._DummyThread)]
    assert not [error for user in users for error in user.errors]


@pytest.fixture
def user(launch):
    return launch()


@pytest.fixture
def dialogs(monkeypatch):
    """The answers that file dialogs will give, in turn."""
    answers = []

    def answer(*_):
        return str(Path(answers.pop(0)).resolve()) if answers else ""

    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (answer(), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", answer)
    return answers
