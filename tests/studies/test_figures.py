"""A study's figures and tables are its data, or say how that was reduced."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import tdgui
from tdgui.charts import figures
from tdgui.charts.colours import algorithm_colour
from tdgui.charts.study import study_picture
from tdgui.charts.study_lines import pens
from tdgui.studies import batches
from tdgui.studies.design import Figure
from tdgui.studies.sources import design


def drawn(result, **figure):
    picture = study_picture(result, Figure(**figure))
    figures.export_picture(picture, "figure.csv")
    return picture, pd.read_csv("figure.csv")


def test_with_a_budget_in_steps_a_curve_ends_with_its_shortest_run():
    result = tdgui.study("cliff", steps=3000, seeds=10, out="out")
    episodes = np.sum(~np.isnan(result.returns[0]), axis=1)
    chart, table = drawn(result)
    assert episodes.min() < episodes.max() and "shortest run" in chart.note
    assert table.Return.tolist() == approx(result.returns[0, :, : episodes.min()].mean(axis=0))
    tidy = pd.read_csv("out/curves.csv").query("curve == 'return'")
    assert set(table.seeds) == set(tidy.seeds) == {10} and tidy.episode.max() == episodes.min()


def test_runs_that_diverge_are_counted_point_by_point():
    wild = {"algorithm": "sarsa", "lambda_": 1, "alpha": 1, "trace": "accumulating", "max_steps": 50}
    result = tdgui.study("cliff", **wild, episodes=60, seeds=6)
    counts = np.sum(~np.isnan(result.returns[0]), axis=0)
    chart, table = drawn(result)
    assert table.seeds.tolist() == counts.tolist() and len(set(counts)) > 2
    assert f"{counts[counts > 0].min()} to {counts.max()} seeds" in chart.note and "diverged" in chart.note


def test_a_sample_of_the_seeds_is_called_one(monkeypatch):
    monkeypatch.setattr(batches, "KEPT_VALUES", 200)
    result = tdgui.study("cliff", episodes=10, seeds=32)
    assert "32 seeds" in drawn(result)[0].note and "sample" not in drawn(result)[0].note
    for figure in ({"band": "quartiles"}, {"by": "step"}):
        assert "4 seeds; a sample" in drawn(result, **figure)[0].note


def test_smoothing_is_named_is_the_same_for_all_and_is_off_for_short_runs():
    result = tdgui.study("cliff", seeds=2, vary={"episodes": [150, 400]}, out="out")
    chart, table = drawn(result)
    assert "each point averages 4 episodes" in chart.note and set(table.note) == {chart.note}
    assert chart.series[0].y[:2] == approx(result.returns[0, :, :8].reshape(2, 2, 4).mean(axis=(0, 2)))
    short = tdgui.study("cliff", seeds=2, episodes=150)
    chart, _ = drawn(short)
    assert "averages" not in chart.note and chart.series[0].y == approx(short.returns[0].mean(axis=0))
    tdgui.study("cliff", seeds=2, episodes=1001, out="long")
    assert pd.read_csv("long/curves.csv").query("curve == 'return'").averaged.tolist() == [3] * 333 + [2]


def test_a_test_curve_by_step_never_looks_ahead():
    result = tdgui.study("cliff", episodes=30, seeds=1, eval_every=10)
    errors, steps = result.curve(0, "error").y, result.lengths[0, 0].cumsum()[9::10]
    curve = result.curve(0, "error", by="step")
    assert curve.y == approx([errors[steps <= x][-1] for x in curve.x])


def test_figures_say_what_they_leave_out():
    result = tdgui.study("cliff", episodes=5, seeds=2, span=(2, 9), vary={"alpha": [i / 20 for i in range(1, 16)]})
    assert len(drawn(result, kind="ranking")[0].series) == 15
    assert "the best 9 of 15 configurations by training return" in drawn(result)[0].note
    assert "values below −1 are cut off" in drawn(result, kind="parameter", limits=(-1, 0))[0].note
    assert "some runs end before episode 9" in drawn(result, kind="parameter")[0].note
    result = tdgui.study("cliff", episodes=1, seeds=1, vary={"alpha": [0.1, 0.2, 0.3], "gamma": np.linspace(0, 1, 10)})
    assert "the best 24 of 30" in drawn(result, kind="ranking")[1].note[0]
    assert "the 9 of 10 lines" in drawn(result, kind="parameter", x="alpha")[0].note
    assert "at the best α" in drawn(result, kind="heatmap", x="gamma", y="gamma")[1].note[0]


def test_an_error_without_meaning_is_not_shown():
    softmax = {"exploration": "softmax", "episodes": 10, "eval_every": 5, "seeds": 2}
    result = tdgui.study("cliff", **softmax, vary={"algorithm": ["sarsa", "q-learning"]})
    assert [rank.verdict for rank in result.ranking("error")] == ["best", "not measured"]
    chart, table = drawn(result, metric="error")
    assert set(table.series) == {"Q-learning"} and "not measured where an on-policy learner" in chart.note
    alone = tdgui.study("cliff", **softmax, algorithm="sarsa", out="out")
    assert "error" not in Path("out/summary.csv").read_text() and "optimal_actions" in alone.curves


def test_figures_are_exported_to_a_folder_named_by_text(monkeypatch):
    monkeypatch.setattr(figures, "FORMATS", (".csv",))
    result = tdgui.study("cliff", episodes=5, seeds=2)
    figures.export_figures(result, "new/folder")
    assert pd.read_csv("new/folder/figures/1-curves-return.csv").Return.tolist() == approx(result.returns[0].mean(0))


def test_varied_choices_are_taken_in_any_spelling():
    vary = {"Algorithm": ["SARSA", "Expected SARSA"], "Exploration": ["Epsilon_Greedy"]}
    result = tdgui.study("cliff", episodes=1, seeds=1, vary=vary)
    assert [c.name for c in result.configurations] == ["SARSA, epsilon-greedy", "Expected SARSA, epsilon-greedy"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"vary": {"algorithm": ["sarsa", "qlerning"]}}, "Did you mean 'q-learning'"),
        ({"configurations": [{"algorithm": "sarza"}]}, "Did you mean 'sarsa'"),
        ({"vary": {"algorithm": [1, ["sarsa"]]}}, "Choose from"),
        ({"vary": {"trace": ["duch"]}}, "Did you mean 'dutch'"),
        ({"vary": {"env": ["Taxy-v4"]}}, "Did you mean 'Taxi-v4'"),
        ({"vary": {"alpah.n0": [1]}}, "Did you mean 'alpha'"),
        ({"vary": {"env_options.is_slipery": [True]}}, "Did you mean 'is_slippery'"),
        ({"vary": {"lambda": [0], "lambda_": [0.5]}}, "twice"),
    ],
)
def test_a_typo_in_what_is_varied_gets_a_suggestion(options, words):
    with pytest.raises(tdgui.InputError, match=words):
        tdgui.study("cliff", **options)


def test_a_family_of_curves_shares_a_colour_and_differs_in_style():
    lines = design("cliff", {"vary": {"epsilon": [0.1, 0.5], "algorithm": ["sarsa", "q-learning"]}}).configurations
    found = pens(lines, Figure())
    assert [pen.colour for pen in found] == [algorithm_colour(line.settings) for line in lines]
    assert [pen.dash for pen in found] == ["solid", "solid", "dashed", "dashed"]


def test_a_line_with_a_given_colour_has_it_and_no_other_line_does():
    lines = design("cliff", {"vary": {"alpha": [0.1, 0.3, 0.5]}}).configurations
    usual = algorithm_colour(lines[0].settings)
    colours = [pen.colour for pen in pens(lines, Figure(), given={lines[1]: usual})]
    assert colours[1] == usual and len(set(colours)) == 3
    assert pens(lines[:1], Figure(), given={lines[1]: usual})[0].colour == usual  # the other is not in this figure
