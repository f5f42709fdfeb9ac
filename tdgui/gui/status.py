"""The status bar: where the run stands, what the window is busy with, and passing notices."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QProgressBar, QStatusBar

from tdgui.charts.progress import explores_by_settings
from tdgui.charts.shapes import short
from tdgui.charts.study_notes import counted
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import button, label
from tdgui.run.formulas import number

FULL = 1000  # the progress bar's steps
NOTICE_MILLISECONDS = 10_000


def count_text(value: float) -> str:
    return short(value) if value >= 1e4 else f"{value:,.0f}"


def _rate_text(symbol: str, value: float | None) -> str:
    return f"{symbol} by visits" if value is None else f"{symbol} {number(value, 3)}"


class Status(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self.session = session
        self.facts = label()
        self.progress = QProgressBar(textVisible=False, maximum=FULL)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(140)
        self.stop = button("Stop", "Stop replaying, and leave the run where it was (Esc).", session.stop_jump, "quiet")
        self.stop.setShortcut(QKeySequence("Esc"))
        for part in (self.facts, self.progress, self.stop):
            self.addPermanentWidget(part)
        self.stop.hide()
        self.setContentsMargins(4, 0, 8, 0)
        session.changed.connect(self.refresh)
        session.noticed.connect(self.say)
        session.worker.compiling.connect(self._compiling)
        session.worker.jumping.connect(self._jumping)

    def show_run_facts(self, shown: bool) -> None:
        for part in (self.facts, self.progress):
            part.setVisible(shown)

    def say(self, text: str) -> None:
        self.showMessage(text, NOTICE_MILLISECONDS)

    def refresh(self) -> None:
        if (frame := self.session.frame) is None or self.stop.isVisibleTo(self):
            return
        settings = frame.settings
        if settings.steps is None:
            done = frame.episodes
            budget = settings.episode_budget
            facts = [f"episode {done:,} / {budget:,}", counted(frame.steps, "step")]
        else:
            done = frame.steps
            budget = settings.steps
            facts = [f"episode {frame.episodes:,}", f"step {done:,} / {budget:,}"]
        if explores_by_settings(settings):
            facts.append(_rate_text({"softmax": "τ", "ucb": "c"}.get(settings.exploration, "ε"), frame.exploration))
        facts.append(_rate_text("α", frame.alpha))
        latest = self.session.latest
        training = latest.activity in ("playing", "seeking")
        at_rest = "finished" if budget and done == budget else "paused"
        facts.append(f"{count_text(latest.steps_per_second)} steps/s" if training else latest.activity or at_rest)
        self.facts.setText("     ".join(facts) + "  ")
        self.progress.setValue(min(FULL * done // (budget or 1), FULL))

    def _compiling(self, busy: bool) -> None:
        self.showMessage("Compiling the learning loop. This takes a few seconds, the first time only…" if busy else "")

    def _jumping(self, share: float | None) -> None:
        self.stop.setVisible(share is not None)
        if share is None:
            self.refresh()
        else:
            self.facts.setText(f"Replaying the run to get there: {share:.0%}  ")
            self.progress.setValue(round(FULL * share))
