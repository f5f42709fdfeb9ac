"""The thread that trains. It obeys commands between slices of work, and signals what has happened."""

import time
from collections import deque
from collections.abc import Callable
from threading import Event
from typing import Any

from PySide6.QtCore import QThread, Signal

from tdgui.gui.training.autosave import Autosave
from tdgui.gui.training.desk import Desk
from tdgui.gui.training.frame import Update
from tdgui.gui.training.goal import FLAT_OUT

Command = Callable[[Desk], Any]
FRAME_SECONDS = 1 / 30
WATCHABLE = 1000  # steps a second, up to which each signal carries one episode


class Worker(QThread):
    episodes_finished = Signal(int, object, object)  # the run's number, the first one's index, copies of them
    updated = Signal(object)
    answered = Signal(object, object)  # a command's callback, and its result
    failed = Signal(object)
    noticed = Signal(str)
    compiling = Signal(bool)

    def __init__(self) -> None:
        super().__init__()
        self.desk, self.autosave = Desk(), Autosave()
        self.seen = Event()  # the window has drawn the last update, so they cannot pile up
        self.seen.set()
        self.commands: deque[tuple[Command, Any, str]] = deque()
        self.idle = False
        self._wake, self._changed = Event(), False
        self._published, self._rate = 0.0, deque([(time.perf_counter(), 0)], 15)

    def do(self, command: Command, then: Any = None, key: str = "") -> None:
        """A command is skipped if the next one has the same `key`, as when a slider is dragged."""
        self.commands.append((command, then, key))
        self._wake.set()

    def stop(self) -> None:
        self.requestInterruption()
        self._wake.set()
        self.wait()

    def run(self) -> None:
        while self.commands or not self.isInterruptionRequested():
            self._wake.clear()
            self.idle, wait = False, 0.0
            try:
                wait = self._turn()
            except Exception as error:  # the runs are whole, so they are kept
                self.desk.pause()
                self.failed.emit(error)
            self.idle = not (self.desk.goal or self._unpublished())
            if wait and not self.commands:
                self._wake.wait(min(wait, 0.005) if self._unpublished() else wait)
        self.desk.close()

    def _turn(self) -> float:
        desk = self.desk
        if self.commands:
            self._obey()
        if self.isInterruptionRequested():
            return 0.0
        for trainee in desk.group:
            if not (agent := trainee.watcher or trainee.run.learners).compiled:
                self._publish()
                self.compiling.emit(True)
                try:
                    agent.compile()
                finally:
                    self.compiling.emit(False)
                trainee.stale = True
        for trainee in desk.group:
            trainee.solve(desk.helpers)
        playing, wait = desk.goal, desk.work()
        self._changed |= playing is not desk.goal
        gap = FRAME_SECONDS * (2 if desk.speed == FLAT_OUT else 1)  # flat out, the time is better spent training
        due = desk.goal is None or time.perf_counter() - self._published > gap
        if due and self._unpublished() and self.seen.is_set():
            self._publish()
        try:
            self.autosave.tick(desk.trainees)
        except Exception as error:  # no reason to stop training
            self.failed.emit(error)
        return wait

    def _obey(self) -> None:
        command, then, key = self.commands[0]
        try:
            if not (key and len(self.commands) > 1 and self.commands[1][2] == key):
                self._changed = True
                result = command(self.desk)
                if then:
                    self._publish()
                    self.answered.emit(then, result)
        finally:
            self.commands.popleft()

    def _unpublished(self) -> bool:
        return bool(self.desk.group) and (self._changed or any(t.stale for t in self.desk.trainees.values()))

    def _publish(self) -> None:
        desk, now = self.desk, time.perf_counter()
        if not desk.group:
            return
        stale = [trainee for trainee in desk.trainees.values() if trainee.stale]
        for trainee in stale:
            sent, (first, episodes) = trainee.episodes_sent, trainee.new_episodes()
            if desk.speed <= WATCHABLE and 0 < len(episodes) <= WATCHABLE:
                for i in range(len(episodes)):
                    self.episodes_finished.emit(trainee.number, first + i, episodes[i : i + 1])
            elif len(episodes) or first < sent:
                self.episodes_finished.emit(trainee.number, first, episodes)
        frames = [trainee.frame(busy=desk.goal is not None) for trainee in stale]
        taken = desk.goal.steps_taken if desk.goal else 0
        if not taken or taken < self._rate[-1][1]:  # a new goal
            self._rate.clear()
        self._rate.append((now, taken))
        rate = (taken - self._rate[0][1]) / max(now - self._rate[0][0], 1e-9)
        group, activity = [trainee.number for trainee in desk.group], desk.goal.activity if desk.goal else ""
        self._published, self._changed = now, False
        self.seen.clear()
        self.updated.emit(Update(frames, list(desk.trainees), group, desk.current.number, activity, rate))
        while desk.notices:
            self.noticed.emit(desk.notices.pop(0))
