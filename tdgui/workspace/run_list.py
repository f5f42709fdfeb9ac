"""Which runs a window has, and which are on stage. A run that holds anything leaves only when it is removed."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

from tdgui.errors import EnvError, InputError
from tdgui.learning.registry import algorithm_for
from tdgui.run import Run
from tdgui.run.start import settings_and_env
from tdgui.settings import Settings
from tdgui.settings.model import BUDGETS, WORLD
from tdgui.studies.labels import symbol
from tdgui.workspace.goal import Goal
from tdgui.workspace.live_run import LiveRun
from tdgui.workspace.own_files import OwnFiles
from tdgui.workspace.restarts import restarted, with_settings
from tdgui.workspace.switching import same_settings, with_algorithm_changes
from tdgui.workspace.titles import AS_IT_WAS, TaskTitles, Versions, differing, own_name, titles

MOST_SIDE_BY_SIDE = 4
MOST_REMOVED = 20  # that can be brought back


class RunList:
    def __init__(self) -> None:
        self.runs: dict[int, LiveRun] = {}
        self.on_stage: list[LiveRun] = []  # on stage, advancing together
        self.chosen: LiveRun | None = None
        self.removed: deque[Run] = deque(maxlen=MOST_REMOVED)
        self.goal: Goal | None = None
        self.notices: list[str] = []
        self.on_progress: Callable[[float], None] | None = None  # of a jump in any run
        self.files = OwnFiles()
        self.task_titles = TaskTitles()
        self._versions = Versions()
        self._threads = ThreadPoolExecutor(2, "tdgui-solver")
        self._numbers = count(1)
        self._titled_from: object = None  # all that the present titles depend on

    @property
    def current(self) -> LiveRun:
        if self.chosen is None:
            raise InputError("There is no run yet. Choose a preset.")
        return self.chosen

    def pause(self) -> None:
        self.goal = None
        for live in self.on_stage:
            live.watch(False)

    def stage(self, runs: list[Run], names: list[str] | None = None, hand_made: bool = False) -> list[LiveRun]:
        """Puts new runs on stage. Returns them, and the branches that they brought into the list."""
        self.pause()
        for run, name in zip(runs, names or [], strict=False):
            run.name = name
        leaving = self.on_stage
        self.on_stage = [self._add(run) for run in runs]
        self.chosen = self.on_stage[0]
        for live in self.on_stage:
            live.hand_made = hand_made
        self._drop_empty(leaving)
        return self.on_stage + self.list_branches()

    def stage_beside(self, run: Run, companions: list[LiveRun]) -> LiveRun:
        """Puts a new run on stage with others, which stay as they are."""
        self.pause()
        leaving = [live for live in self.on_stage if live not in companions]
        self.chosen = self._add(run)
        self.on_stage = [*companions, self.chosen][-MOST_SIDE_BY_SIDE:]
        self._drop_empty(leaving)
        return self.chosen

    def stage_again(self, staying: list[LiveRun]) -> None:
        """Puts runs of the list on stage, as they are."""
        self.pause()
        leaving = [live for live in self.on_stage if live not in staying]
        self.on_stage = list(staying)
        self.select(self.current.number if self.chosen in staying else staying[0].number)
        self._drop_empty(leaving)

    def list_branches(self) -> list[LiveRun]:
        """Gives each record that was cut from a run on stage a place of its own in the list."""
        added = []
        for run in (live.run for live in self.on_stage):
            tails = run.timeline.tails
            if not tails or not run.algorithm.trusted:  # making a branch replays it
                continue
            try:
                branches = run.branches
            except (InputError, EnvError) as error:  # they stay in the run, and are saved with it
                self.notices.append(f"The run as it was could not be listed. {error}")
                continue
            for branch in branches:
                branch.name = ", ".join(filter(None, [run.given_name or own_name(run), AS_IT_WAS]))
                added.append(self._add(branch))
            cause = "" if tails[-1].repeatable else "The recorded steps came out differently this time. "
            self.notices.append(f"{cause}The run as it was is kept in the list.")
            tails.clear()
        return added

    def select(self, number: int) -> None:
        if live := self.runs.get(number):
            if live not in self.on_stage:
                self.pause()
                self.on_stage = [live]
            self.chosen = live
            live.stale = True

    def rename(self, number: int, name: str) -> None:
        """An empty name brings back the automatic one."""
        if live := self.runs.get(number):
            live.run.given_name = " ".join(name.split())

    def remove(self, number: int) -> None:
        live = self.runs.get(number)
        if live is None:
            return
        self.pause()
        self.retitle()
        if len(self.runs) == 1:
            self.reset()
        self._drop(live)
        self.removed.append(live.run)
        reach = f"the last {MOST_REMOVED} back, and no more" if len(self.removed) == MOST_REMOVED else "it back"
        self.notices.append(f"Removed {live.title}. Run > Undo remove brings {reach}.")
        self.on_stage = [other for other in self.on_stage if other is not live]
        if not self.on_stage:
            newest = list(self.runs.values())[-1]
            self.on_stage = [newest]
        self.select(self.current.number if self.chosen in self.on_stage else self.on_stage[0].number)

    def undo_remove(self) -> None:
        if self.removed:
            self.stage([self.removed.pop()], hand_made=True)

    def reset(self) -> None:
        if any(live.run.timeline.end.steps for live in self.on_stage) or len(self.runs) == 1:
            leaving = self.on_stage
            runs = [restarted(live.run) for live in leaving]
            if len(runs) == 1:  # its settings are likely to be changed next, so the name stays with the old run
                runs[0].given_name = ""
            self.stage(runs)
            self._pass_on_budgets(leaving)

    def side_by_side(self, numbers: list[int], overrides: dict[str, Any] | None = None) -> None:
        """Restarts the numbered runs together, on the current run's seed. `overrides` adds a variant of that run."""
        members = [self.runs[number] for number in numbers if number in self.runs]
        if not 2 <= len(members) + bool(overrides) <= MOST_SIDE_BY_SIDE:
            raise InputError(f"Side by side takes two to {MOST_SIDE_BY_SIDE} runs. Tick them in the list of runs.")
        runs = [restarted(live.run, {"seed": self.current.run.settings.seed}) for live in members]
        if overrides:
            runs.append(restarted(self.current.run, with_algorithm_changes(self.current.run.settings, overrides)))
            members.append(self.current)
        self.stage(runs)
        self._pass_on_budgets(members)

    def _pass_on_budgets(self, earlier: list[LiveRun]) -> None:
        """The runs on stage restart these, in order. A budget that Play extended still counts as extended."""
        for old, new in zip(earlier, self.on_stage, strict=True):
            new.given_budget = old.given_budget

    def apply(self, overrides: dict[str, Any], alone: bool = False) -> None:
        """Changes the settings of the runs on stage, or of the current one `alone`.

        They change in place if all can go on. Otherwise the runs on stage start again.
        """
        self.files.watch_task(overrides.get("env"))
        if "algorithm" in overrides:
            overrides = overrides | {"algorithm": self.files.read(overrides["algorithm"])}
        wanted = {live: self._changed(live, overrides) for live in self._affected(overrides, alone)}
        if overrides.keys() & set(BUDGETS):
            for live in wanted:
                live.given_budget = {}
        wanted = {live: new for live, new in wanted.items() if not same_settings(new, live.run.settings)}
        names = {live: self._name_after(live, settings) for live, settings in wanted.items()}
        must_restart = any(not live.run.timeline.end.steps or live.run.blocking(new) for live, new in wanted.items())
        if must_restart or (wanted and "algorithm" in overrides):
            self._start_again(wanted, names, overrides.get("env_options", {}))
            self.task_titles.note(overrides.get("env"), self.current.run)
            return
        for live in wanted:
            live.run.change(**overrides)
            live.stale = True
        self.list_branches()  # under the names that they had
        for live, name in names.items():
            live.run.name = name

    def _affected(self, overrides: dict[str, Any], alone: bool) -> list[LiveRun]:
        if alone:
            return [self.current]
        if "env" not in overrides and overrides.keys() & set(WORLD):  # these mean nothing to another task
            return [live for live in self.on_stage if live.run.world.name == self.current.run.world.name]
        if "algorithm_options" in overrides:  # nor these to another algorithm
            return [
                live for live in self.on_stage if live.run.algorithm.declared == self.current.run.algorithm.declared
            ]
        return self.on_stage

    def _changed(self, live: LiveRun, overrides: dict[str, Any]) -> Settings:
        if "env" in overrides and not overrides.keys() & set(BUDGETS):  # an extension was for the last task
            overrides = live.given_budget | overrides
        try:
            return _settings_after(live.run, _overrides_for(live.run, self.current.run, overrides))
        except InputError as error:
            if live is self.current:
                raise
            _settings_after(self.current.run, overrides)  # a value that suits none is not this run's fault
            raise InputError(f"{error} That is for {live.title}. Tick “Change only this run”.", error.setting) from None

    def _name_after(self, live: LiveRun, settings: Settings) -> str:
        """A name is given up when a change may have made it false."""
        keys = set(differing([live.run.settings, settings]))
        described = {"env", "algorithm", *differing([other.run.settings for other in self.on_stage])}
        words = own_name(live.run).replace(",", " ").split()
        return "" if keys & described or any(symbol(key) in words for key in keys) else own_name(live.run)

    def _start_again(self, wanted: dict[LiveRun, Settings], names: dict[LiveRun, str], options: dict[str, Any]) -> None:
        current = self.current
        redrawn = "map" in options and current.run.world.board is not None
        fresh = {}
        for live in self.on_stage:
            if live in wanted:
                fresh[live] = with_settings(live.run, wanted[live], redrawn and live.run.world.board is not None)
                fresh[live].name = names[live] if len(self.on_stage) > 1 else ""
                if len(self.on_stage) > 1 or not live.run.timeline.end.steps:  # an untrained run is replaced
                    fresh[live].given_name = live.run.given_name
            else:
                fresh[live] = restarted(live.run)
        fresh = {live: run for live, run in fresh.items() if run.world.name == fresh[current].world.name}
        # A drawn map or a typed table is work too, so a run with one is replaced only by a run that has it as well.
        edited = redrawn or "table" in options
        hand_made = edited
        for live, run in fresh.items():
            if edited or run.settings.env_options == live.run.settings.env_options:
                hand_made |= live.hand_made
                live.hand_made = False
        self.stage(list(fresh.values()), hand_made=hand_made)
        self._pass_on_budgets(list(fresh))
        self.chosen = self.on_stage[list(fresh).index(current)]

    def retitle(self) -> None:
        listed = list(self.runs.values())
        state = [
            (live.number, live.run.name, live.run.given_name, live.run.settings, live in self.on_stage)
            for live in listed
        ]
        if state != self._titled_from:
            self._titled_from = state
            is_lesson = any(live.of_lesson for live in self.on_stage)
            found = titles(
                [live.run for live in listed], [live.run for live in self.on_stage], self._versions, is_lesson
            )
            for live, title in zip(listed, found, strict=True):
                task = self.task_titles.of(live.run)
                live.stale |= (title, task) != (live.title, live.task_title)
                live.title = title
                live.task_title = task

    def close(self) -> None:
        for live in self.runs.values():
            live.close()
        self._threads.shutdown(cancel_futures=True)

    def _add(self, run: Run) -> LiveRun:
        live = LiveRun(next(self._numbers), run, self._threads)
        run.timeline.on_progress = self.on_progress
        self.runs[live.number] = live
        return live

    def _drop(self, live: LiveRun) -> None:
        live.close()
        self.runs.pop(live.number, None)

    def _drop_empty(self, leaving: list[LiveRun]) -> None:
        """Of the runs that leave the stage, only those that hold some work stay in the list."""
        for live in leaving:
            if not live.worth_keeping:
                self._drop(live)


def _overrides_for(run: Run, current: Run, overrides: dict[str, Any]) -> dict[str, Any]:
    """A run beside the current one takes only the bucket counts that were changed, and keeps its others."""
    wanted = overrides.get("buckets")
    if run is current or not (wanted and run.settings.buckets and current.settings.buckets):
        return overrides
    counts = zip(run.settings.buckets, current.settings.buckets, wanted, strict=False)
    return overrides | {"buckets": [own if new == old else new for own, old, new in counts]}


def _settings_after(run: Run, overrides: dict[str, Any]) -> Settings:
    settings = settings_and_env(run.settings, with_algorithm_changes(run.settings, overrides))[0]
    algorithm_for(settings)  # refuses a setting that the algorithm would ignore
    return settings
