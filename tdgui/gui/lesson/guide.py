"""Takes the window through a lesson's steps."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from tdgui.charts.progress import PLOTS
from tdgui.errors import InputError, bad_setting, suggest, within
from tdgui.gui.toolbar import RUN, STUDY
from tdgui.studies.lesson import LessonStep
from tdgui.workspace.goal import FLAT_OUT
from tdgui.workspace.lesson import Walk

if TYPE_CHECKING:
    from tdgui.gui.window import Window


OTHER_TABS = ("state", "buckets")  # the first is the update, or the quiz in its place


class Guide(QObject):
    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.window = window
        self.bar = window.lesson
        self.walk: Walk | None = None
        self.place = 0
        self.bar.turned.connect(self._turn)
        self.bar.test_wanted.connect(self._test)
        self.bar.closed.connect(self.close)

    def begin(self, walk: Walk) -> None:
        self.walk = walk
        self.place = 0
        self.bar.put(walk.study.options.title, walk.steps)
        self._turn(0)

    def close(self) -> None:
        """The window chooses the speed, and whether there is room for plots, as it did before."""
        if self.walk and any(step.speed for step in self.walk.steps):
            self.window.transport.set_speed(None)
        if self.walk and any(step.plot is not None for step in self.walk.steps):
            self.window.panes.unfold("plots", None)
        self.walk = None
        self.bar.hide()

    def _turn(self, by: int) -> None:
        walk = self.walk
        assert walk
        self.place += by
        self.bar.show_step(self.place)
        self.window.tabs.setCurrentIndex(RUN)
        move = walk.back_to if by < 0 else walk.forward_to
        step = walk.shown_at(self.place) if by < 0 else walk.steps[self.place]
        self.window.session.do(partial(move, place=self.place), partial(self._show, walk, self.place, step))

    def _show(self, walk: Walk, place: int, step: LessonStep, _: None) -> None:
        """The step's runs are on stage, and at its moment or on their way there."""
        window = self.window
        session = window.session
        if walk is not self.walk:
            return
        if step.at is not None:
            session.hidden |= session.frames.keys() - session.latest.group  # the reader's own would muddle its plots
            session.hidden -= set(session.latest.group)
        window.study.follow_from_here()
        if step.speed is not None:
            window.transport.set_speed(FLAT_OUT if step.speed == "full speed" else step.speed)
        window.stage.show_view(step.view, step.show)
        try:
            with within(f"The lesson's step {place + 1}"):
                self._show_inspector(step)
                self._show_plots(step)
                self._show_action(step)
                if step.view is not None and step.view not in (layers := window.stage.bar.layer.options):
                    raise bad_setting("view", step.view, f"this task has no such view. {suggest(step.view, layers)}")
        except InputError as error:
            session.failed.emit(error)

    def _show_inspector(self, step: LessonStep) -> None:
        window = self.window
        frame = window.session.frame
        assert frame
        if step.state is not None and step.state >= len(frame.table):
            raise bad_setting("state", step.state, f"this task's states go up to {len(frame.table) - 1:,}.")
        if step.state is not None or step.inspector is not None:
            window.session.select(step.state)
        if step.inspector is None:
            return
        tabs = window.inspector.tabs
        place = tabs.indexOf(window.inspector.pages[step.inspector.title()]) if step.inspector in OTHER_TABS else 0
        if not tabs.isTabVisible(place):
            raise bad_setting("inspector", step.inspector, "this task has no such tab.")
        tabs.setCurrentIndex(place)
        window.panes.start_afresh()
        if step.inspector != "none":
            window.panes.inspect()

    def _show_plots(self, step: LessonStep) -> None:
        panes = self.window.panes
        if step.plot is None:
            return
        for kind in step.plot:
            if kind not in PLOTS:
                raise bad_setting("plot", kind, f"there is no such plot. {suggest(kind, PLOTS)}")
        panes.unfold("plots", None)
        if panes.is_open("plots") != bool(step.plot):
            panes.unfold("plots", bool(step.plot))
        for plot, kind in zip(self.window.plots.plots, step.plot, strict=False):
            plot.kind.put(kind)
            plot.refresh()

    def _show_action(self, step: LessonStep) -> None:
        session = self.window.session
        if step.action is None or session.frame is None:
            return
        names = session.frame.world.action_names
        if step.action not in names:
            raise bad_setting("action", step.action, f"this task has no such action. {suggest(step.action, names)}")
        self.window.inspector.state_page.action.put(names.index(step.action))
        session.changed.emit()

    def _test(self) -> None:
        self.window.tabs.setCurrentIndex(STUDY)
        self.window.study.start()
