"""No step that was recorded is lost, and a replay gives the recorded run or nothing."""

import json
import tracemalloc
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, same_bits

import tdgui
from tdgui.learning.learners import Learners

LAKE = {"algorithm": "sarsa", "initial_q": 1, "max_steps": 9}


def bits(run):
    return run.steps, run.q.tobytes(), run.returns.tobytes()


def edit(run):
    run.q[0, 1] = 7
    run.step()


NEW_FUTURES = {
    "a setting": lambda run: run.change(alpha=0.9),
    "the budget": lambda run: run.change(episodes=77),
    "an action": lambda run: run.step(action=2),
    "a cell": edit,
}


def test_going_back_keeps_the_steps_after_an_action_by_hand():
    run = tdgui.Run(**LAKE).train(episodes=50)
    by_hand = run.steps
    run.step(0)
    whole = bits(run.train(episodes=50))
    for step in (10, by_hand + 1):
        run.go_to(step=step)
        run.back()
        run.save("run.tdrun")
        for each in (run, tdgui.load("run.tdrun")):
            each.go_to(step=whole[0])
            assert bits(each) == whole and not each.branches


def test_the_agent_chooses_afresh_after_an_action_by_hand_is_undone():
    run = tdgui.Run(**LAKE).train(steps=3)
    run.step((run.last_step.next_action + 1) % 4)
    driven = bits(run.train(steps=20))
    run.back(21)
    run.save("run.tdrun")
    for each in (run, tdgui.load("run.tdrun")):
        assert same_bits(each.train(steps=30), tdgui.Run(**LAKE).train(steps=33))
        assert [bits(branch) for branch in each.branches] == [driven]
        each.go_to(step=20)
        assert same_bits(each, tdgui.Run(**LAKE).train(steps=20))


@pytest.mark.parametrize("name", NEW_FUTURES)
def test_a_new_future_within_one_episode_keeps_the_old_one(name):
    run = tdgui.Run("cliff")
    for _ in range(20):
        run.step(action="up")
    old = bits(run)
    run.go_to(step=0)
    NEW_FUTURES[name](run)
    assert [bits(branch) for branch in run.branches] == [old]


@pytest.mark.parametrize("env", ["FrozenLake-v1", gymnasium.make("FrozenLake-v1")], ids=["compiled", "python"])
@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["train", "back", "go", *NEW_FUTURES]), st.integers(1, 40)), max_size=12))
def test_every_episode_ever_recorded_can_be_reached(env, moves):
    run = tdgui.Run(env=env, **LAKE).train(steps=30)
    seen = set()
    for move, count in moves:
        if run.episodes:
            seen.add(run.lengths.tobytes())
        if move == "train":
            run.train(steps=count)
        elif move == "back":
            run.back(count % 7)
        elif move == "go":
            run.go_to(step=count % (run.timeline.end.steps + 1))
        else:
            NEW_FUTURES[move](run)
    run.save("run.tdrun")
    run = tdgui.load("run.tdrun", env=env)
    logs = []
    for each in (run, *run.branches):
        end = each.timeline.end.steps
        each.go_to(step=0)  # refused unless the whole record replays
        each.go_to(step=end)
        logs.append(each.lengths.tobytes())
    assert all(any(log.startswith(lengths) for log in logs) for lengths in seen)


def test_checkpoints_of_a_replaced_future_are_not_used():
    run = tdgui.Run(**LAKE)
    straight = tdgui.Run(**LAKE)
    run.train(steps=600_000).go_to(step=100)
    straight.train(steps=100)
    for each in (run, straight):
        each.change(alpha=0.9)
    run.train(steps=600_000).go_to(step=550_000)
    assert same_bits(run, straight.train(steps=549_900))


def test_changes_and_actions_of_a_replaced_future_are_not_applied():
    run = tdgui.Run(**LAKE)
    straight = tdgui.Run(**LAKE)
    run.train(steps=200).change(epsilon=0.9)
    edit(run)
    run.step(action=3)
    run.go_to(step=100)
    straight.train(steps=100)
    for each in (run, straight):
        each.change(alpha=0.9)
        each.train(steps=300)
    assert same_bits(run, straight) and run.settings == straight.settings


@pytest.mark.parametrize(
    "call", [lambda run: run.save("run.tdrun"), lambda run: list(run.history()), lambda run: run.change(alpha=0.2)]
)
def test_the_table_can_be_edited_until_the_run_moves(call):
    run = tdgui.Run(epsilon=0)
    table = run.q
    call(run)
    table[0, 2] = 5
    assert run.step().before == 5


def test_editing_one_cell_under_double_q_leaves_the_others_apart():
    edited, plain = (tdgui.train(algorithm="double-q", initial_q=1, episodes=30) for _ in "12")
    edited.q[15, 0] = 9  # the goal, whose row is never used
    assert (edited.train(episodes=30).q[:15] == plain.train(episodes=30).q[:15]).all() and edited.q[15, 0] == 9


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize(
    "call",
    ["evaluate()", "step()", "train()", "back()", "act(3)", "v", "diagnoses()", "save('a.tdrun')", "export('a.npy')"],
)
def test_an_unusable_edit_is_refused_once_and_the_others_count(call, value):
    run = tdgui.Run("cliff")
    run.q[36, :2] = 4, value
    with pytest.raises(tdgui.InputError, match=f"run.q: state 36, action 1: {value}"):
        eval(f"run.{call}")
    assert run.step(action=0).before == 4 and np.isfinite(run.q).all()


def test_a_masked_action_is_refused_by_name():
    run = tdgui.Run(env="tdgui/MaximizationBias-v0", algorithm="sarsa")
    with pytest.raises(tdgui.InputError, match=r"action = 5.*mask.*left, right"):
        run.step(action=5)
    assert run.steps == 0 and run.step(action="left").next_state == 1 and run.step(action=5).terminated


def with_first_settings(path, **values):
    """The run in a file, as if its steps came out differently here."""
    with zipfile.ZipFile(path) as source, zipfile.ZipFile("other.tdrun", "w") as target:
        header = json.loads(source.read("run.json"))
        header["settings"] |= values
        for name in source.namelist():
            target.writestr(name, json.dumps(header) if name == "run.json" else source.read(name))
    return tdgui.load("other.tdrun")


@pytest.mark.parametrize("steps", [5, 500], ids=["within an episode", "after many"])
@pytest.mark.parametrize("values", [{"seed": 9}, {"alpha": 0.5000001}], ids=["other steps", "another table"])
def test_a_file_whose_replay_differs_goes_on_but_not_back(values, steps):
    run = tdgui.Run("cliff", alpha=0.5).train(steps=steps)
    run.save("run.tdrun")
    other = with_first_settings("run.tdrun", **values)
    for move in (other.back, lambda: other.go_to(step=0), lambda: other.go_to(step=3)):
        with pytest.raises(tdgui.InputError, match="cannot go back"):
            move()
        assert same_bits(other, run) and other.settings.alpha == 0.5
    assert [steps for steps, _, _ in other.history()] == [0, steps]
    assert same_bits(other.train(steps=100), run.train(steps=100))


def test_sarsa_can_be_driven_on_from_a_file_whose_replay_differs():
    run = tdgui.Run("cliff").train(steps=5)
    run.save("run.tdrun")
    other = with_first_settings("run.tdrun", seed=9)
    action = (run.last_step.next_action + 1) % 4
    with pytest.warns(RuntimeWarning, match="own A′"):
        assert other.step(action).action == action
    assert [other.step(action).action for action in range(4)] == [0, 1, 2, 3]


def test_a_recorded_future_that_comes_out_differently_is_kept():
    run = tdgui.Run(**LAKE).train(steps=300)
    old = bits(run)
    run.go_to(step=100)
    run.timeline.log["length"][-1] += 1
    with pytest.warns(RuntimeWarning, match="came out differently"):
        run.train(steps=300)
    (branch,) = run.branches
    assert same_bits(run, tdgui.Run(**LAKE).train(steps=400)) and bits(branch) == old
    assert branch.lengths[-1] == run.lengths[branch.episodes - 1] + 1


@pytest.fixture
def steps_taken(monkeypatch):
    """Counts every step of the loop, replays included."""
    counts = []
    advance = Learners.advance

    def counting(self, *arguments, **keywords):
        before = int(self.now.steps)
        stopped = advance(self, *arguments, **keywords)
        counts.append(int(self.now.steps) - before)
        return stopped

    monkeypatch.setattr(Learners, "advance", counting)
    return counts


@pytest.mark.parametrize("free_steps", [0, 1])
def test_driving_sarsa_takes_a_few_steps_for_each(steps_taken, free_steps):
    run = tdgui.Run(**LAKE)
    for action in range(300):
        run.train(steps=free_steps).step(action % 4)
    assert sum(steps_taken) < 3 * run.steps


def test_the_first_back_in_an_opened_run_replays_little(steps_taken):
    tdgui.train(steps=12_000_000).save("run.tdrun")
    run = tdgui.load("run.tdrun")
    steps_taken.clear()
    run.back()
    run.go_to(step=5_000_000)
    assert sum(steps_taken) < 12_000_000 / 10 and same_bits(run, tdgui.train(steps=5_000_000))


def test_a_jump_reports_progress_and_changes_nothing_when_stopped():
    run = tdgui.load(ROOT / "tests" / "fixtures" / "0.1.0" / "runs" / "sarsa.tdrun")
    before = bits(run)
    shares = []

    def stop_halfway(share):
        shares.append(share)
        if share > 0.5:
            raise KeyboardInterrupt

    run.timeline.on_progress = stop_halfway
    with pytest.raises(KeyboardInterrupt):
        run.go_to(step=500)
    assert bits(run) == before and shares == sorted(shares) and len(shares) > 1


def test_edits_of_a_large_map_and_table_stay_small():
    rows = ["S" + "." * 99, *["." * 100] * 98, "." * 99 + "G"]
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": "\n".join(rows)}).train(steps=1)
    run.save("before.tdrun")
    for row in range(1, 7):
        rows[row] = "#" + rows[row][1:]
        run.change(env_options={"map": "\n".join(rows)})
        run.step()
    tracemalloc.start()
    for row in range(30):
        run.q[row, 0] = 1
        run.change(alpha=1 / (row + 2))
        run.step()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    run.save("after.tdrun")
    assert held < run.q.nbytes and Path("after.tdrun").stat().st_size < Path("before.tdrun").stat().st_size + 40_000
    loaded = tdgui.load("after.tdrun")
    loaded.go_to(step=2)
    assert loaded.world.board.cells[:5, 0].tolist() == ["S", "#", "#", ".", "."]


def test_a_long_log_that_grows_in_pieces_loses_no_episode(monkeypatch):
    whole = tdgui.train(episodes=1500)
    monkeypatch.setattr("tdgui.learning.memory.RESERVED_EPISODES", 500)
    monkeypatch.setattr("tdgui.run.log_growth.RESERVED_EPISODES", 500)
    run = tdgui.Run(episodes=1500)
    rooms = set()
    while not run.finished:
        run.train(episodes=min(16, 1500 - run.episodes))
        rooms.add(run.learners.log.shape[1])
        assert run.episodes < run.learners.log.shape[1] <= max(1.5 * run.episodes, 500)
        if run.episodes == 448:  # in the middle of a copy
            run.go_to(episode=1)
            run.go_to(episode=448)
    assert 720 in rooms  # half as much again as the 480 at which the first copy ends
    assert run.lengths.tolist() == whole.lengths.tolist() and run.returns.tolist() == whole.returns.tolist()
