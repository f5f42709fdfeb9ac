"""A study's folder resumes, opens, and never mixes or loses results."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import ROOT

import tdgui
from tdgui.charts.figures import export_picture
from tdgui.charts.study import study_picture, usual_figures
from tdgui.studies import batches, runner, training, workers
from tdgui.studies.design import Figure

STORED = ROOT / "tests" / "fixtures" / "0.1.0"
SWEEP = {"episodes": 20, "seeds": 8, "vary": {"alpha": [0.1, 0.5]}}
LOTTERY = """
import gymnasium
from pathlib import Path

class Lottery(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        won = self.np_random.random() < 0.1
        return 1, float(Path("prize.txt").read_text()) * won, True, False, {}
"""


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    """So that small studies have a batch for each seed, on any machine."""
    monkeypatch.setattr(runner, "cores_for", lambda scheduler: 16)


@pytest.fixture(autouse=True)
def trained(monkeypatch):
    """The parts that were trained. Threads stand in for processes, which are slow to start."""
    parts = []
    monkeypatch.setattr(workers, "_processes", workers._threads)
    monkeypatch.setattr(workers, "run_batch", lambda b, cancel: parts.append(b.part) or training.run_batch(b, cancel))
    return parts


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*.*")}


def rewrite(path, **changes):
    with np.load(path) as stored:
        arrays = {name: changes.get(name.replace("/", "_"), lambda same: same)(stored[name]) for name in stored}
    np.savez(path, **arrays)


def test_a_study_resumes_with_a_recheck_and_what_is_missing_or_damaged(trained, caplog):
    whole = tdgui.study("cliff", **SWEEP, out="results").returns
    Path("results/batches/0-3.npz").write_bytes(b"cut short")
    Path("results/batches/1-7.npz").unlink()
    trained.clear()
    assert (tdgui.study("results/study.toml", out="results").returns == whole).all()
    assert len(trained) == 2 + 2 and {"0-3", "1-7"} <= {part.key for part in trained}
    assert "resumed 14 of 16" in caplog.text


def test_batches_of_other_sizes_resume(monkeypatch):
    whole = tdgui.study("cliff", **SWEEP, out="results").returns
    for key in ("0-1", "0-2", "0-7", "1-0"):
        Path(f"results/batches/{key}.npz").unlink()
    monkeypatch.setattr(batches, "FEWEST_BATCHES", 3)
    assert (tdgui.study("cliff", **SWEEP, out="results").returns == whole).all()
    assert (tdgui.load_study("results").returns == whole).all()


@pytest.mark.parametrize(("name", "env"), [("study", None), ("python-study", "tasks.py:Ring")])
def test_a_folder_of_release_0_1_0_opens_and_resumes(name, env, monkeypatch, caplog):
    monkeypatch.setattr(tdgui, "__version__", "7.0.0")
    shutil.copytree(STORED / name, name)
    stored, returns = pd.read_csv(f"{name}/summary.csv"), np.load(f"{name}/arrays/0-return.npy")
    opened = tdgui.load_study(name)  # its environment's file is not even here
    means = [opened.values(i, metric).mean() for i in range(len(opened.configurations)) for metric in opened.metrics]
    assert means == approx(stored["mean"].tolist())
    assert all(study_picture(opened, figure).note for figure in usual_figures(opened))

    shutil.copy(STORED / "tasks.py", ".")
    Path(f"{name}/batches/0-1.npz").unlink()
    resumed = tdgui.study(f"{name}/study.toml", out=name, **({"env": env} if env else {}))
    assert (resumed.returns[0] == returns).all()
    assert f"resumed {resumed.study.runs - 1} of {resumed.study.runs}" in caplog.text


def test_a_seed_of_release_0_1_0_opens_as_it_ran_though_new_runs_count_differently():
    shutil.copytree(STORED / "counted-study", "study")
    opened, returns = tdgui.load_study("study"), np.load("study/arrays/0-return.npy")
    assert all((opened.run(0, seed).train().returns == returns[seed]).all() for seed in range(2))
    with pytest.raises(tdgui.InputError):
        tdgui.study("study/study.toml", out="study")
    again = tdgui.study("study/study.toml", out="new")
    assert (again.returns[0] != returns).any()
    assert (tdgui.load_study("new").run(0, 1).train().returns == again.returns[0, 1]).all()


def test_a_folder_with_tables_and_no_batches_opens_and_is_kept_when_run_again():
    shutil.copytree(STORED / "study", "study")
    whole = tdgui.load_study("study")
    returns, ranking = whole.returns, whole.ranking("error")
    shutil.rmtree("study/batches")
    before = contents("study")
    opened = tdgui.load_study("study/study.toml")
    assert (opened.returns == returns).all() and opened.ranking("error") == ranking and opened.steps == whole.steps
    assert {figure.kind for figure in usual_figures(opened)} == {"curves", "ranking"}
    tdgui.study("study/study.toml", out="study")
    assert contents("study/earlier-1") == before


def test_results_that_this_version_does_not_repeat_still_open_and_are_not_added_to():
    returns = tdgui.study("cliff", **SWEEP, out="results").returns
    for path in Path("results/batches").glob("1-*"):
        rewrite(path, curve_return=lambda old: old + 1)
    before = contents("results")
    with pytest.raises(tdgui.InputError, match="5' no longer gives its stored result"):
        tdgui.study("cliff", **SWEEP, out="results")
    assert contents("results") == before and (tdgui.load_study("results").returns[1] == returns[1] + 1).all()


def test_results_that_were_measured_otherwise_are_set_aside_and_redone():
    errors = tdgui.study("cliff", **SWEEP, out="results").values(0, "error")
    for path in Path("results/batches").iterdir():
        rewrite(path, metric_error=lambda old: 2 * old)
    assert (tdgui.study("cliff", **SWEEP, out="results").values(0, "error") == errors).all()
    assert (tdgui.load_study("results/earlier-1").values(0, "error") == 2 * errors).all()


def test_a_change_outside_the_environments_file_is_noticed_though_few_seeds_meet_it():
    Path("lottery.py").write_text(LOTTERY)
    Path("prize.txt").write_text("1")
    small = {"env": "lottery.py", "episodes": 3, "seeds": 20, "out": "results"}
    assert 0 < np.count_nonzero(tdgui.study(**small).values(0, "return")) < 8
    Path("lottery.py").write_text(LOTTERY + "# A comment changes nothing.")
    tdgui.study(**small)
    before = contents("results")
    for prize in ("2", "-1"):
        Path("prize.txt").write_text(prize)
        with pytest.raises(tdgui.InputError, match="different study"):
            tdgui.study(**small)
    assert contents("results") == before


def test_a_table_file_is_found_from_the_folder_and_a_changed_cell_is_noticed():
    table = np.zeros((48, 4))
    np.save("first.npy", table)
    tdgui.study("cliff", **SWEEP, initial_q="first.npy", out="results")
    tdgui.study("results/study.toml", out="results")
    table[40, 0] = 1  # on the cliff, where no run ever stands
    np.save("first.npy", table)
    with pytest.raises(tdgui.InputError, match="different study"):
        tdgui.study("cliff", **SWEEP, initial_q="first.npy", out="results")
    Path("first.npy").unlink()
    assert tdgui.load_study("results").runs_done == 16


def test_opening_a_folder_runs_none_of_its_code():
    shutil.copytree(STORED / "python-study", "study")
    Path("tasks.py").write_text("open('ran', 'w')")
    opened = tdgui.load_study("study")
    export_picture(study_picture(opened, Figure()), "curves.csv")
    with pytest.raises(tdgui.InputError, match="runs Python code"):
        opened.run()
    assert not Path("ran").exists()


def test_once_a_step_contradicts_the_tasks_table_no_seed_keeps_numbers_from_it():
    table = "P = {s: {a: [(1.0, 1, 0.0, True)] for a in (0, 1)} for s in (0, 1)}; initial_state_distrib = [1.0, 0.0]"
    Path("lottery.py").write_text(f"{LOTTERY.replace('0.1', '0.001')}    {table}")
    Path("prize.txt").write_text("1")
    assert "error" in tdgui.study(env="lottery.py", episodes=1, seeds=2).metrics
    result = tdgui.study(env="lottery.py", episodes=500, seeds=6, out="results")
    assert 0 < np.count_nonzero(result.values(0, "return")) < 6
    assert result.metrics == tdgui.load_study("results").metrics == ["return", "length"]
    tdgui.study(env="lottery.py", episodes=500, seeds=6, out="results")
    assert not Path("results/earlier-1").exists()
