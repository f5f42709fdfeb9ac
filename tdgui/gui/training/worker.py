"""The thread that trains. It obeys commands between slices of work, and signals what has happened."""

import time
from collections import deque
from collections.abc import Callable
from threading import Event
from typing import Any, NamedTuple

from PySide6.QtCore import QThread, Signal

from tdgui.errors import CodeError, NeedsConsent
from tdgui.gui.training.locks import folder_lock
from tdgui.workspace.autosave import Autosave
from tdgui.workspace.frame import Frame, WorkspaceState
from tdgui.workspace.goal import FULL_SPEED
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.warming import Warmer
from tdgui.workspace.workspace import Workspace

Command = Callable[[Workspace], Any]
FRAME_SECONDS = 1 / 30
FULL_SPEED_FRAME_SECONDS = 0.125  # for each run on stage
LONGEST_FRAME_SECONDS = 0.3
WATCHABLE = 1000  # steps a second, up to which each signal carries one episode
LONG_JUMP_SECONDS = 0.2  # after which a jump shows its progress, and can be stopped
DRAWN_POLL_SECONDS = 0.005  # between looks at whether the window has drawn the last update
RATE_SAMPLES = 15  # updates over which the steps a second are measured


class Queued(NamedTuple):
    command: Command
    then: Callable[[Any], Any] | None  # called with its result, on the window's thread
    key: str


class JumpStopped(Exception):
    """The user does not want to wait for a jump."""


class Worker(QThread):
    episodes_finished = Signal(int, object, object)  # the run's number, the first one's index, the episodes
    updated = Signal(object)
    answered = Signal(object, object)  # a command's callback, and its result
    failed = Signal(object)
    noticed = Signal(str)
    compiling = Signal(bool)
    jumping = Signal(object)  # the share done of a long jump, or None when it is over

    def __init__(self) -> None:
        super().__init__()
        self.workspace = Workspace()
        self.workspace.on_progress = self._jumped
        self.autosave = Autosave(lambda: self._lock.isLocked() or self._lock.tryLock(1000))
        self._lock = folder_lock(self.autosave.folder)
        self.warmer: Warmer | None = None
        self.stop_jumping = Event()  # holds until every command given so far is done
        self.update_drawn = Event()  # the next update waits for this, so that updates cannot pile up
        self.update_drawn.set()
        self.commands: deque[Queued] = deque()
        self.idle = False
        self.last_progress_at = time.monotonic()
        self.is_compiling = False
        self._wake = Event()
        self._changed = False
        self._published = 0.0
        self._rate_samples = deque([(time.perf_counter(), 0)], RATE_SAMPLES)  # each is a time, and the steps by then
        self._command_began = 0.0
        self._jump_shown = False
        self._frame_faults: dict[int, str] = {}  # by run: why its last frame could not be made

    def do(self, command: Command, then: Callable[[Any], Any] | None = None, key: str = "") -> None:
        """A command is skipped if the next one has the same `key`, as when a slider is dragged."""
        self.commands.append(Queued(command, then, key))
        self._wake.set()

    def stop(self, stuck: bool) -> None:
        """A thread that is `stuck` in a user's code is not waited for."""
        self.requestInterruption()
        self._wake.set()
        if not stuck:
            self.wait()
        if self.warmer:
            self.warmer.close()
        self.autosave.close(self._lock.unlock)

    def run(self) -> None:
        while self.commands or not self.isInterruptionRequested():
            self._wake.clear()
            self.last_progress_at = time.monotonic()
            self.idle = False
            wait = 0.0
            try:
                wait = self._work()
            except Exception as error:  # the runs are whole, so they are kept
                self.workspace.pause()
                self._report(error)
            self.idle = not (self.workspace.goal or self._unpublished())
            if wait and not self.commands:
                self._wake.wait(min(wait, DRAWN_POLL_SECONDS) if self._unpublished() else wait)
        self.workspace.close()

    def _report(self, error: Exception) -> None:
        if isinstance(error, CodeError | NeedsConsent) and self.workspace.on_stage:
            self._publish()  # the window shows these with the code that they are about
        self.failed.emit(error)

    def _work(self) -> float:
        """Does one command and one slice of training. Returns the seconds until there is more to do."""
        workspace = self.workspace
        if self.commands:
            workspace.explain()
            self._do_next_command()
        if self.isInterruptionRequested():
            return 0.0
        self._changed |= workspace.look_at_files()
        for live in workspace.on_stage:
            self._compile(live)
        goal_before = workspace.goal
        due = time.perf_counter() - self._published > self._frame_seconds()
        wait = workspace.work(to_be_shown=due and self.update_drawn.is_set())
        while workspace.follow_ups:
            self.do(workspace.follow_ups.pop(0))
        self._changed |= goal_before is not workspace.goal
        is_time = due or workspace.goal is None
        if is_time and workspace.is_explained and self._unpublished() and self.update_drawn.is_set():
            self._publish()
        if workspace.errors:
            self._publish()
        if self.warmer and workspace.chosen and workspace.chosen.run.learners.compiled:
            self.warmer.follow(workspace.chosen.run)
        try:
            self.autosave.tick(workspace.runs)
        except Exception as error:  # no reason to stop training
            self.failed.emit(error)
        return wait

    def _compile(self, live: LiveRun) -> None:
        """Compiles a run's loop if it needs that, and lets the window say so meanwhile."""
        agent = live.watcher or live.run.learners
        if not agent.algorithm.trusted or agent.compiled or live.stuck:
            return
        self._publish()
        self._set_compiling(True)
        try:
            agent.compile()
        except CodeError as error:
            live.failed_at = live.run.steps  # so that it is reported once, and not compiled again
            self.workspace.errors.append(error)
        finally:
            self._set_compiling(False)
        live.stale = True

    def _set_compiling(self, busy: bool) -> None:
        self.last_progress_at = time.monotonic()  # the compiler can be slow, but it is not stuck
        self.is_compiling = busy
        self.compiling.emit(busy)

    def _frame_seconds(self) -> float:
        """Flat out, the time is better spent training. Each run on stage adds to the cost of a frame."""
        if self.workspace.speed < FULL_SPEED:
            return FRAME_SECONDS
        return min(FULL_SPEED_FRAME_SECONDS * len(self.workspace.on_stage), LONGEST_FRAME_SECONDS)

    def _do_next_command(self) -> None:
        command, then, _ = self.commands[0]
        self._command_began = time.perf_counter()
        try:
            if not self._superseded():
                self._changed = True
                result = self.workspace.obey(command)
                if then:
                    self._publish()
                    self.answered.emit(then, result)
        except JumpStopped:
            if not self._superseded():
                self.workspace.notices.append("Stopped. The run stays where it was.")
        finally:
            self.commands.popleft()
            if not self.commands:
                self.stop_jumping.clear()
            if self._jump_shown:
                self._jump_shown = False
                self.jumping.emit(None)

    def _superseded(self) -> bool:
        key = self.commands[0].key
        return bool(key) and len(self.commands) > 1 and self.commands[1].key == key

    def _jumped(self, share: float) -> None:
        self.last_progress_at = time.monotonic()  # a jump that reports its progress is not stuck
        if time.perf_counter() - self._command_began > LONG_JUMP_SECONDS:
            if self.stop_jumping.is_set() or self._superseded():
                raise JumpStopped
            self._jump_shown = True
            self.jumping.emit(share)

    def _unpublished(self) -> bool:
        if not self.workspace.on_stage:
            return False
        return self._changed or any(live.stale for live in self.workspace.runs.values())

    def _frame_of(self, live: LiveRun) -> Frame | None:
        """A fault is reported once, and the other runs are still shown."""
        try:
            frame = self.workspace.quiz.shown(live, live.frame(busy=self.workspace.goal is not None))
        except Exception as error:
            if self._frame_faults.get(live.number) != repr(error):
                self._frame_faults[live.number] = repr(error)
                self.workspace.pause()
                self.failed.emit(error)
            live.stale = False
            return None
        self._frame_faults.pop(live.number, None)
        return frame

    def _send_episodes(self, live: LiveRun) -> None:
        sent = live.episodes_sent
        first, episodes = live.new_episodes(self.workspace.quiz.hides(live))
        if self.workspace.speed <= WATCHABLE and 0 < len(episodes) <= WATCHABLE:
            for i in range(len(episodes)):
                self.episodes_finished.emit(live.number, first + i, episodes[i : i + 1])
        elif len(episodes) or first < sent:
            self.episodes_finished.emit(live.number, first, episodes)

    def _steps_per_second(self, now: float) -> float:
        taken = self.workspace.goal.steps_taken if self.workspace.goal else 0
        _, last_taken = self._rate_samples[-1]
        if not taken or taken < last_taken:  # a new goal
            self._rate_samples.clear()
        self._rate_samples.append((now, taken))
        first_time, first_taken = self._rate_samples[0]
        return (taken - first_taken) / max(now - first_time, 1e-9)

    def _publish(self) -> None:
        workspace = self.workspace
        now = time.perf_counter()
        if not workspace.on_stage:
            return
        workspace.retitle()
        stale = [live for live in workspace.runs.values() if live.stale]
        for live in stale:
            self._send_episodes(live)
        frames = [frame for frame in map(self._frame_of, stale) if frame]
        rate = self._steps_per_second(now)
        on_stage = [live.number for live in workspace.on_stage]
        activity = workspace.goal.activity if workspace.goal else ""
        self._published = now
        self._changed = False
        self.update_drawn.clear()
        workspace.files.follow(live.run for live in workspace.runs.values())
        files = {path: watched.source for path, watched in workspace.files.watched.items()}
        current = workspace.current.number
        self.updated.emit(
            WorkspaceState(frames, list(workspace.runs), on_stage, current, activity, rate, files, workspace.speed)
        )
        while workspace.errors:
            self.failed.emit(workspace.errors.pop(0))
        while workspace.notices:
            self.noticed.emit(workspace.notices.pop(0))
