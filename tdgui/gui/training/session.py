"""The window's side of training: the latest frame of every run, and the way to ask for things."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from tdgui.charts.episodes import Episodes
from tdgui.charts.progress import Progress
from tdgui.compiled.jit import Array
from tdgui.functions import guards
from tdgui.gui.training.answers import MOST_KEPT, Answers
from tdgui.gui.training.colours import RunColours
from tdgui.gui.training.worker import Command, Worker
from tdgui.gui.widgets import finish_typing
from tdgui.workspace.frame import Frame, WorkspaceState
from tdgui.workspace.workspace import Workspace

FOLLOWABLE = 60  # steps a second, up to which the eye can follow the agent
GRACE_SECONDS = 1  # on closing, before users' loops are told to give up
PATIENCE_SECONDS = 3  # after that, before code that does not return is left behind
SILENT_SECONDS = 30  # without an answer from the worker, after which the user is told
T = TypeVar("T")


class Session(QObject):
    changed = Signal()  # there are new frames, or the user looks at something else
    failed = Signal(object)
    noticed = Signal(str)
    unanswered = Signal(bool)  # the worker has been in one call for a long time, or has come out of it
    _job_done = Signal(object, object)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self.frames: dict[int, Frame] = {}
        self.episodes: defaultdict[int, Episodes] = defaultdict(Episodes)
        self.colours = RunColours()
        self.hidden: set[int] = set()  # runs whose curves are not overlaid
        self.latest = WorkspaceState([], [], [], 0, "", 0.0)
        self._selected: int | None = None  # the state that the user clicked
        self.selected_observation: Array | None = None  # the point within it, on a map of features
        self.smoothing: int | None = None  # episodes in each plotted mean; None is automatic
        self.change_alone = False  # side by side, changes go to the current run only
        self.jobs = 0
        self.closed = False
        self.stuck = False  # a thread was left behind in a user's code, so Python cannot exit in the usual way
        self._helpers = ThreadPoolExecutor(3 + MOST_KEPT, "tdgui-job")  # slow answers leave three free
        self.answers = Answers(self)
        self._futures: dict[Future[Any], bool] = {}  # the jobs under way, and whether each runs a user's code
        self._job_done.connect(self._deliver)
        self._drawn = QTimer(self, singleShot=True, interval=2)  # fires once the widgets have painted
        self.worker = Worker()
        self._drawn.timeout.connect(self.worker.update_drawn.set)
        self.worker.episodes_finished.connect(self._take_episodes)
        self.worker.updated.connect(self._take_update)
        self.worker.answered.connect(self._answer)
        self.worker.failed.connect(self.failed)
        self.worker.noticed.connect(self.noticed)
        self._failures = 0
        self.failed.connect(self._count_failure)
        self._is_silent = False
        self._watchdog = QTimer(self, interval=1000)
        self._watchdog.timeout.connect(self._look_at_worker)
        self._watchdog.start()

    @property
    def frame(self) -> Frame | None:
        """The current run's latest frame."""
        return self.frames.get(self.latest.current)

    @property
    def selected(self) -> int | None:
        """The state that the user clicked, if this task has it. A click can land on the last task's picture."""
        known = self._selected is not None and self.frame and self._selected < len(self.frame.table)
        return self._selected if known else None

    @property
    def moving(self) -> bool:
        return bool(self.latest.activity)

    @property
    def is_too_fast(self) -> bool:
        """Whether the agent is moving too fast for the eye to follow."""
        return self.moving and self.latest.steps_per_second > FOLLOWABLE

    def do(self, command: Command, then: Callable[[Any], Any] | None = None, key: str = "") -> None:
        """Runs `command(workspace)` on the worker's thread, and `then(result)` back on this one."""
        self.worker.do(command, then, key)

    def after_commands(self, then: Callable[[], Any]) -> None:
        """Calls `then` once the worker has done every command given so far."""
        self.do(lambda workspace: None, lambda _: then())

    def apply(self, overrides: dict[str, Any], key: str = "") -> None:
        """Changes the settings of the runs on stage."""
        alone = self.change_alone
        self.do(lambda workspace: workspace.apply(overrides, alone), key=key)

    def after_typing(self, command: Callable[..., Any], *arguments: Any) -> None:
        """Enters any setting that is still being typed, and then calls the command, unless the setting is refused."""
        failures = self._failures

        def call_unless_refused() -> None:
            if self._failures == failures:
                command(*arguments)

        if finish_typing(self._window):
            self.after_commands(call_unless_refused)
        else:
            command(*arguments)

    def _count_failure(self) -> None:
        self._failures += 1

    def stop_jump(self) -> None:
        self.worker.stop_jumping.set()
        self.do(lambda workspace: None)  # the worker clears that flag when it finishes its last command

    def in_background(
        self, job: Callable[[], Any], then: Callable[[Any], Any] | None = None, may_hang: bool = False
    ) -> None:
        """For slow work that needs no run, so that training goes on. Closing waits for it, unless it `may_hang`."""
        if not self.closed:
            self.jobs += 1
            future = self._helpers.submit(job)
            self._futures[future] = may_hang
            future.add_done_callback(lambda _: self._job_done.emit(then, future))

    def select(self, state: int | None, observation: Array | None = None) -> None:
        self._selected = state
        self.selected_observation = observation
        self.changed.emit()

    def progress(self, number: int) -> Progress:
        frame = self.frames[number]
        return Progress(
            name=frame.name,
            colour=self.colours[number],
            settings=frame.settings,
            world=frame.world,
            table=frame.table,
            episodes=self.episodes[number],
            tests=frame.tests,
            errors=frame.errors,
            weighted_errors=frame.weighted_errors,
            samples=frame.samples,
            rewards=frame.rewards,
            steps=frame.steps,
            truth=frame.truth,
            unsolved=frame.unsolved,
            truth_changed=frame.truth_changed,
        )

    def hide_other_runs(self) -> None:
        """Takes the runs that are not on stage off the plots."""
        self.hidden |= self.frames.keys() - self.latest.on_stage

    def overlaid(self) -> list[int]:
        """The other runs whose curves are ticked: those side by side, or else those of the same task."""
        if (frame := self.frame) is None:
            return []
        kept = [n for n, other in self.frames.items() if other.recorded_steps and other.task == frame.task]
        among = self.latest.on_stage if len(self.latest.on_stage) > 1 else kept
        return [n for n in among if n not in self.hidden and n != frame.number]

    def save_and_pause(self) -> Exception | None:
        """Waits until every unsaved run is on disk. Returns what went wrong, if anything did."""
        outcome: Future[Exception | None] = Future()

        def save(workspace: Workspace) -> None:
            try:
                workspace.pause()
                self.worker.autosave.tick(workspace.runs, at_once=True)
                outcome.set_result(None)
            except Exception as error:
                outcome.set_result(error)

        self.stop_jump()
        self.do(save)
        self.stuck = not _finish([outcome])
        if not self.stuck:
            return outcome.result()
        try:
            self.worker.autosave.rescue(self.worker.workspace.runs)
        except Exception as error:
            return error
        return None

    def close(self) -> None:
        self.closed = True
        self._watchdog.stop()
        self.answers.close()
        self.worker.stop(self.stuck)
        self.stuck = self.stuck or not _finish([future for future, may_hang in self._futures.items() if may_hang])
        wait([future for future, may_hang in self._futures.items() if not may_hang])
        self._helpers.shutdown(wait=not self.stuck)

    def _look_at_worker(self) -> None:
        is_silent = not self.worker.is_compiling and time.monotonic() - self.worker.last_progress_at > SILENT_SECONDS
        if is_silent != self._is_silent:
            self._is_silent = is_silent
            self.unanswered.emit(is_silent)

    def _take_episodes(self, number: int, first: int, episodes: Array) -> None:
        if first == 0:
            self.episodes[number] = Episodes()
        self.episodes[number].extend(episodes)

    def _take_update(self, update: WorkspaceState) -> None:
        if self.closed:
            return
        before = self.frame
        self.frames |= {frame.number: frame for frame in update.frames}
        for gone in self.frames.keys() - update.numbers:
            for table in (self.frames, self.episodes):
                table.pop(gone, None)
        self.colours.follow(update, self.frames, self.hidden)
        self.latest = update
        self.change_alone &= len(update.on_stage) > 1
        if before and self.frame and before.world.buckets.counts != self.frame.world.buckets.counts:
            self._selected = None
        self._drawn.start()
        self.changed.emit()

    def _answer(self, then: Callable[[Any], Any], result: Any) -> None:
        if not self.closed:
            then(result)

    def _deliver(self, then: Callable[[Any], Any] | None, future: Future[Any]) -> None:
        self.jobs -= 1
        del self._futures[future]
        if error := future.exception():
            self.failed.emit(error)
        elif then:
            self._answer(then, future.result())


def _finish(futures: list[Future[Any]]) -> bool:
    """Waits a little for these jobs, and then tells users' loops to give up. Returns whether they all ended."""
    if not wait(futures, GRACE_SECONDS).not_done:
        return True
    guards.closing.set()
    try:
        return not wait(futures, PATIENCE_SECONDS).not_done
    finally:
        guards.closing.clear()


def result_or_error(job: Callable[..., T], *arguments: Any) -> T | Exception:
    """For a background job whose caller has to go on, or to show the error itself, if the job fails."""
    try:
        return job(*arguments)
    except Exception as error:
        return error
