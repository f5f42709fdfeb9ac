"""Tables and logs for a task whose states and actions have names of their own."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tdgui

# The states and the actions, as the MDP first mentions them.
TASKS = {
    "s1": (["s2", "s1", "s3"], ["a2", "a1"]),
    "s0": (["s1", "s2", "s0"], ["a1", "a2", "a0"]),
    "signed": (["1", "-1", "0"], ["1", "-1", "0"]),
    "from 1": (["2", "1", "3"], ["2", "1"]),
    "fractions": (["2", "0.5", "1"], ["1", "0.5"]),
    "case": (["b", "a", "A"], ["go", "Go"]),
    "parts": (["(1, 0)", "(0, 1)", "room_2", "1_2"], ["push", "move 1"]),
    "shared": (["B", "A", "C"], ["C", "A", "B"]),
}


def write_mdp(states, actions):
    """A ring, in which every action leads to the next state."""
    following = dict(zip(states, [*states[1:], states[0]], strict=True))
    rows = [(state, action, following[state], 1, 1) for state in states for action in actions]
    pd.DataFrame(rows, columns=["state", "action", "next_state", "probability", "reward"]).to_csv("m.csv", index=False)


def table_for(states, actions):
    values = np.arange(len(states) * len(actions)).reshape(len(states), -1) + 0.25
    return pd.DataFrame(values, sorted(states), sorted(actions))


def read(name, **more):
    """The table with the task's names on its rows and columns."""
    run = tdgui.Run("m.csv", initial_q=name, gamma=0.9, **more)
    states = map(run.world.buckets.shown[0].label, range(len(run.q)))
    return pd.DataFrame(np.array(run.q), list(states), run.world.action_names)


def holds(found, table):
    return found.loc[table.index, table.columns].equals(table)


def long(table):
    return table.stack().rename_axis(["state", "action"]).rename("q")


def listed(table):
    return {"states": list(table.index), "actions": list(table.columns), "q": table.to_numpy().tolist()}


SAVERS = {
    "wide.csv": lambda table, name: table.to_csv(name),
    "headed.csv": lambda table, name: table.to_csv(name, index_label="state"),
    "wrapped.csv": lambda table, name: table.rename(columns="Q({})".format).to_csv(name),
    "long.csv": lambda table, name: long(table).to_csv(name),
    "by-state.json": lambda table, name: table.to_json(name, orient="index"),
    "split.json": lambda table, name: table.to_json(name, orient="split"),
    "records.json": lambda table, name: long(table).reset_index().to_json(name, orient="records"),
    "listed.json": lambda table, name: Path(name).write_text(json.dumps(listed(table))),
    "pairs.pkl": lambda table, name: Path(name).write_bytes(pickle.dumps(long(table).to_dict())),
    "pairs.txt": lambda table, name: Path(name).write_text(str(long(table).to_dict())),
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("task", TASKS)
def test_values_go_to_the_states_and_actions_that_they_name(task, name):
    write_mdp(*TASKS[task])
    table = table_for(*TASKS[task])
    SAVERS[name](table, name)
    assert holds(read(name), table)


@pytest.mark.parametrize("task", ["s1", "s0", "case"])
def test_a_dict_by_action_is_not_taken_for_one_by_state(task):
    write_mdp(*TASKS[task])
    table = table_for(*TASKS[task])
    table.to_json("q.json")
    assert holds(read("q.json"), table)


def test_decimal_commas_are_found_on_lines_that_are_mostly_names():
    write_mdp(*TASKS["s1"])
    table = table_for(*TASKS["s1"])
    long(table).to_csv("q.csv", sep=";", decimal=",", float_format="%.3f")
    assert holds(read("q.csv"), table)


def test_case_does_not_matter_where_it_tells_no_names_apart():
    write_mdp(*TASKS["s1"])
    table = table_for(*TASKS["s1"])
    table.rename(index=str.upper, columns=str.upper).to_csv("q.csv")
    assert holds(read("q.csv"), table)


@pytest.mark.parametrize("task", TASKS)
def test_pandas_own_numbers_are_rows_and_columns(task):
    states, actions = TASKS[task]
    write_mdp(states, ["stay", "go"] if task == "s0" else actions)
    values = np.random.default_rng(0).random(tdgui.Run("m.csv").q.shape)
    pd.DataFrame(values).iloc[::-1, ::-1].to_csv("q.csv")
    assert (read("q.csv").to_numpy() == values).all()


@pytest.mark.parametrize("suffix", ["csv", "json", "pkl", "tdrun"])
@pytest.mark.parametrize("task", TASKS)
def test_our_exports_read_back_even_if_the_mdp_is_reordered(task, suffix):
    states, actions = TASKS[task]
    write_mdp(states, actions)
    table = table_for(states, actions)
    run = tdgui.Run("m.csv")
    run.q[:] = table.reindex_like(read(0.0)).fillna(0).to_numpy()
    run.export(f"q.{suffix}")
    assert holds(read(f"q.{suffix}"), table)
    write_mdp(states[::-1], actions[::-1])
    assert holds(read(f"q.{suffix}"), table)


def test_a_policy_file_and_the_checker_go_by_names():
    rows = ["s2,a2,s1,1,0", "s2,a1,s3,1,1", "s1,a2,s3,1,5", "s1,a1,s3,1,2"]
    Path("m.csv").write_text("\n".join(["state,action,next_state,probability,reward", *rows]))
    Path("q.csv").write_text("state,a1,a2\ns1,2,5\ns2,1,5\ns3,0,0")
    assert tdgui.check("q.csv", env="m.csv", gamma=1).data()["rms_error"] == 0
    Path("policy.csv").write_text("state,a1,a2\ns1,1,0\ns2,0,1\ns3,0,1")
    run = tdgui.Run("m.csv", algorithm="td", policy="policy.csv", gamma=1, alpha=1).train(episodes=3)
    assert run.q.ravel().tolist() == [2, 2, 0]


@pytest.mark.parametrize(
    ("task", "text", "words"),
    [
        ("s1", "state,a1,a2\n1,1,2\n2,3,4\n3,5,6", "state 1 could be 's1' by its name, or 's2' by its place"),
        ("s1", "state,1,2\ns1,1.5,2\ns2,3,4\ns3,5,6", "action 1 could be 'a1' by its name, or 'a2' by its place"),
        ("s1", "state,a1,a2\ns0,1,2\ns1,3,4\ns2,5,6", "'s0' is not the name of a state"),
        ("s1", ",a1,a2\none,1,2\ntwo,3,4\nthree,5,6", "line 2: 'one' does not name a state"),
        ("s1", "state,a1,a3\ns1,1,2\ns2,3,4\ns3,5,6", "which column is which action"),
        ("s1", "state,action,q\ns1,a1,1\ns2,a1,(2)", "line 3, column 3: '.2.' is not a finite number"),
        ("s1", "state,action,q\ns1,a1,\ns2,a1,2\ns2,a2,2", "line 2, column 3: an empty cell"),
        ("signed", "state,action,q\n0,0,1\n2,0,1", "'2' is not the name of a state"),
        ("signed", "state,action,q\n0,0,1\n0,2,1", "line 3: '2' is not an action"),
        ("case", "state,action,q\na,GO,1", "'GO' could be 'go' or 'Go'"),
        ("from 1", "state,action,q\n0,1,1\n1,1,1\n2,1,1", "a state 0, but the MDP has none"),
        ("from 1", "state,action,q\n1,0,1\n3,1,1", "an action 0, but the MDP has none"),
    ],
)
def test_labels_that_could_be_misread_are_refused(task, text, words):
    write_mdp(*TASKS[task])
    Path("q.csv").write_text(text)
    with pytest.raises(tdgui.InputError, match=f"q.csv.*{words}"):
        read("q.csv")


def test_numbers_count_a_dimension_unless_all_are_its_names():
    def row_of_5(*priorities):
        Path("q.json").write_text(json.dumps({f"(0, {each})": [5 * (each == 2), 0] for each in priorities}))
        return tdgui.Run(env="tdgui/AccessControl-v0", initial_q="q.json").q[:, 0].argmax()

    assert row_of_5(2, 8) == 1 and row_of_5(2, 3) == 2


@pytest.mark.parametrize("algorithm", ["q-learning", "sarsa"])
@pytest.mark.parametrize("task", TASKS)
def test_a_log_goes_by_names(task, algorithm):
    states, actions = TASKS[task]
    write_mdp(states, actions)
    table = table_for(states, actions)
    start = table.reindex_like(read(0.0)).fillna(0).to_numpy()
    lines = []
    for step in range(12):
        state, next_state = states[step % len(states)], states[(step + 1) % len(states)]
        action, next_action = actions[step // 2 % len(actions)], actions[(step + 1) // 2 % len(actions)]
        ahead = table.loc[next_state, next_action] if algorithm == "sarsa" else table.loc[next_state].max()
        table.loc[state, action] = 1 + 0.5 * ahead
        lines.append((state, action, 1, next_state, next_action, table.loc[state, action]))
    pd.DataFrame(lines, columns=["state", "action", "reward", "next_state", "next_action", "q"]).to_csv("log.csv")
    report = tdgui.check("log.csv", env="m.csv", algorithm=algorithm, alpha=1, gamma=0.5, initial_q=start)
    assert str(report) == "All 12 updates agree with ours."


def test_a_next_action_of_minus_1_is_an_action_where_one_has_that_name():
    write_mdp(*TASKS["signed"])
    Path("log.csv").write_text("state,action,reward,next_state,next_action,q\n1,0,1,-1,-1,1.5")
    report = tdgui.check("log.csv", env="m.csv", algorithm="sarsa", alpha=1, gamma=0.5, initial_q=[[1, 3, 1]] * 3)
    assert report.ours == 2.5
