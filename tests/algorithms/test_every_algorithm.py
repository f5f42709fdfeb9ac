"""What holds for every built-in algorithm. A new file in `algorithms/` is tested here with no further work."""

import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from support import holds_as_printed, same_bits

import tdgui
from tdgui.learning.registry import built_in, built_ins
from tdgui.run.arithmetic import arithmetic

GRID = {
    "env": "tdgui/Grid-v0",
    "env_options": {"map": "step = -0.1\nslip = 0.3\n1 = 0.7\nS.1\n.#H\nC.G"},
    "max_steps": 25,
    "gamma": 0.9,
    "epsilon": 0.3,
}
TURNED_ON = {"lambda_": 0.7, "n_step": 3, "planning_steps": 3}


@pytest.fixture(params=list(built_ins()))
def method(request):
    algorithm = built_in(request.param)
    return {"algorithm": request.param} | {name: value for name, value in TURNED_ON.items() if algorithm.asks(name)}


def all_bits(run):
    return [part.tobytes() for part in (run.q, run.visits, run.returns, *run.memory.values())]


def in_the_interpreter(method):
    """The same method from a copy of its file, with a line that numba cannot compile."""
    source = built_in(method["algorithm"]).code.source
    Path("slow.py").write_text(re.sub(r"(?s)(def learn.*?:\n)", r"\1    import fractions\n", source), encoding="utf-8")
    return method | {"algorithm": "slow.py"}


def test_it_is_a_short_file_whose_copy_does_the_same_in_the_interpreter(method):
    run = tdgui.train(**GRID, **method, steps=200)
    assert len(run.algorithm.code.source.splitlines()) < 35 and run.q.any()
    interpreted = tdgui.train(**GRID, **in_the_interpreter(method), steps=200)
    assert interpreted.learners.program.why_in_python and all_bits(interpreted) == all_bits(run)


def test_it_starts_from_initial_q(method):
    """Where every step pays 1 for ever, 1 / (1 − γ) is already right, and nothing may move it."""
    if built_in(method["algorithm"]).declared.differential or method["algorithm"] == "dyna-q-plus":
        pytest.skip("it is meant to learn other values than discounted returns")
    endless = {"env_options": {"map": "step = 1\nS..\n..."}, "gamma": 0.75, "steps": 300}
    right = tdgui.train(**GRID | endless, **method, initial_q=4)
    assert right.q == approx(np.full_like(right.q, 4), abs=1e-12)
    wrong = tdgui.train(**GRID | endless, **method, initial_q=5)
    assert wrong.q.min() < 4.999


@pytest.mark.parametrize("compiled", [False, pytest.param(True, marks=pytest.mark.thorough)])
def test_its_copy_never_takes_or_looks_at_a_masked_action(method, compiled):
    Path("copy.py").write_text(built_in(method["algorithm"]).code.source, encoding="utf-8")
    method = method | {"algorithm": "copy.py"} if compiled else in_the_interpreter(method)
    taxi = {"env": "Taxi-v4", "action_mask": True, "steps": 200, "max_steps": 50, "gamma": 0.3}
    plain = tdgui.train(**taxi, **method)
    assert bool(plain.learners.program.why_in_python) != compiled
    assert plain.returns.min() >= -50  # an illegal move would cost 10
    if not plain.algorithm.predicts:
        allowed = plain.world.allowed
        tempting = tdgui.train(**taxi, **method, initial_q=np.where(allowed, 0, 1000))
        assert not plain.visits[~allowed].any() and (tempting.q[~allowed] == 1000).all()
        assert (tempting.q[allowed] == plain.q[allowed]).all()


def test_it_is_undone_and_saved_whole(method):
    run = tdgui.train(**GRID, **method, steps=203)
    then = all_bits(run)
    run.save("run.tdrun")
    later = all_bits(run.train(steps=100))
    run.back(100)
    assert all_bits(run) == then
    loaded = tdgui.load("run.tdrun")
    assert all_bits(loaded) == then and all_bits(loaded.train(steps=100)) == later


def test_a_study_gives_each_seed_its_single_run(method):
    result = tdgui.study(**GRID, **method, episodes=20, seeds=3, workers=1)
    alone = [tdgui.train(**GRID, **method, episodes=20, seed=seed) for seed in range(3)]
    assert (result.returns[0] == [run.returns for run in alone]).all()
    assert result.mean_tables(0)[0] == approx(np.mean([run.q for run in alone], axis=0))


def test_its_sums_hold_as_printed_and_watching_changes_nothing(method):
    run = tdgui.train(**GRID, **method, steps=300)
    sums = 0
    for _ in range(60):
        q, step = run.q, run.step()
        for line in arithmetic(step):
            assert line.kind != "update" or line.numbers
            if line.numbers and line.kind != "test":
                assert holds_as_printed(line.numbers, line.result), line
                sums += 1
        for state, action, _, after, _ in step.moves.tolist():
            q[state, action] = after
        assert (q == run.q).all(), "the step lists every cell that moved"
    assert sums >= 5 and same_bits(run, tdgui.train(**GRID, **method, steps=360))
