"""King's moves, gusts, jumps, noise, and maps that change."""

from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from pytest import approx
from support import same_bits

import tdgui
from tdgui.worlds.grids.text import parse_map

KING = [(-1, 0), (0, 1), (1, 0), (0, -1), (-1, 1), (1, 1), (1, -1), (-1, -1), (0, 0)]
DETOUR = "step = -1\nS.G\n...\nchange = 400\nS#G\n..."


def chances(outcomes):
    found = Counter()
    for chance, next_state, *_ in outcomes:
        found[next_state] += chance
    return dict(found)


def table(text, **options):
    return gymnasium.make("tdgui/Grid-v0", map=text, **options).unwrapped.P


def test_kings_moves_in_a_gusty_wind_are_the_books():
    ours = gymnasium.make("tdgui/Windy-v0", moves=9, gusts=2 / 3).unwrapped.P
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    for state in set(range(70)) - {37}:
        row, column = divmod(state, 10)
        pushes = [wind[column] + gust for gust in (-1, 0, 1)] if wind[column] else [0]
        for action, (down, right) in enumerate(KING):
            ends = [np.clip(row + down - push, 0, 6) * 10 + np.clip(column + right, 0, 9) for push in pushes]
            assert chances(ours[state][action]) == approx(chances([(1 / len(ends), end) for end in ends]))


@pytest.mark.parametrize(("moves", "steps"), [(4, 15), (8, 7), (9, 7)])
def test_the_shortest_way_through_the_wind(moves, steps):
    assert tdgui.solve(env="tdgui/Windy-v0", env_options={"moves": moves}, max_steps=50).best_return == -steps


def test_a_king_passes_walls_and_slips_to_the_nearest_directions():
    assert table("moves = 8\nS#\n#G")[0][5] == [(1, 3, 1, True)]
    centre = table("moves = 9\nslip = 1/5\n...\n.S.\n..G")[4]
    assert chances(centre[0]) == approx({0: 0.1, 1: 0.8, 2: 0.1}) and chances(centre[8]) == {4: 1}


def test_noise_is_added_to_every_reward():
    options = {"map": "S.G", "step": -1, "noise": 3}
    run = tdgui.train(env="tdgui/Grid-v0", env_options=options, max_steps=1, episodes=20_000)
    assert run.returns.mean() == approx(-1, abs=0.1) and run.returns.std() == approx(3, abs=0.1)


def test_a_map_files_numbers_can_be_set_and_swept():
    Path("mine.map").write_text("slip = 0.5\n1 = 2\nS1G")
    assert tdgui.solve(env="mine.map", env_options={"slip": 0, "1": 5}, gamma=0).v[0] == 5
    study = tdgui.study(env="mine.map", env_options={"slip": 0, "1": 0}, vary={"env_options.goal": [1, 7]}, seeds=2)
    assert [study.values(i, "greedy_return").mean() for i in range(2)] == [1, 7]


def test_a_map_changes_at_its_step_and_the_answer_follows():
    task = {"env": "tdgui/Grid-v0", "env_options": {"map": DETOUR}, "gamma": 1, "alpha": 1, "steps": 2000}
    run = tdgui.Run(**task).train(steps=399)
    assert run.evaluate().mean == run.truth().best_return == -1
    run.step()
    assert run.truth().best_return == -3 and run.evaluate().truncated == 1
    assert run.train().evaluate().mean == -3
    run.go_to(step=399)
    assert run.truth().best_return == -1
    run.save("run.tdrun")
    assert same_bits(tdgui.load("run.tdrun").train(), tdgui.train(**task))

    study = tdgui.study(**task, vary={"env_options.change": [400, 5000]}, seeds=2, epsilon=1)
    assert [study.values(i, "greedy_return").mean() for i in range(2)] == [-3, -1]
    assert [study.values(i, "error").max() for i in range(2)] == [0, 0]


def test_the_first_step_on_a_new_map_is_the_one_after_the_change():
    text = "S.G\nchange = 1\nS.#\nchange = 2\n.SG"
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": text})
    env = gymnasium.make("tdgui/Grid-v0", map=text)
    env.reset()
    assert [run.step("right").next_state for _ in range(3)] == [env.step(1)[0] for _ in range(3)] == [1, 1, 2]
    assert run.state == env.reset()[0] == 1


@pytest.mark.parametrize(("task", "lengths"), [("BlockingMaze", [10, 16]), ("ShortcutMaze", [16, 10])])
def test_the_books_mazes(task, lengths):
    run = tdgui.Run(env=f"tdgui/{task}-v0", gamma=0.5)
    found = [run.truth().v[48], run.train(steps=3000).truth().v[48]]
    assert found == [0.5 ** (length - 1) for length in lengths]


def test_edits_keep_the_other_layouts_and_leave_no_half_of_a_jump():
    later = parse_map(DETOUR).at(400).with_jump((1, 0), (1, 2), 4)
    assert parse_map(later.text()).layouts == {0: ("S.G", "..."), 400: ("S#G", "A.a")}
    assert parse_map(later.resized(2, 2).text()).layouts == {0: ("S.", ".."), 400: ("S#", "..")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("moves = 6\nSG", "moves = 6: it should be 4, 8"),
        ("A = 1\nSAG", "one cell a to land on"),
        ("SAaG", "cell A with no reward"),
        ("SG\nchange = 5\nS.G", "from step 5 is 1x3"),
        ("SG\nchange = 5", "from step 5 has no start"),
        ("SG\nchange = 5\nGS\nchange = 5\nSG", "line 4.*above 5"),
        ("noise = -1\nSG", "cannot be negative"),
    ],
)
def test_a_bad_map_says_why(text, message):
    with pytest.raises(tdgui.InputError, match=message):
        parse_map(text)
