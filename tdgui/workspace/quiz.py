"""The quiz. Until a run's last update has been answered, the window is shown the run as it was before it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from tdgui.learning.loop.state import NEVER
from tdgui.learning.memory import parts_of
from tdgui.quiz.marking import mark
from tdgui.quiz.question import Question, is_worth_asking, question_for
from tdgui.workspace.frame import Frame, QuizTurn
from tdgui.workspace.goal import Goal, Limits
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.readings import table_of, tables_in

if TYPE_CHECKING:
    from tdgui.workspace.workspace import Workspace

LONGEST_SEARCH = 10_000  # steps. A run that has settled may never change a value again.


class Quiz:
    def __init__(self) -> None:
        self.is_on = False
        self._turns: WeakKeyDictionary[LiveRun, QuizTurn] = WeakKeyDictionary()

    def turn(self, live: LiveRun) -> QuizTurn | None:
        """The turn for the run's last step, if the quiz is on and the step can be asked."""
        step = live.run.last_step
        if not self.is_on or step is None:
            return None
        if live not in self._turns or self._turns[live].question.step is not step:
            question = question_for(step, live.run.world)
            if question is None:
                return None
            self._turns[live] = QuizTurn(question)
        return self._turns[live]

    def hides(self, live: LiveRun) -> bool:
        turn = self.turn(live)
        return turn is not None and turn.is_open

    def shown(self, live: LiveRun, frame: Frame) -> Frame:
        turn = self.turn(live)
        if turn is None:
            return frame
        if turn.is_open:
            frame = _frame_before_update(live, frame, turn.question)
        return replace(frame, turn=turn)

    def close(self, live: LiveRun, question: Question, typed: tuple[str, str] | None) -> None:
        """Takes the typed target and new value, or None to give up. An answer to an earlier question is ignored."""
        turn = self.turn(live)
        if turn and turn.is_open and turn.question is question:
            marking = mark(question, live.run.settings, *typed) if typed else None
            self._turns[live] = QuizTurn(question, is_open=False, typed=typed or ("", ""), marking=marking)
            live.stale = True


def _frame_before_update(live: LiveRun, frame: Frame, question: Question) -> Frame:
    """The agent has moved, but nothing has been learned from it yet."""
    assert question.step.paused
    arrays = question.step.paused.arrays
    memory = {name: part[0] for name, part in parts_of(arrays, live.run.learners.shapes)}
    return replace(
        frame,
        step=None,
        expected=None,
        weights=arrays.q[0],
        table=table_of(live.run, arrays.q[0]),
        own_tables=tables_in(memory),
        own_numbers={name: float(memory[name]) for name in frame.own_numbers},
        errors={episode: error for episode, error in frame.errors.items() if episode != frame.episodes},
        weighted_errors={episode: x for episode, x in frame.weighted_errors.items() if episode != frame.episodes},
        samples={step: sample for step, sample in frame.samples.items() if step != frame.steps},
    )


def switch_quiz(workspace: "Workspace", on: bool) -> None:
    workspace.quiz.is_on = on
    for live in workspace.runs.values():
        live.stale = True


def find_question(workspace: "Workspace") -> None:
    """Steps on to the current run's next update that changes something."""
    workspace.step()
    asked = workspace.current
    if not (asked.stuck or is_worth_asking(asked.run.last_step)):
        limits: Limits = {live: (live.run.steps + LONGEST_SEARCH, NEVER) for live in workspace.on_stage}
        workspace.goal = _Search("seeking", limits, asked=asked)


@dataclass
class _Search(Goal):
    """The search for a question. A step has to be explained to be judged, so steps are taken one at a time."""

    asked: LiveRun | None = None

    def work(self, speed: float, to_be_shown: bool = True) -> float:
        assert self.asked
        self._advance(1)
        if is_worth_asking(self.asked.run.last_step) or self.asked not in self.limits:
            self.limits.clear()
        return 0.0
