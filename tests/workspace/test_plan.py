"""Planning a move at a time, forwards and back, and the arithmetic that is shown for it."""

import random

import numpy as np
import pytest
from support import holds_as_printed

import tdgui
from tdgui.exact import plan_record
from tdgui.exact.planning import METHODS, Planner
from tdgui.learning.explaining.expecting import expected_update
from tdgui.run.backups import expectation
from tdgui.workspace.plan import Plan, states_to_plan

GRID = {"env": "tdgui/Gridworld4x4-v0"}


def plan_for(method, gamma=0.9, in_place=False, **task):
    world = tdgui.Run(**task or {"env": "FrozenLake-v1"}).world
    return Plan(Planner(world, gamma, method, states_to_plan(world), in_place=in_place))


def do(plan, name, *arguments):
    list(getattr(plan, name)(*arguments))
    return plan.moment


@pytest.mark.parametrize("in_place", [False, True])
def test_backups_one_by_one_make_the_same_sweeps(in_place):
    plan = plan_for("value-iteration", in_place=in_place)
    for swept in tdgui.solve(env="FrozenLake-v1", gamma=0.9, in_place=in_place).history[:3]:
        for _ in range(11):
            moment = do(plan, "backup")
        assert moment.between_sweeps and (moment.values == swept).all()


def test_a_chosen_state_reads_new_values_only_in_place():
    for in_place, second in ((False, -1), (True, -1.25)):
        plan = plan_for("policy-evaluation", 1, in_place, **GRID)
        do(plan, "backup", 6)
        assert do(plan, "backup", 5).values[[6, 5]].tolist() == [-1, second]
        assert do(plan, "backup").state == 1
        assert do(plan, "sweep").backups == 14


@pytest.mark.parametrize("seed", range(6))
def test_back_retraces_any_moves_and_every_sum_holds(seed, monkeypatch):
    monkeypatch.setattr(plan_record, "MOST_CHECKPOINTS", 3)
    dice = random.Random(seed)
    plan = plan_for(METHODS[seed % 3], 0.97, in_place=seed > 2)
    past = [plan.moment]
    for _ in range(120):
        if dice.random() < 0.2 and len(past) > 1:
            past.pop()
            assert (do(plan, "back").values == past[-1].values).all()
            assert (plan.moment.policy == past[-1].policy).all()
        elif dice.random() < 0.1 and plan.planner.method == "policy-iteration":
            past.append(do(plan, "improve"))
        else:
            past.append(do(plan, "backup", dice.choice([None, None, None, 14, 9])))
        if backup := plan.frame(None).backup:
            assert all(holds_as_printed(each.numbers, each.result) for each in [*backup.actions, backup.value])
            assert float(backup.value.result) == pytest.approx(plan.moment.values[backup.state], rel=6e-4)
    for earlier in reversed([moment for moment in past[:-1] if moment.between_sweeps]):
        assert (do(plan, "back_a_sweep").values == earlier.values).all() and plan.moment.moves == earlier.moves


def test_improving_too_early_at_gamma_1_still_ends_at_the_optimum(tmp_path):
    (task := tmp_path / "wait.csv").write_text(
        "state,action,next_state,probability,reward\na,wait,a,1,-1\na,go,end,1,-5"
    )
    plan = plan_for("policy-iteration", 1, env=task)
    assert do(plan, "improve").policy[0].tolist() == [1, 0]  # to wait for ever
    assert do(plan, "finish").values[0] == -5


def halfway(Q, state, action, reward, next_state, terminated, alpha, gamma):
    worth = 0.0 if terminated else (Q[next_state].max() + Q[next_state].min()) / 2
    Q[state, action] += alpha * (reward + gamma * worth - Q[state, action])


@pytest.mark.parametrize(
    ("settings", "worth", "own"),
    [
        ({"algorithm": "q-learning"}, lambda q: q.max(), True),
        ({"algorithm": "sarsa"}, lambda q: 0.6 * q.max() + 0.4 * q.mean(), True),
        ({"algorithm": "expected-sarsa"}, lambda q: 0.6 * q.max() + 0.4 * q.mean(), True),
        ({"algorithm": "sarsa", "n_step": 3}, lambda q: 0.6 * q.max() + 0.4 * q.mean(), False),
        ({"algorithm": halfway}, lambda q: (q.max() + q.min()) / 2, True),
    ],
)
def test_the_expected_update_follows_the_function_that_is_learning(settings, worth, own):
    start = np.random.default_rng(0).normal(size=(16, 4))
    run = tdgui.Run(env="FrozenLake-v1", gamma=0.9, epsilon=0.4, alpha=0.5, initial_q=start, **settings)
    run.learners.copy_bytes = 2**20
    table = run.world.make_env().unwrapped.P
    for _ in range(15):
        before = run.q.copy()
        step = run.step()
        outcomes = table[step.state][step.action]
        mean = sum(p * (r + 0.9 * worth(before[after]) * (not ended)) for p, after, r, ended in outcomes)
        expected = expected_update(step)
        total = expectation("", expected, run.world)
        assert expected.outcomes.chance @ expected.targets == pytest.approx(mean)
        assert holds_as_printed(total.numbers, total.result) and (not expected.stand_in) == own


@pytest.mark.parametrize("more", [{}, {"n_step": 3}])
def test_the_expected_update_of_v_averages_over_the_policy_too(more):
    start = np.linspace(0, 1, 7) ** 2
    run = tdgui.Run(env="tdgui/RandomWalk-v0", policy="random", gamma=0.9, initial_q=start[:, None], **more)
    run.learners.copy_bytes = 2**20
    expected = expected_update(run.step())
    assert expected.outcomes.chance @ expected.targets == pytest.approx(0.9 * (start[2] + start[4]) / 2)


def test_the_expected_update_uses_the_map_that_is_in_force():
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": "S#G\n\nchange = 2\nS.G"})
    run.learners.copy_bytes = 2**20
    assert [expected_update(run.step("right")).outcomes.next.tolist() for _ in range(3)] == [[0], [0], [1]]
