"""Walking through a lesson: its runs, and the moment that each step talks about."""

from tdgui.charts.exact_maps import OPTIMAL_LAYERS
from tdgui.charts.maps import GRAPH, LAYERS, OWN, TABLE, UPDATE
from tdgui.charts.progress import PLOTS
from tdgui.errors import bad_setting, suggest, within
from tdgui.learning.loop.state import NEVER
from tdgui.run import Run
from tdgui.studies.design import Study
from tdgui.studies.lesson import Count, LessonStep
from tdgui.workspace.goal import Goal, Limits
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.workspace import Workspace

VIEWS = [*LAYERS, *OPTIMAL_LAYERS, GRAPH, TABLE, UPDATE]
CARRIED_OVER = {"at", "view", "show", "plot", "speed", "run", "inspector", "state", "action"}  # from step to step


class OpenLesson:
    """A reader's way through a lesson. Making one puts the lesson's runs on stage.

    A study that is no lesson has runs too, but no steps.
    """

    def __init__(self, study: Study, workspace: Workspace) -> None:
        self.study = study
        self.steps = study.options.lesson_steps
        self._overrides = [dict(run) for run in study.options.runs] or [{}]
        self._names = [str(overrides.pop("name", "")) for overrides in self._overrides]
        self._check_names()
        self._runs = workspace.stage([self._new_run(place) for place in range(len(self._names))])
        for live in self._runs:
            live.of_lesson = bool(self.steps)
        # For the Study tab. Making it can take seconds, which the window's thread must not wait for.
        self.base = study.start({})
        # For each step with no moment of its own: the runs on stage when it was reached, and their steps.
        self._steps_on_arrival: dict[int, dict[LiveRun, int]] = {}
        self._goal: Goal | None = None

    def shown_at(self, place: int) -> LessonStep:
        """The step, with whatever it leaves out as the steps before it had it."""
        earlier: dict[str, object] = {}
        for step in self.steps[: place + 1]:
            if step.inspector is not None:
                earlier["state"] = None  # turning the inspector to a tab lets go of the state
            earlier |= {key: value for key, value in step if key in CARRIED_OVER and value is not None}
            if step.state is not None and step.inspector is None:
                earlier["inspector"] = "state"  # as a click on that state would
        return self.steps[place].model_copy(update=earlier)

    def forward_to(self, workspace: Workspace, place: int) -> None:
        """A step with no moment finds the runs as the reader left them."""
        step = self.steps[place]
        if step.at is not None:
            self._go_to_moment(workspace, step)
        elif workspace.goal is not None and workspace.goal is self._goal:  # still training towards the last moment
            self._steps_on_arrival.pop(place, None)
        else:
            self._steps_on_arrival[place] = {live: live.run.steps for live in workspace.on_stage}
        self._select(workspace, self.shown_at(place))

    def back_to(self, workspace: Workspace, place: int) -> None:
        step = self.shown_at(place)
        found = self._steps_on_arrival.get(place, {})
        can_return = all(_is_listed(live, workspace) and live.run.timeline.end.steps >= found[live] for live in found)
        if found and can_return:
            self._keep_the_readers_runs(workspace, list(found))
            workspace.stage_again(list(found))
            for live, steps in found.items():
                live.go_to(step=steps)
        else:
            self._go_to_moment(workspace, step)
        self._select(workspace, step)

    def _check_names(self) -> None:
        names = list(filter(None, self._names))
        for number, step in enumerate(self.steps, 1):
            with within(f"step {number}"):
                _check_step(step, names)

    def _new_run(self, place: int) -> Run:
        run = Run(self.study.start(self._overrides[place], drawn=True))
        run.name = self._names[place]
        return run

    def _select(self, workspace: Workspace, step: LessonStep) -> None:
        if step.run is None:
            return
        live = self._runs[self._names.index(step.run)]
        if live in workspace.on_stage:
            workspace.select(live.number)

    def _keep_the_readers_runs(self, workspace: Workspace, staying: list[LiveRun]) -> None:
        """Keeps the runs that are about to leave the stage. One with its own settings is kept even if untrained."""
        as_written = [live.run.timeline.start.settings for live in self._runs]
        leaving = [live for live in workspace.on_stage if live not in staying]
        for live in leaving:
            live.hand_made |= live.run.settings not in as_written
        if any(live.worth_keeping for live in leaving):
            workspace.notices.append("The runs that were on show are kept in the list.")

    def _bring_back_the_runs(self, workspace: Workspace) -> None:
        """Stages the lesson's runs. One that the reader has changed stays in the list, and a new one replaces it."""
        kept = [live for live in self._runs if _is_listed(live, workspace) and _is_untouched(live.run)]
        self._keep_the_readers_runs(workspace, kept)
        for place, live in enumerate(self._runs):
            if live not in kept:
                self._runs[place] = workspace.stage_beside(self._new_run(place), kept)
                self._runs[place].of_lesson = True
                kept.append(self._runs[place])
        workspace.stage_again(self._runs)

    def _go_to_moment(self, workspace: Workspace, step: LessonStep) -> None:
        """Takes the runs to the step's moment: along their records as far as those reach, and then by training."""
        self._bring_back_the_runs(workspace)
        until = "reward" if step.at == "first reward" else ""
        limits: Limits = {}
        for live in self._runs:
            steps, episodes = _limit(step, live.run)
            end = live.run.timeline.end
            if until:
                live.go_to(step=0)
            elif episodes <= end.episodes:
                live.go_to(episode=episodes)
            else:
                live.go_to(step=min(steps, end.steps))
            if live.run.steps < steps and live.run.episodes < episodes:
                limits[live] = steps, episodes
        self._goal = Goal("seeking", limits, until) if limits else None
        workspace.goal = self._goal


def _check_step(step: LessonStep, runs: list[str]) -> None:
    """Refuses unknown names. Whether the task has a view is known only once the step is on show."""
    if step.run is not None and step.run not in runs:
        raise bad_setting("run", step.run, f"none of `runs` has this name. {suggest(step.run, runs)}")
    if step.view is not None and step.view not in VIEWS and not step.view.startswith(OWN):
        raise bad_setting("view", step.view, f"there is no such view. {suggest(step.view, VIEWS)}")
    for plot in step.plot or []:
        if plot not in PLOTS:
            raise bad_setting("plot", plot, f"there is no such plot. {suggest(plot, PLOTS)}")


def _limit(step: LessonStep, run: Run) -> tuple[int, int]:
    """The steps and the episodes at which to stop. One of them is never reached."""
    if step.at in (None, "start"):
        return 0, NEVER
    if not isinstance(step.at, Count):
        return run.budget
    if step.at.step is None:
        return NEVER, step.at.episode or 0
    return step.at.step, NEVER


def _is_listed(live: LiveRun, workspace: Workspace) -> bool:
    return live.number in workspace.runs


def _is_untouched(run: Run) -> bool:
    """Whether it is still the run that the lesson's file describes, however far it has been played."""
    record = run.timeline.record
    return not (record.changes or record.actions or run.timeline.undone)
