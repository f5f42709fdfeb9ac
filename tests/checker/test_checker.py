import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tdgui


def homework(mistake="", rule="q-learning", steps=400):
    """A student's loop on the cliff, with a limit of 20 steps, α 0.5, γ 0.9 and Q from 1."""
    env = gymnasium.make("CliffWalking-v1", max_episode_steps=20)
    rng = np.random.default_rng(1)
    q = np.ones((48, 4))
    rows = []

    def choose(state):
        return int(rng.integers(4) if rng.random() < 0.1 else q[state].argmax())

    state = env.reset(seed=0)[0]
    action = choose(state)
    for _ in range(steps):
        after, reward, terminated, truncated, _ = env.step(action)
        following = choose(after)
        worth = q[after, following] if rule == "sarsa" else q[after].max()
        over = {"terminal": False, "time limit": terminated or truncated}.get(mistake, terminated)
        q[state, action] += 0.5 * (reward + (1 if mistake == "gamma" else 0.9) * worth * (not over) - q[state, action])
        rows.append((state, action, reward, after, terminated, truncated, q[state, action]))
        if terminated or truncated:
            state = env.reset()[0]
            action = choose(state)
        else:
            state = after
            action = following
    return pd.DataFrame(rows, columns=["state", "action", "reward", "next_state", "terminated", "truncated", "q"])


def check_log(**more):
    return tdgui.check("log.csv", env="CliffWalking-v1", alpha=0.5, gamma=0.9, initial_q=1, **more)


def test_an_optimal_table_has_no_wrong_states():
    np.save("q.npy", tdgui.solve(gamma=0.99).q)
    report = tdgui.check("q.npy", env="FrozenLake-v1")
    assert report.greedy_return == approx(0.740165, abs=1e-6) and report.wrong_states == []
    assert report.best.best_return == approx(0.744190, abs=1e-6)


def test_a_log_can_name_actions_that_have_capitals():
    Path("mdp.csv").write_text("state,action,next_state,probability,reward\n0,Wait,0,1,0\n0,Go,1,1,4\n")
    Path("log.csv").write_text("state,action,reward,next_state,q\n0,Wait,0,0,0\n0,Go,4,1,2\n0,GO,4,1,3\n")
    assert str(tdgui.check("log.csv", env="mdp.csv", alpha=0.5)) == "All 3 updates agree with ours."


@pytest.mark.parametrize(
    ("first_q", "opening"), [(1, "The very first update differs. Line 2"), (0, "The first update agrees. Line 3")]
)
def test_a_log_that_goes_wrong_at_once_says_so_in_plain_english(first_q, opening):
    Path("mdp.csv").write_text("state,action,next_state,probability,reward\n0,Wait,0,1,0\n0,Go,1,1,4\n")
    Path("log.csv").write_text(f"state,action,reward,next_state,q\n0,Wait,0,0,{first_q}\n0,Go,4,1,7\n")
    assert str(tdgui.check("log.csv", env="mdp.csv", alpha=0.5)).startswith(opening)


def test_only_reachable_states_can_be_wrong():
    q = tdgui.solve(gamma=0.99).q
    q[14] = q[5] = [0, 0, 0, 9]  # 5 is a hole
    np.save("q.npy", q)
    report = tdgui.check("q.npy", env="FrozenLake-v1")
    assert report.wrong_states == [14] and "takes up; best is down" in str(report)
    assert report.run.train(episodes=1).episodes == 1


def test_the_courses_pickle_says_which_lake_it_is_for():
    table = tdgui.solve(env_options={"is_slippery": False}).q
    Path("q.pkl").write_bytes(
        pickle.dumps({"env_id": "FrozenLake-v1", "map_name": "4x4", "slippery": False, "qtable": table})
    )
    assert tdgui.check("q.pkl").greedy_return == 1


@pytest.mark.parametrize("name", ["q.json", "q.pkl", "q.tdrun"])
def test_the_task_that_is_named_is_the_one_judged(name):
    table = tdgui.solve(env_options={"is_slippery": False}).q
    tdgui.Run(env_options={"is_slippery": False}, max_steps=9, initial_q=table).export(name)
    named = tdgui.check(name, env="FrozenLake-v1")
    assert named.greedy_return == tdgui.Run(initial_q=table).evaluate().mean < 0.1
    assert "is_slippery=True" in str(named).splitlines()[0] and "is_slippery=False" in named.data()["notes"][0]
    assert (named.data()["env_options"]["is_slippery"], named.data()["max_steps"]) == (True, 100)
    own = tdgui.check(name).data()
    assert (own["greedy_return"], own["env_options"]["is_slippery"], own["max_steps"]) == (1, False, 9)


@pytest.mark.parametrize(
    ("numbers", "gamma"),
    [
        ("", 0.9),
        ("", 0.2),
        ("goal = 1e-14", 0.9),
        ("goal = 1e11\nstep = -1", 1),
        ("step = -1", 0.9),
        ("step = -1", 0.5),
    ],
)
def test_wrong_actions_are_found_however_far_off_and_whatever_the_scale(numbers, gamma):
    table = np.tile([0, 1, 0, 0], (300, 1))  # right
    table[10:50] = 0, 0, 0, 1
    np.save("q.npy", table)
    corridor = {"map": f"{numbers}\nS{'.' * 298}G"}
    assert tdgui.check("q.npy", env="tdgui/Grid-v0", env_options=corridor, gamma=gamma).wrong_states == [*range(10, 50)]


def test_states_whose_values_are_too_small_for_a_float_are_owned_up_to():
    np.save("q.npy", np.tile([0, 1, 0, 0], (400, 1)))
    report = tdgui.check("q.npy", env="tdgui/Grid-v0", env_options={"map": f"S{'.' * 398}G"}, gamma=0.1)
    assert report.wrong_states == [] and "too far from any reward" in str(report)


def test_at_gamma_1_a_table_that_never_gets_there_is_wrong():
    table = tdgui.solve(gamma=0.99).q
    table[:4] = 0, 0, 0, 1  # up: the top row is safe, and is never left
    np.save("q.npy", table)
    report = tdgui.check("q.npy", env="FrozenLake-v1", gamma=1)
    assert (report.greedy_return, report.wrong_states) == (0, [0, 1, 2, 3]) and "never gets there" in str(report)
    assert not report.best.wrong(np.stack([tdgui.solve(gamma=0.99).q] * 2)).any()


def test_going_round_for_ever_is_right_where_there_is_nothing_to_gain():
    np.save("q.npy", [[0, 0, 0, 1]] * 3)
    assert tdgui.check("q.npy", env="tdgui/Grid-v0", env_options={"map": "S.H"}, gamma=1).wrong_states == []


def test_a_report_says_why_there_is_no_exact_answer():
    np.save("q.npy", np.ones((3, 4)))
    assert "not finite" in str(tdgui.check("q.npy", env="tdgui/Grid-v0", env_options={"map": "1 = 1\nS1G"}, gamma=1))


@pytest.mark.parametrize("name", ["q.pkl", "q.json", "q.tdrun"])
def test_our_exports_carry_their_task(name):
    run = tdgui.train("taxi", env_options={"is_rainy": True})
    run.export(name)
    assert tdgui.check(name).greedy_return == approx(run.evaluate().mean)


def test_a_task_without_a_model_is_sampled():
    tdgui.train("cartpole", buckets=[3, 3, 6, 12]).export("q.json")
    report = tdgui.check("q.json", env="CartPole-v1")
    assert not report.greedy.exact and report.wrong_states is None and report.greedy_return > 100


@pytest.mark.parametrize("rule", ["q-learning", "sarsa"])
@pytest.mark.parametrize(
    "save",
    [
        lambda log: log.assign(q_new=log.q, q=9).to_csv("log.csv"),
        lambda log: log.round(2).rename(columns=str.upper).to_csv("log.csv", sep=";", decimal=",", index=False),
        lambda log: (
            log.assign(done=log.terminated | log.truncated).drop(columns=["terminated", "truncated"]).to_csv("log.csv")
        ),
    ],
    ids=["pandas", "spreadsheet", "done"],
)
def test_a_correct_log_agrees(rule, save):
    save(homework(rule=rule, steps=2500))
    assert str(check_log(algorithm=rule)) == "All 2,500 updates agree with ours."


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"mistake": "gamma"}, "leaves out γ"),
        ({"mistake": "time limit"}, "drops the bootstrap at a time limit"),
        ({"mistake": "terminal"}, "bootstraps from a terminal state"),
        ({"rule": "sarsa"}, "the target of SARSA"),
    ],
)
def test_the_first_difference_is_found_and_explained(wrong, words):
    log = homework(**wrong, steps=2500)
    log.to_csv("log.csv", index=False)
    first = int(np.argmax(~np.isclose(log.q, homework(steps=2500).q)))
    report = check_log()
    assert (report.updates, report.line) == (first, first + 2) and words in report.explanation


def cliff_walk(update):
    """A log of three laps that each end at a time limit. `update(q, steps)` learns, and returns what to log."""
    q = np.ones((48, 4))
    lap = [(36, 0, 24), (24, 1, 25), (25, 3, 24), (24, 1, 25), (25, 0, 13)]
    lines = ["state,action,reward,next_state,next_action,truncated,q"]
    for _ in range(3):
        for t, (state, action, after) in enumerate(lap):
            following = lap[t + 1][1] if t < 4 else 2
            value = update(q, lap[: t + 1], q[after, following])
            lines.append(f"{state},{action},-2,{after},{following},{t == 4},{float(value)!r}")
    Path("log.csv").write_text("\n".join(lines))


@pytest.mark.parametrize(("gamma_n", "words"), [(0.81, ""), (0.9, "by γ, not by γⁿ")])
def test_a_log_of_n_step_updates_is_checked(gamma_n, words):
    def two_step(q, steps, worth):
        cell = steps[max(len(steps) - 2, 0)][:2]
        if len(steps) > 1:
            q[cell] += 0.5 * (-3.8 + gamma_n * worth - q[cell])
        if len(steps) == 5:
            q[steps[-1][:2]] += 0.5 * (-2 + 0.9 * worth - q[steps[-1][:2]])
        return q[cell]

    cliff_walk(two_step)
    report = check_log(algorithm="sarsa", n_step=2)
    assert report.updates == (1 if words else 15) and words in report.explanation


def test_a_logs_traces_are_named():
    def accumulating(q, steps, worth):
        error = -2 + 0.9 * worth - q[steps[-1][:2]]
        for age, (state, action, _) in enumerate(reversed(steps)):
            q[state, action] += 0.5 * error * 0.45**age
        return q[steps[-1][:2]]

    cliff_walk(accumulating)
    assert check_log(algorithm="sarsa", lambda_=0.5, trace="accumulating").updates == 15
    assert "uses accumulating traces" in check_log(algorithm="sarsa", lambda_=0.5).explanation


def test_a_log_is_checked_against_ones_own_algorithm_and_chance_is_refused():
    def learn(Q, state, action, reward, next_state, terminated, alpha):
        Q[state, action] += alpha * (reward + Q[next_state].max() * (not terminated) - Q[state, action])

    homework("gamma").to_csv("log.csv")
    assert check_log(algorithm=learn).updates == 400
    with pytest.raises(tdgui.InputError, match=r"Double Q-learning.*draws lots"):
        check_log(algorithm="double-q")


def test_a_bad_log_names_the_line():
    Path("log.csv").write_text("state,action,reward,next_state,q\n36,0,-1,24,0\n24,9,-1,25,0")
    with pytest.raises(tdgui.InputError, match=r"log\.csv: line 3: action = 9"):
        check_log()
