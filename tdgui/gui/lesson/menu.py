"""The Lessons menu's commands for practice: the quiz, and a worksheet."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu

from tdgui.gui.actions import add_action
from tdgui.gui.lesson.quiz import QuizPage
from tdgui.gui.messages import Answer, ask
from tdgui.gui.toolbar import RUN
from tdgui.quiz.worksheet import MOST_QUESTIONS, USUAL_QUESTIONS, Worksheet, answers_path
from tdgui.workspace.quiz import switch_quiz

if TYPE_CHECKING:
    from tdgui.gui.window import Window


def add_practice(menu: QMenu, window: "Window") -> None:
    page = QuizPage(window.session)
    page.setParent(window.inspector)
    page.hide()

    def switch(on: bool) -> None:
        window.session.do(lambda workspace: switch_quiz(workspace, on))
        window.inspector.replace_update_page("Your turn", page if on else None)
        if on:
            window.tabs.setCurrentIndex(RUN)
            window.panes.unfold("inspector", None)
            window.panes.inspect()

    def stay_open() -> None:
        if quiz.isChecked():
            window.panes.inspect()

    quiz = add_action(menu, "&Your turn", "Ctrl+T", "Hide each update until you have worked it", switch, checkable=True)
    page.asked.connect(window.panes.inspect)
    for opened in (window.documents.run_opened, window.documents.study_opened):
        opened.connect(stay_open, Qt.ConnectionType.QueuedConnection)  # after the window has folded the inspector
    tip = "Some of this run's updates to work on paper, and their answers"
    add_action(menu, "Export a &worksheet…", "", tip, lambda: _export_worksheet(window))


def _export_worksheet(window: "Window") -> None:
    session = window.session
    count, accepted = QInputDialog.getInt(window, "Worksheet", "Questions:", USUAL_QUESTIONS, 1, MOST_QUESTIONS)
    if not (accepted and (path := window.folders.ask_save("worksheet", {".html": "A page to print"}))):
        return
    answers = answers_path(path)
    if answers.exists() and ask(f"{answers} exists too. Replace it?", Answer.Yes | Answer.No) != Answer.Yes:
        return

    def write(sheet: Worksheet) -> None:
        session.noticed.emit("Making the worksheet…")
        session.in_background(sheet.write, written, may_hang=True)

    def written(_: object) -> None:
        window.folders.saved(path)
        session.noticed.emit(f"Saved {path} and {answers.name}. Print them from a browser.")

    session.do(lambda workspace: Worksheet(workspace.current.run, path, count), write)
