"""Labels that hold separators, that only describe their rows, or that count in another way than the task's names."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gymnasium import Env
from gymnasium.spaces import Discrete

import tdgui

LAKE = {"env": "FrozenLake-v1"}
POLE = {"env": "CartPole-v1", "buckets": [2, 2, 3, 3]}
BIAS = {"env": "tdgui/MaximizationBias-v0"}
BAIRD = {"env": "tdgui/Baird-v0"}
OWN = {"env": "m.csv"}
LONG = {"index_label": ["state", "action"], "header": ["q"]}


def table_for(task, states=None):
    """A table with another value in each cell."""
    world = tdgui.Run(**task).world
    values = np.arange(np.prod(world.shape)).reshape(world.shape) + 0.25
    return pd.DataFrame(values, states, world.action_names)


def reads_as(name, task, table):
    return np.array_equal(tdgui.Run(initial_q=name, **task).q, table.to_numpy())


def write_mdp(states, actions):
    rows = [f"{state},{action},{states[0]},1,1" for state in states for action in actions]
    Path("m.csv").write_text("\n".join(["state,action,next_state,probability,reward", *rows]))


def write_listed(table):
    document = {"states": list(table.index), "actions": list(table.columns), "q": table.to_numpy().tolist()}
    Path("q.json").write_text(json.dumps(document))


WRITERS = {
    "tabs": lambda table: table.to_csv(sep="\t"),
    "semicolons": lambda table: table.to_csv(sep=";", decimal=","),
    "unquoted": lambda table: table.to_csv().replace('"', ""),
    "printed": lambda table: table.to_string(),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("task", [LAKE, POLE], ids=["lake", "pole"])
@pytest.mark.parametrize("style", ["coordinates", "words"])
def test_a_label_is_not_split_at_its_own_commas_and_spaces(style, task, writer):
    places = list(product(*map(range, tdgui.Run(**task).world.buckets.counts)))
    states = [str(place) if style == "coordinates" else f"State {row}" for row, place in enumerate(places)]
    table = table_for(task, states)
    Path("q.txt").write_text(WRITERS[writer](table.iloc[::-1]))
    assert reads_as("q.txt", task, table)


def test_a_printed_heading_of_two_words_is_one_column():
    write_mdp(["home", "pub"], ["study", "go out", "sleep"])
    table = table_for(OWN)
    Path("q.txt").write_text(table.to_string())
    assert reads_as("q.txt", OWN, table)


def test_unclear_headings_are_not_skipped_above_the_name_of_a_printed_index():
    table = table_for(LAKE).set_axis(["up", "down", "left", "rihgt"], axis=1)
    Path("q.txt").write_text(table.rename_axis("state").to_string())
    with pytest.raises(tdgui.InputError, match="which column is which action"):
        tdgui.Run(initial_q="q.txt", **LAKE)


@pytest.mark.parametrize("writer", [pd.DataFrame.to_csv, lambda table: table.stack().to_csv(**LONG)])
def test_named_states_may_be_left_out_at_the_end(writer):
    Path("m.csv").write_text("s,a,s',p,r\nA,go,B,1,0\nA,jump,C,1,0\nB,go,C,1,0\nC,go,end,1,1")
    table = table_for(OWN, ["A", "B", "C", "end"])
    table.loc["C":] = 0
    Path("q.csv").write_text(writer(table[:2]))
    assert reads_as("q.csv", OWN, table)


@pytest.mark.parametrize("states", [["start", "middle", "terminal"], ["A", "B", "terminal"]])
def test_other_words_for_a_built_in_tasks_states_are_remarks(states):
    table = table_for(BIAS, states)
    table.to_csv("q.csv")
    write_listed(table)
    assert reads_as("q.csv", BIAS, table) and reads_as("q.json", BIAS, table)


def test_a_state_column_may_have_another_word_beside_names_that_are_in_order():
    table = table_for(BIAS, ["A", "B", "terminal"])
    table.to_csv("q.csv", index_label="state")
    assert reads_as("q.csv", BIAS, table)
    table.iloc[::-1].to_csv("q.csv", index_label="state")
    with pytest.raises(tdgui.InputError, match="'terminal' does not name a state"):
        tdgui.Run(initial_q="q.csv", **BIAS)


def test_listed_states_that_are_only_words_leave_the_rows_in_order():
    walk = {"env": "tdgui/RandomWalk-v0"}
    table = table_for(walk, list("LABCDER"))
    write_listed(table)
    assert reads_as("q.json", walk, table)


def test_listed_states_of_a_smaller_task_are_refused():
    write_listed(table_for(LAKE))
    with pytest.raises(tdgui.InputError, match=r"shape \(16, 4\)"):
        tdgui.Run(initial_q="q.json", env_options={"map_name": "8x8"}, **LAKE)


def test_listed_actions_that_are_out_of_order_and_partly_unknown_are_refused():
    write_listed(table_for(LAKE).set_axis(["up", "down", "left", "rihgt"], axis=1))
    with pytest.raises(tdgui.InputError, match=r"the actions .* should be numbers from 0, or left"):
        tdgui.Run(initial_q="q.json", **LAKE)


@pytest.mark.parametrize("label", ["s{}", "State {}"])
@pytest.mark.parametrize("task", [BAIRD, OWN], ids=["built-in", "own"])
def test_a_word_and_a_number_count_rows_where_no_name_has_that_word(task, label):
    write_mdp(["Class 1", "Class 2", "Pub"], ["study", "sleep"])
    table = table_for(task).rename(index=label.format)
    table.iloc[::-1].to_csv("q.csv")
    assert reads_as("q.csv", task, table)


def test_keys_that_say_action_are_not_states_with_those_numbers():
    write_mdp(["0", "1", "end"], ["stay", "go"])
    table = table_for(OWN).set_axis(["action_0", "action_1"], axis=1)
    Path("q.json").write_text(json.dumps(table.to_dict("list")))
    assert reads_as("q.json", OWN, table)


def test_a_square_table_by_action_is_not_transposed():
    write_mdp(["cool", "warm"], ["slow", "fast"])
    table = table_for(OWN).set_axis(["a0", "a1"], axis=1)
    table.to_json("q.json")
    assert reads_as("q.json", OWN, table)


def test_s_for_south_does_not_hide_the_state_of_a_record():
    table = table_for(LAKE).set_axis(list("WSEN"), axis=1)
    table.iloc[::-1].rename_axis("state").reset_index().to_json("q.json", orient="records")
    assert reads_as("q.json", LAKE, table)


class FromMinusOne(Env):
    observation_space = Discrete(2)
    action_space = Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 1, 0.0, False, False, {}


def check_log(lines, **settings):
    """With α = 0.5 and γ = 0, each q is half of the cell's earlier value."""
    Path("log.csv").write_text("\n".join(["state,action,reward,next_state,q", *lines]))
    return str(tdgui.check("log.csv", alpha=0.5, gamma=0, **settings))


@pytest.mark.parametrize("lines", [["0,0,0,1,1", "1,1,0,1,2"], ["0,-1,0,1,1", "1,0,0,1,2"]], ids=["columns", "own"])
def test_a_logs_actions_are_columns_unless_only_the_environments_numbers_fit(lines):
    assert check_log(lines, env=FromMinusOne(), initial_q=[[2, 4, 6]] * 2) == "All 2 updates agree with ours."


def test_a_logs_numbers_are_rows_whatever_numbers_a_built_in_tasks_names_have():
    start = [[2 * state, 0] for state in range(7)]
    assert check_log(["1,0,0,2,1", "2,0,0,3,2"], initial_q=start, **BAIRD) == "All 2 updates agree with ours."
