"""One state's backup, term by term, and where planning stands."""

from html import escape

from PySide6.QtWidgets import QFrame

from tdgui.charts.study_notes import counted
from tdgui.exact.planning import POLICY_ITERATION, VALUE_ITERATION
from tdgui.gui.inspector.column import INSPECTOR_LEAST_WIDTH
from tdgui.gui.inspector.sums import muted, sum_text
from tdgui.gui.plan.driver import Driver
from tdgui.gui.widgets import button, column, framed, label, row, scrolled, show_text
from tdgui.run.backups import Backup
from tdgui.run.formulas import number
from tdgui.workspace.plan import PlanFrame

WAITING = (
    "Press Backup to update one state and read every term here, or Sweep to update them all. "
    "Click a state to see its backup, and click it again to make that backup."
)


class BackupPage(QFrame):
    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self.setObjectName("card")
        self.driver = driver
        self.progress = label(wrap=True)
        self.waiting = label(WAITING, "muted", wrap=True)
        self.title = label(style="title", wrap=True)
        self.make = button(
            "Back up this state",
            "Update this state now, without waiting for the sweep to reach it.",
            self.back_up_selected,
        )
        self.value = label(wrap=True, rich=True)
        self.actions_text = label(wrap=True, rich=True)
        self.reads = label(style="muted", wrap=True)
        result = framed(column(self.value, margin=8), "inset")
        self.body = framed(column(self.title, row(self.make, None), result, self.reads, self.actions_text))
        self.advice = label(style="advice", wrap=True)
        page = scrolled(column(label("BACKUP", "heading"), self.progress, self.waiting, self.body, None, margin=8))
        self.setLayout(column(page, self.advice, margin=4, grow=page))
        self.setMinimumWidth(INSPECTOR_LEAST_WIDTH)
        driver.changed.connect(self.refresh)

    def back_up_selected(self) -> None:
        frame = self.driver.frame
        if frame and (state := self.driver.selected) is not None and frame.planner.states[state]:
            self.driver.do(lambda plan: plan.backup(state))

    def refresh(self) -> None:
        frame = self.driver.frame
        backup = frame.backup if frame else None
        notes = [self.driver.fault, *(frame.notes if frame else [])]
        show_text(self.advice, "\n".join(filter(None, notes)))
        self.progress.setText(_progress_text(frame) if frame else "")
        self.waiting.setVisible(frame is not None and backup is None)
        self.body.setVisible(backup is not None)
        if frame and backup:
            self._explain(frame, backup)

    def _explain(self, frame: PlanFrame, backup: Backup) -> None:
        planner = frame.planner
        name = planner.world.buckets.name(backup.state)
        self.title.setText(f"Just backed up: {name}" if backup.made else f"If backed up now: {name}")
        self.make.setVisible(self.driver.selected is not None)
        rule = "← max q(a)" if planner.method == VALUE_ITERATION else "← Σ π(a|s) × q(a)"
        before = f"It {'was' if backup.made else 'is now'} {backup.before}."
        self.value.setText(sum_text(backup.value._replace(name="V(s)", picked=True), rule) + muted(before))
        source = "its latest value" if planner.in_place else "its value before this sweep"
        self.reads.setText(f"q(a) = Σ p × (r + γ × V(s′)), where V(s′) is {source}. A terminal s′ adds nothing to r.")
        others = "; ".join(f"{name}: {value}" for name, value in backup.others)
        more = f"<div>{muted('The other actions:')} {escape(others)}</div>" if others else ""
        self.actions_text.setText("".join(sum_text(a._replace(name=f"q({a.name})")) for a in backup.actions) + more)


def _progress_text(frame: PlanFrame) -> str:
    """What has just happened, and what comes next."""
    planner = frame.planner
    moment = frame.moment
    if moment.stable:
        improvements = counted(moment.improvements, "improvement")
        return f"The policy is stable: no action can be improved. It took {improvements}."
    if moment.switched is not None:
        changed = counted(int(moment.switched.sum()), "state")
        return f"The policy was improved in {changed}. Next, its values are evaluated."
    if not moment.moves:
        return "Every value starts at 0."
    if not moment.between_sweeps:
        done = len(planner.order) - len(moment.waiting)
        return f"Sweep {moment.sweeps + 1:,} has backed up {done:,} of {counted(len(planner.order), 'state')}."
    swept = f"Sweep {moment.sweeps:,} is done. Its largest change, Δ, was {number(moment.change, 3)}."
    if not moment.settled:
        return swept
    if planner.method == POLICY_ITERATION:
        return f"{swept} The values have settled. Next, the policy is improved."
    return f"{swept} The values have settled."
