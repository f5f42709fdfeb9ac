"""What the window has to tell the user: a hint, errors, reports, and questions that can wait."""

import logging
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from tdgui.charts.study_notes import counted
from tdgui.checker import LogReport, TableReport
from tdgui.errors import CodeError, EnvError, InputError, notices
from tdgui.gui.study.keeping import abandoned_studies, count_and_size, discard_results
from tdgui.gui.training.locks import abandoned
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import Banner
from tdgui.workspace.autosave import UNFINISHED_TABLE

Answer = QMessageBox.StandardButton
HINT = (
    "Press Play to watch the agent learn, or Step to read one update. Click a state to inspect it, "
    "or a curve to go back in time. The Lessons menu has guided experiments."
)
USE_PRESET = "Use the preset"
UNANSWERED = (
    "A run has not answered for a long time. Its code may be waiting, as sleep() and input() do. "
    "You can close the window: the other runs are kept, and the next launch offers them back."
)


class Messages(Banner):
    about_code = False  # the message is an error in a user's algorithm

    def say(self, *arguments: Any, **options: Any) -> None:
        super().say(*arguments, **options)
        self.about_code = False

    def unanswered(self, still: bool) -> None:
        if still:
            self.say(UNANSWERED, fault=True)
        elif self.text.text() == UNANSWERED:
            self.hide()

    def hint(self) -> None:
        self.say(HINT, lasting=True)

    def drop_hint(self) -> None:
        if self.text.text() == HINT:
            self.hide()

    @property
    def is_free(self) -> bool:
        """Whether the banner holds no question that still waits for an answer."""
        return self.isHidden() or not self.buttons.keys() - {USE_PRESET}

    def offer_preset(self, summary: str, use: Callable[[], Any]) -> None:
        self.say(f"The settings are still those of the last task. This one has a preset: {summary}.", {USE_PRESET: use})

    def drop_offer(self) -> None:
        if USE_PRESET in self.buttons:
            self.hide()

    def error(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self.say(str(error), fault=True)
            self.about_code = isinstance(error, CodeError)
            return
        traceback.print_exception(error.__cause__ or error)
        text = str(error) if isinstance(error, EnvError) else f"Something went wrong: {type(error).__name__}: {error}"
        self.say(f"{text.rstrip('.')}. The run is paused and kept.", fault=True)

    def report(self, report: TableReport | LogReport) -> None:
        if isinstance(report, LogReport):
            self.say(str(report))
            return
        summary = ". ".join(line.rstrip(".") for line in str(report).splitlines()[:3])
        flagged = " They are flagged on the map." if report.wrong_states else f" {report.optimum.shortfall}".rstrip()
        self.say(f"{summary}.{flagged} Watch it, or Play to train it further.")

    def ask_consent(self, question: str, agree: Callable[[], Any], read: Callable[[], Any] | None) -> None:
        choices: dict[str, Callable[[], Any]] = {"I trust it: run the code": partial(self._answered, agree)}
        self.say(question, choices | ({"Read it": read} if read else {}), fault=True)

    def offer_recovery(self, restore: Callable[[list[Path]], Any], or_say_so: bool = False) -> None:
        runs = abandoned()
        studies = abandoned_studies()

        def discard() -> None:
            for path in runs:
                path.unlink(missing_ok=True)
            for path in set(studies) & set(abandoned_studies()):  # one may have been opened since
                discard_results(path)

        if runs or studies:
            choices: dict[str, Callable[[], Any]] = {"Restore": partial(restore, runs + studies), "Discard": discard}
            tables = sum(path.name == UNFINISHED_TABLE for path in runs)
            counts = {"unsaved run": len(runs) - tables, "unfinished table": tables}
            kept = [counted(count, kind) for kind, count in counts.items() if count]
            if studies:
                kept.append(count_and_size(studies))
            text = f"tdgui kept {' and '.join(kept)} from an earlier window."
            self.say(text, {name: partial(self._answered, action) for name, action in choices.items()}, lasting=True)
        elif or_say_so:
            self.say("There is nothing to recover.")

    def _answered(self, action: Callable[[], Any]) -> None:
        self.hide()
        action()


def ask(question: str, answers: Answer) -> int:
    """Asks in a modal box. This is only for the few questions that cannot wait in the banner."""
    box = QMessageBox(QMessageBox.Icon.Warning, "tdgui", question, answers)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box.exec()


def may_lose_work(error: Exception) -> bool:
    return ask(f"{error}\n\nClose anyway, and lose the unsaved runs?", Answer.Discard | Answer.Cancel) == Answer.Discard


class Notices(logging.Handler):
    """Passes on what the engine logs, such as an old task id."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        notices.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.session.noticed.emit(record.getMessage())

    def close(self) -> None:
        notices.removeHandler(self)
        super().close()
