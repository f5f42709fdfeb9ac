from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import tdgui
from tdgui.studies import batches, store

SWEEP = {"episodes": 40, "seeds": 20, "seed": 5, "vary": {"algorithm": ["sarsa", "q-learning"], "alpha": [0.1, 0.5]}}


def test_each_run_is_the_run_that_train_gives():
    result = tdgui.study("cliff", **SWEEP, eval_every=10)
    assert result.returns.shape == (4, 20, 40)
    alone = tdgui.train("cliff", episodes=40, algorithm="q-learning", alpha=0.1, seed=5 + 13)
    assert (result.returns[2, 13] == alone.returns).all() and (result.run(2, 13).train().q == alone.q).all()
    assert result.values(2, "greedy_return")[13] == approx(alone.evaluate().mean)
    assert result.values(2, "error")[13] == approx(alone.truth().rms_error(alone.q))


@pytest.mark.parametrize(
    "method", [{"lambda_": 0.9}, {"planning_steps": 3}, {"algorithm": "monte-carlo"}, {"algorithm": "double-q"}]
)
def test_a_batch_shares_nothing_between_its_seeds(method):
    result = tdgui.study(env="FrozenLake8x8-v1", initial_q=1, steps=3000, seeds=64, **method)
    alone = tdgui.train(env="FrozenLake8x8-v1", initial_q=1, steps=3000, seed=63, **method)
    assert (result.lengths[0, 63, : alone.episodes] == alone.lengths).all()
    assert np.isnan(result.returns[0, 63, alone.episodes :]).all()


def test_results_do_not_depend_on_the_workers():
    one, three = (tdgui.study("cliff", **SWEEP, workers=workers) for workers in (1, 3))
    assert (one.returns == three.returns).all() and (one.mean_tables(1)[0] == three.mean_tables(1)[0]).all()


def test_python_environments_run_in_processes():
    class Doubled(gymnasium.RewardWrapper):
        def reward(self, reward):
            return 2 * reward

    result = tdgui.study(env=Doubled(gymnasium.make("CartPole-v1")), episodes=10, seeds=3, workers=2, evaluate=False)
    assert (
        result.returns[0, 2] == tdgui.train(env=Doubled(gymnasium.make("CartPole-v1")), episodes=10, seed=2).returns
    ).all()


@pytest.mark.thorough
def test_an_id_registered_here_reaches_the_workers_and_its_folder_tells_versions_apart():
    class Paying(gymnasium.RewardWrapper):
        def __init__(self, pay):
            super().__init__(gymnasium.make("CliffWalking-v1"))
            self.pay = pay

        def reward(self, reward):
            return self.pay

    small = {"max_steps": 1, "episodes": 1, "seeds": 1, "workers": 1, "evaluate": False}
    gymnasium.register("Paying-v0", lambda: Paying(3))
    assert tdgui.study(env="Paying-v0", **small).returns.item() == 3
    for _ in range(2):
        assert tdgui.study(env=Paying(1), out="results", **small).returns.item() == 1
    with pytest.raises(tdgui.InputError, match="different study"):
        tdgui.study(env=Paying(2), out="results", **small)


def test_bands_are_what_scipy_and_numpy_say():
    result = tdgui.study("cliff", **SWEEP)
    returns = result.returns[1]
    low, high = stats.t.interval(0.95, 19, returns.mean(axis=0), stats.sem(returns))
    assert (result.curve(1).low, result.curve(1).high) == (approx(low), approx(high))
    assert result.curve(1, band="sd").high == approx(returns.mean(axis=0) + returns.std(axis=0, ddof=1))
    assert result.curve(1, band="se").low == approx(returns.mean(axis=0) - stats.sem(returns))
    assert result.curve(1, band="quartiles").low == approx(np.percentile(returns, 25, axis=0))


def test_curves_by_step_show_the_episode_under_way():
    result = tdgui.study("cliff", episodes=30, seeds=4)
    curve = result.curve(0, by="step")
    by_step = [
        np.repeat(returns, lengths.astype(int))
        for returns, lengths in zip(result.returns[0], result.lengths[0], strict=True)
    ]
    assert curve.y == approx([np.mean([each[int(np.ceil(x)) - 1] for each in by_step]) for x in curve.x])


def test_metrics_over_a_span_and_to_a_mark():
    result = tdgui.study("cliff", episodes=60, seeds=5, span=(11, 20), mark=-60)
    assert result.values(0, "return") == approx(result.returns[0, :, 10:20].mean(axis=1))
    for returns, lengths, steps in zip(
        result.returns[0], result.lengths[0], result.values(0, "steps_to_mark"), strict=True
    ):
        reached = next((k for k in range(10, 61) if returns[k - 10 : k].mean() >= -60), 60)
        assert steps == lengths[:reached].sum()


def test_running_summaries_agree_with_kept_curves(monkeypatch):
    whole = tdgui.study("cliff", **SWEEP)
    monkeypatch.setattr(batches, "KEPT_VALUES", 100)
    monkeypatch.setattr(store, "IN_MEMORY", 0)
    monkeypatch.setattr("tdgui.studies.every_episode.IN_MEMORY", 0)
    lean = tdgui.study("cliff", **SWEEP)
    assert not lean.kept_every_curve and lean.curve(3).low == approx(whole.curve(3).low)
    assert isinstance(lean.returns, np.memmap) and (lean.returns == whole.returns).all()


def test_the_ranking_says_what_cannot_be_told_apart_and_reruns_on_fresh_seeds():
    result = tdgui.study("cliff", episodes=50, seeds=30, vary={"alpha": [0.05, 0.5, 0.501]})
    first, second, last = result.ranking()
    assert (first.verdict, second.verdict, last.verdict, last.configuration) == (
        "best",
        "cannot be told from best",
        "worse",
        0,
    )
    again = tdgui.study(result.best_again())
    assert len(again.configurations) == 2 and again.seeds(0).tolist() == list(range(30, 60))


def test_diverged_runs_are_counted_and_ranked_last():
    result = tdgui.study(
        "cliff", lambda_=1, alpha=1, epsilon=1, steps=100_000, seeds=4, vary={"trace": ["accumulating", "replacing"]}
    )
    assert result.diverged.tolist() == [4, 0] and "4 diverged" in result.ranking()[-1].verdict


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"alpha": [0.5, 2]}}, "configuration 'α 2'.*alpha"),
        ({"vary": {"algorithm": ["double-q"], "lambda_": [0.5]}}, "Double Q-learning, λ 0.5"),
        ({"vary": {"alpah": [0.5]}}, "Did you mean 'alpha'"),
        ({"vary": {"alpha": []}}, "at least one"),
        ({"vary": {"alpha": [0.1] * 200, "gamma": [0.9] * 200}}, "over the limit"),
        ({"seeds": 10**9}, "over the limit"),
        ({"lambda_": 0.9, "vary": {"n_step": [1, 3]}}, "cannot be combined with lambda"),
        ({"span": (900, 999)}, "after the last episode"),
        ({"seeds": 0}, "seeds"),
        ({"workers": 0}, "workers"),
    ],
)
def test_a_bad_study_is_refused_before_anything_runs(options, words):
    with pytest.raises(tdgui.InputError, match=words):
        tdgui.study("cliff", out="results", **options)
    assert not list(Path().glob("results/batches/*"))


def test_a_folder_with_a_different_study_is_left_alone():
    tdgui.study("cliff", episodes=5, seeds=2, out="results")
    before = {path: path.read_bytes() for path in Path("results").rglob("*.*")}
    with pytest.raises(tdgui.InputError, match="different study"):
        tdgui.study("cliff", episodes=5, seeds=2, alpha=0.2, out="results")
    assert before == {path: path.read_bytes() for path in Path("results").rglob("*.*")}


def test_the_folder_holds_tidy_tables_in_which_names_stay_text():
    result = tdgui.study(
        "cliff", episodes=5, seeds=3, configurations=[{"name": "=1+1"}], vary={"alpha": [0.1, 0.5]}, out="out"
    )
    runs, summary = pd.read_csv("out/runs.csv"), pd.read_csv("out/summary.csv").query("metric == 'return'")
    assert runs.configuration[0] == "'=1+1, α 0.1" and runs.seed.tolist() == [0, 1, 2] * 2
    assert summary["mean"].tolist() == approx(runs.groupby("alpha")["return"].mean().tolist())
    assert (np.load("out/arrays/1-return.npy") == result.returns[1]).all()
    assert "numba" in Path("out/study.toml").read_text()
