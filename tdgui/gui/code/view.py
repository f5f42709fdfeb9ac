"""The Code view. It decides which text is on show, and what can be done with it."""

import linecache
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QSizePolicy

from tdgui.errors import CodeError, InputError
from tdgui.gui.code.checking import Checks
from tdgui.gui.code.drafts import Draft, Listing
from tdgui.gui.code.editor import Editor
from tdgui.gui.controls.algorithm import fill_with_built_ins
from tdgui.gui.messages import Answer, ask
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, column, label, menu_button, row
from tdgui.learning.algorithm import Algorithm
from tdgui.settings.text_files import read_text
from tdgui.workspace.frame import Frame
from tdgui.workspace.own_files import file_of
from tdgui.workspace.workspace import Workspace
from tdgui.worlds.functional.reading import TaskFunctions


class CodeView(QFrame):
    wanted = Signal()  # it has something that the user should see

    def __init__(self, session: Session, copy: Callable[[Algorithm], None]) -> None:
        super().__init__()
        self.setObjectName("card")
        self.session = session
        self.editor = Editor()
        self.checks = Checks(self, session)
        self.drafts: dict[Path, Draft] = {}
        self.title = label(style="title")
        self.note = label(style="muted")
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        tip = "Save this as a file of your own, and run it beside this run."
        self.copy_button = button("Edit a copy…", tip, lambda: copy(session.frame.algorithm) if session.frame else None)
        self.save_button = button("Save and run", "Save, and start a run beside this one (Ctrl+S).", self.save)
        tip = "Replace your edits with the file as it is on disk. Undo brings them back."
        self.revert_button = button("Revert", tip, self._revert, "quiet")
        self.unsaved_button = button("Unsaved edits", "Show the file whose edits are not saved.", self._show_unsaved)
        menu = QMenu(self)
        fill_with_built_ins(menu, "{}", self.checks.start)
        tip = "Give this code and a built-in the same transitions, and find where they first differ."
        self.check_button = menu_button("Check against", tip, menu)
        self.switch_button = button("Show task", "Switch between the task's code and the algorithm's.", self._switch)
        buttons = self.unsaved_button, self.revert_button, self.check_button, self.copy_button, self.save_button
        heading = row(label("CODE", "heading"), self.title, self.note, self.switch_button, *buttons, grow=self.note)
        self.setLayout(column(heading, self.editor, margin=8, spacing=4, grow=self.editor))

        self._source = Listing(self)
        self._source_text = ""
        self._visiting: Path | None = None  # a file that is shown in place of the run's code
        self._prefers_task = False
        self._last_run = 0  # the current run's number, at the last refresh
        self._last_steps = 0
        self._blamed_text = ""
        self._blamed_line = 0  # the line of that text that an error or a check points to
        self._timer = QTimer(self, interval=300)  # to notice changes on disk
        self._timer.timeout.connect(self.refresh)
        self.editor.textChanged.connect(self._decorate)
        self.checks.blamed.connect(self._blame)
        session.changed.connect(self.refresh)

    @property
    def draft(self) -> Draft | None:
        return self.editor.listing if isinstance(self.editor.listing, Draft) else None

    @property
    def takes_save(self) -> bool:
        """Whether Ctrl+S means the file on show, and not the run."""
        return self.isVisible() and self.draft is not None and (self.editor.hasFocus() or self.draft.isModified())

    def visit(self, path: Path) -> None:
        """Shows a file until another run is chosen. It can be edited only if the user has agreed to run it."""
        self._follow_run()
        self._visiting = path.resolve()
        self.wanted.emit()
        self.refresh()

    def show_error(self, error: CodeError) -> None:
        text = _text_of(error)
        if not text:
            return
        self._blame(text, error.line)
        session = self.session
        self._prefers_task = error.setting == "env"
        failed = [n for n in session.latest.on_stage if self._subject(session.frames[n]).code.source == text]
        if failed and session.latest.current not in failed:
            session.do(lambda workspace: workspace.select(failed[0]))
        if not failed:  # no run has this code, so it is a file that could not be loaded
            self._visit_file_with(text)
        self.wanted.emit()
        self.refresh()

    def _visit_file_with(self, text: str) -> None:
        for path in self.session.latest.files:
            with suppress(InputError):
                if read_text(path) == text:
                    self.visit(path)

    def save(self) -> None:
        if (draft := self.draft) and self._write(draft):
            self.session.do(lambda workspace: _run_if_changed(workspace, draft.path))
            self.refresh()

    def may_close(self) -> bool:
        """Asks about each file whose edits are not saved."""
        for draft in self._unsaved():
            answer = ask(f"Save your edits to {draft.path}?", Answer.Save | Answer.Discard | Answer.Cancel)
            if answer != Answer.Discard and not (answer == Answer.Save and self._write(draft)):
                return False
        return True

    def refresh(self) -> None:
        frame = self.session.frame
        if frame is None or not self.isVisible():
            self._timer.stop()
            return
        self._follow_run()
        listing = self._listing(frame)
        if listing is not self.editor.listing:
            self.editor.show_listing(listing)
            self._reveal_function()
        if isinstance(listing, Draft):
            listing.follow_disk()
        self._decorate()

    def showEvent(self, event: QShowEvent) -> None:
        self._timer.start()
        self.refresh()

    def _subject(self, frame: Frame) -> Algorithm | TaskFunctions:
        """Whose code is on show."""
        return (self._prefers_task and frame.world.own_functions) or frame.algorithm

    def _switch(self) -> None:
        self._prefers_task = not self._prefers_task
        self._visiting = None
        self.refresh()

    def _blame(self, text: str, line: int) -> None:
        self._blamed_text = text
        self._blamed_line = line
        self.refresh()

    def _follow_run(self) -> None:
        """Stops showing a visited file when another run is chosen. If the file awaits consent, a step does too."""
        frame = self.session.frame
        number, steps = (frame.number, frame.steps) if frame else (0, 0)
        stepped = steps != self._last_steps and not self.session.moving and self._visiting not in self.drafts
        if number != self._last_run or stepped:
            self._visiting = None
        self._last_run = number
        self._last_steps = steps

    def _listing(self, frame: Frame) -> Listing:
        text = self._subject(frame).code.source
        path = self._visiting or self._editable_file(frame)
        with suppress(InputError):  # a file that is gone leaves the run's own copy
            if path in self.drafts or path in self.session.latest.files:
                self.drafts[path] = self.drafts.get(path) or Draft(self, path)
                return self.drafts[path]
            text = read_text(path) if path else text
        if text != self._source_text:
            self._source_text = text
            self._source.fill(text)
            self.editor.show_listing(self._source)
            self._reveal_function()
        return self._source

    def _editable_file(self, frame: Frame) -> Path | None:
        """The run's file, unless a later version of it has a run too."""
        path = file_of(self._subject(frame))
        if path is None:
            return None
        latest = self.session.latest.files.get(path)
        sources = [self._subject(each).code.source for each in self.session.frames.values()]
        return path if self._subject(frame).code.source == latest or latest not in sources else None

    def _decorate(self) -> None:
        """Marks the lines that ran or failed, and shows the title and the buttons that apply."""
        session = self.session
        if (frame := session.frame) is None:
            return
        subject = self._subject(frame)
        is_algorithm = subject is frame.algorithm
        draft = self.draft
        edited = draft is not None and draft.isModified()
        text = self.editor.toPlainText()
        is_running = text == subject.code.source
        shows_step = is_algorithm and is_running and not session.is_too_fast
        ran = frame.step.lines if frame.step and shows_step else frozenset()
        failed = self._blamed_line if text == self._blamed_text else 0
        if failed and failed != self.editor.failed:
            self.editor.reveal(failed, failed)
        elif ran and ran != self.editor.ran and not (failed or self.editor.hasFocus()):
            self.editor.reveal(min(ran), max(ran))
        self.editor.mark(ran, failed)

        self.title.setText((self._visiting or Path(subject.code.name)).name + " •" * edited)
        self.note.setText(self._note(subject, is_running))
        self.note.setToolTip(self.note.text())
        self.copy_button.setVisible(is_algorithm and not draft and is_running and bool(text))
        self.check_button.setVisible(is_algorithm and is_running and not subject.built_in)
        self.switch_button.setVisible(frame.world.own_functions is not None)
        self.switch_button.setText("Show task" if is_algorithm else "Show algorithm")
        self.save_button.setVisible(draft is not None)
        self.save_button.setEnabled(edited)
        self.revert_button.setVisible(edited)
        self.unsaved_button.setVisible(any(other is not draft for other in self._unsaved()))

    def _note(self, subject: Algorithm | TaskFunctions, is_running: bool) -> str:
        if draft := self.draft:
            if draft.outdated:
                return "also changed on disk"
            if draft.isModified():
                return "not saved"
            return "yours to edit" if is_running else "not this run's code"
        if not (is_running and subject.trusted):
            return "not run until you agree"
        if subject.built_in:
            return "built in"
        return "an earlier version, kept with this run" if file_of(subject) else "the copy that this run keeps"

    def _reveal_function(self) -> None:
        """Code that awaits consent is shown from its top, since all of it would run."""
        text = self.editor.toPlainText()
        if not self.draft and (self._visiting or not (self.session.frame and self.session.frame.algorithm.trusted)):
            self.editor.reveal(1, 1)
        elif found := re.search(r"^def (learn|step)\b", text, re.MULTILINE):
            line = text.count("\n", 0, found.start()) + 1
            self.editor.reveal(self.editor.listing.blockCount(), self.editor.listing.blockCount())
            self.editor.reveal(line, line)

    def _write(self, draft: Draft) -> bool:
        draft.follow_disk()
        question = f"{draft.path} has changed on disk since you began these edits. Save yours over it?"
        if draft.outdated and ask(question, Answer.Save | Answer.Cancel) != Answer.Save:
            return False
        try:
            draft.save()
        except InputError as error:
            self.session.failed.emit(error)
            return False
        return True

    def _revert(self) -> None:
        if self.draft:
            self.draft.revert()
            self.refresh()

    def _unsaved(self) -> list[Draft]:
        return [draft for draft in self.drafts.values() if draft.isModified()]

    def _show_unsaved(self) -> None:
        self.visit(next(draft for draft in self._unsaved() if draft is not self.draft).path)


def _text_of(error: CodeError) -> str:
    """The source that the error's line is in."""
    return "".join(linecache.getlines(error.filename)) if error.filename else ""


def _run_if_changed(workspace: Workspace, path: Path) -> None:
    if path not in workspace.files.watched or workspace.files.has_changed(path):
        workspace.revise(path)
