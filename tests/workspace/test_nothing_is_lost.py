"""Whatever commands a window is given, every step ever recorded can be reached, unless the user removed it."""

import shutil
from functools import cache
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from support import give

import tdgui
from tdgui.workspace.autosave import Autosave, home
from tdgui.workspace.workspace import Workspace

TASK = {"env": "tdgui/Grid-v0", "env_options": {"map": "S..\n.HG"}, "max_steps": 6, "episodes": 3, "epsilon": 0.6}
FILES = st.sampled_from(["a.tdrun", "b.tdrun"])


def moment(run):
    """Where a run has been, in brief."""
    return run.steps, run.visits.tobytes(), run.returns.tobytes()


@cache
def reachable(live, version):
    """Each moment of a run's record, found by replaying a copy."""
    copy = tdgui.Run(live.run.timeline.replica())
    copy.timeline.replaying = True  # a step that differs from the record is an error
    return {moment(copy.train(steps=1)) for _ in range(copy.timeline.end.steps)}


class Window(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        shutil.rmtree(home(), ignore_errors=True)
        for path in Path().glob("*.tdrun"):
            path.unlink()
        self.recorded = set()
        self.launch()

    def launch(self):
        self.workspace = Workspace()
        self.autosave = Autosave(claim=lambda: None)

    def teardown(self):
        self.autosave.close(release=lambda: None)
        self.workspace.close()
        reachable.cache_clear()

    def listed(self):
        runs = self.workspace.runs.values()
        return set().union(*(reachable(live, (live.run.timeline.end, live.run.timeline.revision)) for live in runs))

    @initialize(algorithm=st.sampled_from(["sarsa", "q-learning"]))
    def start(self, algorithm):
        give(self.workspace, "stage", [tdgui.Run(**TASK, algorithm=algorithm)])
        self.play()

    @rule()
    def play(self):
        give(self.workspace, "play")

    @rule(command=st.sampled_from(["step", "back", "back", "finish_episode", "reset", "undo_remove"]))
    def press(self, command):
        give(self.workspace, command)

    @rule(actions=st.lists(st.integers(0, 3), min_size=1, max_size=3), backs=st.integers(0, 3))
    def drive_and_back(self, actions, backs):
        for action in actions:
            give(self.workspace, "drive", action)
            self.nothing_is_lost()
        for _ in range(backs):
            give(self.workspace, "back")

    @rule(command=st.sampled_from(["go_to", "run_to"]), episode=st.integers(0, 8))
    def go(self, command, episode):
        give(self.workspace, command, episode)

    @rule(key=st.sampled_from(["alpha", "epsilon", "gamma"]), value=st.sampled_from([0.3, 0.9]), alone=st.booleans())
    def change(self, key, value, alone):
        give(self.workspace, "apply", {key: value}, alone)

    @rule(text=st.sampled_from(["S..\n.HG", "S#.\n..G", "S.\n.G"]))
    def edit(self, text):
        give(self.workspace, "apply", {"env_options": {"map": text}})

    @rule()
    def side_by_side(self):
        give(self.workspace, "side_by_side", [self.workspace.current.number], {"seed": 1})

    @rule(data=st.data())
    def select(self, data):
        give(self.workspace, "select", data.draw(st.sampled_from(list(self.workspace.runs))))

    @rule()
    def remove(self):
        live = self.workspace.current
        self.recorded -= reachable(live, (live.run.timeline.end, live.run.timeline.revision))
        give(self.workspace, "remove", live.number)

    @rule(path=FILES)
    def save(self, path):
        self.workspace.current.run.save(path)
        self.autosave.saved_by_user(self.workspace.current, path)

    @rule()
    def close_and_reopen(self):
        self.autosave.tick(self.workspace.runs, at_once=True)
        self.teardown()
        self.launch()
        give(self.workspace, "stage", [tdgui.Run(**TASK)])
        for path in [*Path().glob("*.tdrun"), *home().glob("unsaved/*/*.tdrun")]:
            give(self.workspace, "stage", [tdgui.load(path)])
            if path.is_absolute():
                path.unlink()
            else:
                self.autosave.saved_by_user(self.workspace.current, path)

    @invariant()
    def nothing_is_lost(self):
        self.recorded |= {moment(live.run) for live in self.workspace.runs.values() if live.run.steps}
        listed = self.listed()
        assert not self.recorded - listed
        self.recorded = listed


TestWindow = Window.TestCase
TestWindow.settings = settings(max_examples=12, stateful_step_count=20)
