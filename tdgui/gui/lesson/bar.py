"""The strip that holds a lesson's step, with Back and Next."""

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from tdgui.gui.lesson.markdown import MarkdownView, as_html
from tdgui.gui.widgets import button, column, label, row
from tdgui.studies.lesson import LessonStep

TEST_IT = "Test it on many seeds"
DRAW_IT = "Draw the figure"  # the same button, where the study ends in a figure of the lesson's own
MOST_OF_THE_WINDOW = 0.25  # of its height. A longer text scrolls.


class LessonBar(QFrame):
    turned = Signal(int)  # by so many steps
    test_wanted = Signal()
    closed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.title = label(style="title")
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.count = label(style="muted")
        self.text = MarkdownView()
        self.text.setAccessibleName("The lesson's text")
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        test_tip = "Run the lesson's study on many seeds, and show what it finds."
        self.buttons = {
            "Back": button("← Back", "The lesson's last step, at its moment (Page Up).", lambda: self.turned.emit(-1)),
            "Next": button("Next →", "The lesson's next step (Page Down).", lambda: self.turned.emit(1), "primary"),
            TEST_IT: button(TEST_IT, test_tip, self.test_wanted.emit),
            "Close": button("×", "Close the lesson. Its runs stay.", self.closed.emit, "quiet"),
        }
        self.buttons["Back"].setShortcut(QKeySequence(Qt.Key.Key_PageUp))  # which a presenter's clicker sends
        self.buttons["Next"].setShortcut(QKeySequence(Qt.Key.Key_PageDown))
        back, forward, test, close = self.buttons.values()
        heading = row(self.title, test, back, self.count, forward, close, spacing=8, grow=self.title)
        layout = column(heading, self.text, spacing=2)
        layout.setContentsMargins(10, 4, 6, 2)
        self.setLayout(layout)
        self._name = ""
        self._steps: list[LessonStep] = []
        self._texts: list[str] = []
        self._fitter = QTimer(self, singleShot=True)  # once the layout has given the text its width
        self._fitter.timeout.connect(self._fit)
        self.hide()

    def put(self, name: str, steps: list[LessonStep], has_figure: bool = False) -> None:
        self._name = name
        self._steps = steps
        texts = [step.text for step in steps]
        if has_figure and DRAW_IT not in texts[-1]:
            texts[-1] = f"{texts[-1].rstrip()} Press **{DRAW_IT}** to see this."
        self._texts = [as_html(text) for text in texts]
        self.buttons[TEST_IT].setText(DRAW_IT if has_figure else TEST_IT)
        self.buttons[TEST_IT].setAccessibleName(self.buttons[TEST_IT].text())
        for part in (self.buttons["Back"], self.count, self.buttons["Next"]):
            part.setVisible(len(steps) > 1)
        self.show()
        self._fitter.start()

    def show_step(self, place: int) -> None:
        self.title.setText(": ".join(filter(None, [self._name, self._steps[place].title])))
        self.count.setText(f"{place + 1} of {len(self._steps)}")
        self.text.setHtml(self._texts[place])
        for name, leads_on in (("Back", place > 0), ("Next", place + 1 < len(self._steps))):
            if self.window().focusWidget() is self.buttons[name] and not leads_on:
                self.text.setFocus()  # Qt would pass the focus to the next button, for Space to press
            self.buttons[name].setEnabled(leads_on)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fitter.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._fitter.start()

    def _fit(self) -> None:
        """Makes the text as tall as the longest step's, so that the pictures do not jump from one step to the next."""
        tallest = max(map(self.text.height_for, self._texts), default=0)
        self.text.setFixedHeight(min(tallest + 1, round(MOST_OF_THE_WINDOW * self.window().height())))
