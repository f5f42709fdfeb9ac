"""Transition graphs as data, and as files."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tdgui
from tdgui.charts.figures import export_picture
from tdgui.charts.graph.of_world import has_graph, values_of, whole_outline, world_graph
from tdgui.charts.graph.picture import TANGLED, Highlights, Values
from tdgui.charts.layouts import layout_of


def world_of(table):
    return tdgui.Run(env=table).world


def overlap(one, other):
    return abs(one.x - other.x) < (one.width + other.width) / 2 - 1 and (
        abs(one.y - other.y) < (one.height + other.height) / 2 - 1
    )


def arrows_of(graph):
    names = {state.number: state.name for state in graph.outline.states}
    actions = graph.outline.actions
    return {(names[a.state], actions[a.action], names[a.next_state], a.label) for a in graph.outline.arrows}


def test_the_robot_is_drawn_as_in_the_book():
    world = world_of("tdgui/RecyclingRobot-v0")
    q = np.array([[-2.0, -1.0, 0.0], [3.0, 3.0, 3.0]])  # recharge is not on offer when high
    graph = world_graph(world, values_of(world, q), Highlights(0, (1, 0, 0, -3.0)))
    assert arrows_of(graph) == {
        ("high", "search", "high", "0.8, +2"),
        ("high", "search", "low", "0.2, +2"),
        ("high", "wait", "high", "1, +1"),
        ("low", "search", "low", "0.6, +2"),
        ("low", "search", "high", "0.4, −3"),
        ("low", "wait", "low", "1, +1"),
        ("low", "recharge", "high", "1, 0"),
    }
    assert [text.text for text in graph.texts if text.ink == "greedy"] == ["wait", "−1"]
    assert graph.values.v.tolist() == [-1, 3]
    (taken,) = (line for line in graph.lines if line.ink == "agent" and line.head)
    assert graph.placement.states[0].grown(1).holds(*taken.head[0])
    assert [shape.box for shape in graph.shapes if shape.ink == "agent"] == [graph.placement.states[0]]


def test_terminal_states_and_endings():
    world = world_of({"a": {"go": [(1 / 3, "b", 1, True), (1 / 3, "a", 0, True), (1 / 3, "a", 5, False)]}})
    graph = world_graph(world, Values(), Highlights(0, (0, 0, 0, 5.0)))
    assert [(state.name, state.terminal) for state in graph.outline.states] == [("a", False), ("b", True)]
    assert {arrow[2:] for arrow in arrows_of(graph)} == {("b", "1/3, +1"), ("a", "1/3, 0, ends"), ("a", "1/3, +5")}
    assert [text.text for text in graph.texts if text.bold and text.backed] == ["1/3, +5"]


@settings(max_examples=25)
@given(
    st.lists(
        st.lists(st.lists(st.integers(0, 4), min_size=1, max_size=3), min_size=1, max_size=3), min_size=1, max_size=4
    )
)
def test_nothing_overlaps_and_each_arrow_joins_its_own_nodes(shape):
    table = {
        f"state {s}": {
            f"a{a}": [(1 / len(ahead), f"state {t}", k, False) for k, t in enumerate(ahead)]
            for a, ahead in enumerate(actions)
        }
        for s, actions in enumerate(shape)
    }
    graph = world_graph(world_of(table), Values(), Highlights())
    placed = graph.placement
    assert len(placed.routes) == sum(len(ahead) for actions in shape for ahead in actions)
    boxes = [*placed.states.values(), *placed.actions.values(), *(route.label for route in placed.routes)]
    if graph.outline.detours <= TANGLED:  # a ring shows only some of its labels at a time, and shares curves
        assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))
        assert len({route.curve for route in placed.routes}) == len(placed.routes)
    for arrow, route in zip(graph.outline.arrows, placed.routes, strict=True):
        source = placed.actions.get((arrow.state, arrow.action), placed.states[arrow.state])
        assert source.grown(2).holds(*route.curve[0]) and placed.states[arrow.next_state].grown(2).holds(*route.tip)


@pytest.mark.parametrize("state", [0, 6])
def test_states_that_all_lead_to_each_other_show_one_states_arrows_with_nothing_overlapping(state):
    graph = world_graph(world_of("tdgui/Baird-v0"), Values(), Highlights(agent=state))
    placed = graph.placement
    tips = [line.head[0] for line in graph.lines if line.head]
    assert len(tips) == 7 and all(any(box.grown(2).holds(*tip) for tip in tips) for box in placed.states.values())
    assert sorted(text.text for text in graph.texts if "," in text.text) == ["1, 0", *["1/6, 0"] * 6]
    routes = zip(graph.outline.arrows, placed.routes, strict=True)
    labels = [route.label for arrow, route in routes if arrow.state == state]
    boxes = [*placed.states.values(), *placed.actions.values(), *labels]
    assert not any(overlap(*pair) for pair in itertools.combinations(boxes, 2))
    assert placed.size[0] < 800 and placed.size[1] < 400  # so that a laptop's pane shows all of it


@pytest.mark.parametrize(("states", "is_whole"), [(36, True), (300, False)])
def test_a_large_table_is_drawn_around_the_last_step(states, is_whole):
    spread = [0.9, 0.09, 0.009, 0.001][: 1 if is_whole else 4]
    table = {
        s: {
            a: [(p / sum(spread), min(s + k + 1, states - 1), a, False) for k, p in enumerate(spread)] for a in range(4)
        }
        for s in range(states)
    }
    world = world_of(table)
    assert has_graph(world) and (whole_outline(world) is not None) == is_whole
    next_state = 20 + len(spread)
    graph = world_graph(world, values_of(world, np.zeros(world.shape)), Highlights(next_state, (20, 3, next_state, 3)))
    assert len(graph.outline.states) == (36 if is_whole else 4)
    assert [text.text for text in graph.texts if text.bold and text.backed] == ["1, +3" if is_whole else "0.001, +3"]


def test_the_map_of_a_large_table_names_its_states_and_actions():
    table = {
        f"room {s}": {way: [(1, f"room {(s + 1) % 49}", 0, False)] for way in ("left", "right")} for s in range(49)
    }
    layout = layout_of(world_of(table))
    assert [text for _, text in layout.y_ticks] == [f"room {s}" for s in range(0, 49, 7)]
    assert (layout.names[layout.states[2, 3]], layout.glyphs) == ("room 17", ("L", "R"))


def test_names_stay_text_in_files():
    world = world_of({"$a_1$": {"=go": [(1, "<b>", 1, False)], 'say "\\N"': [(1, "$a_1$", 0, False)]}})
    graph = world_graph(world, values_of(world, np.array([[2.5, 1.0], [0, 0]])), Highlights())
    export_picture(graph, "graph.svg")
    export_picture(graph, "graph.csv")
    assert all(f"<!-- {name} -->" in Path("graph.svg").read_text() for name in ("$a_1$", "&lt;b&gt;", "=go", "2.5"))
    rows = list(csv.reader(Path("graph.csv").read_text().splitlines()))
    assert rows[1:] == [["$a_1$", "'=go", "2.5", "2.5"], ["$a_1$", 'say "\\N"', "1.0", "2.5"]]
