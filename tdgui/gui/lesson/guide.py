"""Takes the window through a lesson's steps."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from tdgui.errors import InputError, bad_setting, suggest, within
from tdgui.gui.toolbar import RUN, STUDY
from tdgui.studies.lesson import LessonStep
from tdgui.workspace.frame import Frame
from tdgui.workspace.goal import FULL_SPEED
from tdgui.workspace.lesson import OpenLesson

if TYPE_CHECKING:
    from tdgui.gui.window import Window


class Guide(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window = window
        self.bar = window.lesson
        self.walk: OpenLesson | None = None
        self.place = 0
        self.bar.turned.connect(self._turn)
        self.bar.test_wanted.connect(self._test)
        self.bar.closed.connect(self.close)

    def begin(self, walk: OpenLesson) -> None:
        self.walk = walk
        self.place = 0
        self.bar.put(walk.study.options.title, walk.steps, has_figure=bool(walk.study.options.panels))
        self._turn(0)

    def close(self) -> None:
        """What the lesson has set is left to the window again."""
        steps = self.walk.steps if self.walk else []
        keys = {key for step in steps for key in step.model_fields_set}
        if "speed" in keys:
            self.window.transport.set_speed(None)
        if "plot" in keys:
            self.window.panes.unfold("plots", None)
            self.window.plots.show_at_most(None)
        if "inspector" in keys:
            self.window.panes.unfold("inspector", None)
        self.walk = None
        self.bar.hide()

    def _turn(self, by: int) -> None:
        walk = self.walk
        assert walk
        self.place += by
        self.bar.show_step(self.place)
        self.window.tabs.setCurrentIndex(RUN)
        move = walk.back_to if by < 0 else walk.forward_to
        step = walk.shown_at(self.place)
        if by >= 0:  # going forward, a step with no moment of its own leaves the runs alone
            step = step.model_copy(update={"at": walk.steps[self.place].at})
        self.window.session.do(partial(move, place=self.place), partial(self._show, walk, self.place, step))

    def _show(self, walk: OpenLesson, place: int, step: LessonStep, _: None) -> None:
        """The step's runs are on stage, and at its moment or on their way there."""
        window = self.window
        session = window.session
        frame = session.frame
        if walk is not self.walk or frame is None:
            return
        if step.at is not None:
            session.hide_other_runs()  # the reader's own would muddle the lesson's plots
            session.hidden -= set(session.latest.on_stage)
        window.study.follow_from_here()
        if step.speed is not None:
            window.transport.set_speed(FULL_SPEED if step.speed == "full speed" else step.speed)
        try:
            with within(f"The lesson's step {place + 1}"):
                action = _action_in(step, frame)
                self._show_inspector(step, frame, action)
                self._show_plots(step, action)
                self._show_view(step)
        except InputError as error:
            session.failed.emit(error)

    def _show_view(self, step: LessonStep) -> None:
        stage = self.window.stage
        stage.show_view(step.view, step.show)
        layers = stage.bar.layer.options
        if step.view is not None and step.view not in layers:
            raise bad_setting("view", step.view, f"this task has no such view. {suggest(step.view, layers)}")

    def _show_inspector(self, step: LessonStep, frame: Frame, action: int | None) -> None:
        window = self.window
        inspector = window.inspector
        if step.state is not None and step.state >= len(frame.table):
            raise bad_setting("state", step.state, f"this task's states go up to {len(frame.table) - 1:,}.")
        window.session.select(step.state)
        pages: dict[str | None, QWidget] = {"state": inspector.state_page, "buckets": inspector.buckets_page}
        place = inspector.tabs.indexOf(pages[step.inspector]) if step.inspector in pages else 0
        if not inspector.tabs.isTabVisible(place):
            raise bad_setting("inspector", step.inspector, "this task has no such tab.")
        inspector.tabs.setCurrentIndex(place)
        window.panes.start_afresh()
        names_a_tab = step.inspector not in (None, "none")
        if inspector.is_update_page_replaced or names_a_tab:  # the quiz stays open from step to step
            window.panes.inspect()
        elif step.inspector == "none":
            window.panes.unfold("inspector", False)
        if action is not None:
            inspector.state_page.action.put(action)
            inspector.refresh()

    def _show_plots(self, step: LessonStep, action: int | None) -> None:
        panes = self.window.panes
        if step.plot is not None:
            panes.unfold("plots", None)
            if panes.is_open("plots") != bool(step.plot):
                panes.unfold("plots", bool(step.plot))
        self.window.plots.show_at_most(len(step.plot) if step.plot else None)
        if step.plot or action is not None:
            self.window.plots.show_kinds(step.plot or [], action)

    def _test(self) -> None:
        self.window.tabs.setCurrentIndex(STUDY)
        self.window.study.start()


def _action_in(step: LessonStep, frame: Frame) -> int | None:
    names = frame.world.action_names
    if step.action is not None and step.action not in names:
        raise bad_setting("action", step.action, f"this task has no such action. {suggest(step.action, names)}")
    return None if step.action is None else names.index(step.action)
