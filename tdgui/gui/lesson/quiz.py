"""Your turn: the inspector's page that asks for an update, and then shows its working."""

from collections.abc import Callable
from html import escape

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from tdgui.errors import InputError
from tdgui.gui import theme
from tdgui.gui.inspector.update import rule_text
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, column, describe, framed, label, mark_invalid, row, scrolled, show_text
from tdgui.quiz.question import Question
from tdgui.quiz.typed import readings
from tdgui.run.arithmetic import arithmetic
from tdgui.run.explanation import remarks
from tdgui.run.formulas import number
from tdgui.workspace.frame import Frame, QuizTurn
from tdgui.workspace.quiz import find_question

LETTERS_ACROSS = 35  # the inspector's usual width
BEGIN = "Press Next question, or Step. The agent moves, and you work out what it learns."
NOTHING_TO_ASK = "This step has no update to work by hand."
BUSY = "Pause to get a question."


class QuizPage(QWidget):
    asked = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.notice = label(wrap=True)
        self.givens = label(wrap=True, rich=True)
        self.target = self._box("Target", "The number that the value moves towards.", lambda: self.value.setFocus())
        self.value = self._box("New value", "The value after the update.", self._check)
        self.boxes = self.target, self.value
        self.value_name = label()
        self.results = label(rich=True), label(rich=True)
        self.advice = label(wrap=True)
        self.working = label(wrap=True, rich=True)
        self.sums = framed(column(self.working, margin=8), "inset")
        self.buttons = {
            "Check": button("Check", "Mark your answer, and show the working (Enter).", self._check, "primary"),
            "Show me": button("Show me", "Show the working without answering.", lambda: self._close(None)),
            "Next question": button("Next question", "Go on to an update that changes a value.", self._next, "primary"),
        }
        self.buttons["Next question"].setAutoDefault(True)  # so that Enter presses it
        form = QGridLayout()
        for across, (upper, lower) in enumerate([(label("Target"), self.value_name), self.boxes, self.results]):
            form.addWidget(upper, 0, across)
            form.addWidget(lower, 1, across)
        form.setColumnStretch(1, 1)
        self.answer = framed(column(form, self.advice))
        self.choices = framed(row(*self.buttons.values(), None))
        parts = self.notice, self.givens, self.answer, self.sums, self.choices
        self.page = scrolled(column(*parts, None, margin=8, spacing=8))
        self.setLayout(column(self.page))
        self._turn: QuizTurn | None = None
        self._scroller = QTimer(self, singleShot=True, interval=30)  # once the page has been laid out
        self._scroller.timeout.connect(self._scroll)

    def put(self, frame: Frame) -> None:
        turn = None if self.session.moving else frame.turn
        is_open = turn is not None and turn.is_open
        for part in (self.givens, self.answer):
            part.setVisible(turn is not None)
        self.notice.setVisible(turn is None)
        self.notice.setText(self._notice(frame))
        self.sums.setVisible(turn is not None and not is_open)
        self.buttons["Check"].setVisible(is_open)
        self.buttons["Show me"].setVisible(is_open)
        self.buttons["Next question"].setVisible(not is_open)
        if turn and not is_open:
            self._show_working(turn, frame)
        if turn is not self._turn:
            self._turn = turn
            if turn:
                self._begin(turn)

    def _notice(self, frame: Frame) -> str:
        if self.session.moving:
            return BUSY
        if frame.step is None:
            return BEGIN
        return " ".join([NOTHING_TO_ASK, *remarks(frame.step, frame.settings, frame.world)])

    def _begin(self, turn: QuizTurn) -> None:
        """A question has been asked, or has just been answered."""
        self.givens.setText(turn.question.html(LETTERS_ACROSS))
        self.value_name.setText(f"New {turn.question.cell}")
        self._advise(turn.marking.advice if turn.marking else "")
        for box, typed in zip(self.boxes, turn.typed, strict=True):
            box.setText(typed)
            box.setReadOnly(not turn.is_open)
            mark_invalid(box, False)
        if turn.is_open:
            for result in (*self.results, self.working):
                result.clear()
            self.asked.emit()
            self.target.setFocus()
        else:
            self.buttons["Next question"].setFocus()
        self._scroller.start()

    def _scroll(self) -> None:
        """A question is read from its top. After it, as much of the working is shown as leaves the marks in view."""
        self.page.verticalScrollBar().setValue(0)
        if self.sums.isVisible():
            self.page.ensureWidgetVisible(self.choices, 0, 4)
            self.page.ensureWidgetVisible(self.answer, 0, 4)

    def _show_working(self, turn: QuizTurn, frame: Frame) -> None:
        question = turn.question
        marking = turn.marking
        notes = " ".join(remarks(question.step, frame.settings, frame.world))
        self.working.setText(
            rule_text(arithmetic(question.step, frame.world)) + f"<p>{escape(notes)}</p>" * bool(notes)
        )
        self.results[0].setText(_result(question, question.target, marking.target_is_right if marking else None))
        self.results[1].setText(_result(question, question.new_value, marking.new_value_is_right if marking else None))

    def _advise(self, text: str) -> None:
        show_text(self.advice, text)

    def _box(self, name: str, tip: str, entered: Callable[[], object]) -> QLineEdit:
        box = QLineEdit(maxLength=60)
        box.setMinimumWidth(50)
        describe(box, name, tip)
        box.returnPressed.connect(entered)
        return box

    def _check(self) -> None:
        """Marks the answer. If a box does not hold a number, the question stays open."""
        for box in self.boxes:
            try:
                readings(box.text())
                mark_invalid(box, False)
            except InputError as error:
                mark_invalid(box, True)
                box.setFocus()
                self._advise(str(error) if box.text().strip() else "Type a number in each box.")
                return
        self._close((self.target.text(), self.value.text()))

    def _close(self, typed: tuple[str, str] | None) -> None:
        if turn := self._turn:
            self.session.do(lambda workspace: workspace.quiz.close(workspace.current, turn.question, typed))

    def _next(self) -> None:
        self.session.do(find_question)


def _result(question: Question, right: float, was_right: bool | None) -> str:
    """The mark beside a box. `was_right` is None for a question that was not answered."""
    look = theme.current()
    value = number(right, question.digits)
    if was_right:
        return f'<b style="color:{look.accent}">✓ Right</b>'
    return f"<b>{value}</b>" if was_right is None else f'<b style="color:{look.error}">✗</b> It is <b>{value}</b>'
