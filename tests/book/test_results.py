"""Small versions of the book's lessons, held to the book's numbers and to those of an independent implementation."""

from itertools import chain

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.book.computing import with_fewer_seeds
from tdgui.charts.panels.sheet import sheet_of
from tdgui.settings.book import BOOK, book_lessons
from tdgui.settings.text_files import read_toml
from tdgui.studies.folder import result_in
from tdgui.studies.sources import design

thorough = pytest.mark.thorough


def pictures(name, most_seeds=None, **overrides):
    study = design(name, overrides)
    study = with_fewer_seeds(study, most_seeds) if most_seeds else study
    needs_runs = any(panel.is_of_the_study for panel in study.options.panels)
    return list(chain(*sheet_of(tdgui.study(study) if needs_runs else result_in(None, study)).rows))


def changed_panels(name, **keys):
    return [panel | keys for panel in read_toml(BOOK / f"{name}.toml")["panels"]]


def lines(chart):
    return {series.label: series.y for series in chart.series}


def at(chart, label, x):
    series = next(each for each in chart.series if each.label == label)
    return series.y[np.isclose(series.x, x)].item()


def test_each_result_is_one_lesson_with_at_most_an_algorithm_and_a_task():
    texts = {lesson: lesson.path.read_text("utf-8") for lesson in book_lessons()}
    others = [path.name for path in BOOK.iterdir() if path.is_file() and path.suffix != ".toml"]
    assert len(texts) == 42
    assert all(any(name in text for text in texts.values()) for name in others)
    for lesson, text in texts.items():
        assert sum(name in text for name in others) <= 2
        assert read_toml(lesson.path)["title"].startswith(f"{lesson.kind.title()} {lesson.chapter}.{lesson.number}: ")


def test_every_lesson_makes_a_study_and_live_runs():
    for lesson in book_lessons():
        study = design(lesson.name)
        assert study.options.panels and study.options.text
        for run in study.options.runs:
            assert study.start({key: value for key, value in run.items() if key != "name"}).world


def test_figures_3_2_and_3_5():
    (random,) = pictures("figure-3.2")
    values, policy = pictures("figure-3.5")
    assert random.values[0] == approx([3.309, 8.789, 4.428, 5.322, 1.492], abs=5e-4)
    assert values.values[0] == approx([21.978, 24.419, 21.978, 19.419, 17.478], abs=1e-3)
    assert policy.greedy[0].sum(axis=1).tolist() == [1, 4, 1, 4, 1]


def test_figure_4_1():
    found = pictures("figure-4.1")
    first_rows = [each.values[0, 1:] for each in found[:3] + found[6:9]]
    book = [[0, 0, 0], [-1, -1, -1], [-1.7, -2, -2], [-2.4, -2.9, -3], [-6.1, -8.4, -9], [-14, -20, -22]]
    assert np.array(first_rows) == approx(np.array(book), abs=0.051)
    assert found[3].greedy[1, 1].all()
    assert (found[9].greedy == found[11].greedy).all()


def test_figure_4_2():
    *policies, values = pictures("figure-4.2")
    assert (policies[0].values == 0).all()
    assert policies[4].values[0, 0] == 5  # the top left has 20 cars in the first lot
    assert policies[4].values[-1, -1] == -4
    assert values.heights[[0, 20], [0, 20]] == approx([421.414, 636.990], abs=1e-3)


def test_figure_4_3():
    values, policy = pictures("figure-4.3")
    assert [at(values, "converged", capital) for capital in (25, 50, 75, 99)] == approx([0.16, 0.4, 0.64, 0.9643], 1e-4)
    assert [at(values, "sweep 1", capital) for capital in (49, 50, 75)] == approx([0, 0.4, 0.64])
    assert [at(policy, "", capital) for capital in (50, 51)] == [50, 1]
    assert at(policy, "just as good", 51) == 49


@thorough
def test_figure_5_1():
    *_, no_ace = pictures("figure-5.1")
    assert no_ace.heights[20 - 12, 10 - 1] == approx(0.43496, abs=0.015)


@thorough
def test_figure_5_2():
    soft, _, hard, _ = pictures("figure-5.2")
    highest_hit = [21 - each.values.argmax(axis=0) for each in (soft, hard)]
    assert highest_hit[0].tolist() == [18, 17, 17, 17, 17, 17, 17, 17, 18, 18]
    assert highest_hit[1].tolist() == [16, 12, 12, 11, 11, 11, 16, 16, 16, 16]


@thorough
def test_figure_5_3():
    (errors,) = pictures("figure-5.3", 30)
    ordinary, weighted = lines(errors).values()
    assert ordinary[:3].mean() > 3 * weighted[:3].mean()
    assert max(ordinary[-1], weighted[-1]) < 0.005
    (values,) = pictures("figure-5.3", 1, panels=changed_panels("figure-5.3", show="value"))
    assert values.level[1] == approx(-0.277204, abs=1e-6)


@thorough
def test_figure_5_4():
    (chart,) = pictures("figure-5.4", panels=changed_panels("figure-5.4", until=10_000))
    assert len(chart.series) == 10 and chart.level[1] == approx(1)
    last_estimates = [series.y[-1] for series in chart.series]
    assert np.ptp(last_estimates) > 0.3  # a mean of returns within 0 and 1 would have settled


def test_figure_6_1():
    monte_carlo, td = map(lines, pictures("figure-6.1"))
    assert monte_carlo["before learning"].tolist() == [30, 40, 35, 40, 43, 43]
    assert monte_carlo["after"].tolist() == [43] * 5
    assert td["after"].tolist() == [40, 35, 40, 43, 43]


def test_example_6_2():
    values, errors = pictures("example-6.2", 40)
    assert lines(values)["true values"] == approx(np.arange(1, 6) / 6)
    assert (lines(values)["0 episodes"] == 0.5).all()
    last = [lines(errors)[name][-1] for name in ("TD, α 0.05", "TD, α 0.1", "MC, α 0.01")]
    assert last == approx([0.037, 0.055, 0.096], abs=0.014)


@thorough
def test_figure_6_2():
    (chart,) = pictures("figure-6.2")
    assert [series.y[-1] for series in chart.series] == approx([0.0374, 0.0558], abs=0.009)


def test_figure_6_3():
    (chart,) = pictures(
        "figure-6.3", configurations=[{"name": "early", "episodes": 100}], vary={"alpha": [0.1, 0.5, 1]}
    )
    assert chart.series[0].y == approx([-139.2, -71.3, -72.3], abs=5)


@thorough
def test_figure_6_5():
    plain, double = lines(pictures("figure-6.5", 500)[0]).values()
    assert plain.max() > 0.9 and double.max() < 0.6 and double[-1] < 0.1


@thorough
def test_examples_6_5_and_6_6():
    assert 130 < pictures("example-6.5")[0].series[0].y[-1] < 220  # the book's run finishes about 170 episodes
    safe, bold, returns = pictures("example-6.6", 100)
    assert len(bold.strokes[-1].points) == 1 + 13 < len(safe.strokes[-1].points)
    assert [series.y[series.x > 400].mean() for series in returns.series] == approx([-27.1, -50.0], abs=2)


def test_figure_7_2():
    (chart,) = pictures("figure-7.2", vary={"n_step": [1, 4, 16], "alpha": [0.2, 0.4, 0.8]})
    found = at(chart, "n 1", 0.8), at(chart, "n 4", 0.4), at(chart, "n 16", 0.2)
    assert found == approx([0.345, 0.264, 0.324], abs=0.018)


def test_figure_7_4_and_example_12_1():
    path, one, ten = pictures("figure-7.4")
    assert (len(path.strokes[-1].points), one.greedy.sum(), ten.greedy.sum()) == (1 + 16, 1, 10)
    traced = pictures("example-12.1")[-1].values
    assert np.sort(traced[traced > 0])[::-1] == approx(0.9 ** np.arange(16))


@thorough
def test_figures_8_2_and_8_3():
    lengths, _ = pictures("figure-8.2")
    none, _, fifty = lines(lengths).values()
    assert 14 < fifty[5:].mean() < 19 and none[5] > 100
    without, planned = pictures("figure-8.3")
    assert without.greedy.sum() == 1 and planned.greedy.any(axis=-1).sum() > 20


@thorough
@pytest.mark.parametrize(("name", "totals"), [("figure-8.4", [74, 142]), ("figure-8.5", [286, 365])])
def test_the_changing_mazes(name, totals):
    before, after, rewards = pictures(name)
    assert [series.y[-1] for series in rewards.series] == approx(totals, abs=12)
    assert (before.layout.letters != after.layout.letters).any()


@thorough
def test_example_8_4():
    mazes = read_toml(BOOK / "example-8.4.toml")["configurations"]
    assert [sum(map(maze["env_options"]["map"].count, ".SG")) for maze in mazes] == [47 * 2**k for k in range(8)]
    dyna, sweeping = lines(pictures("example-8.4", 5, configurations=mazes[:3])[0]).values()
    assert (dyna > 2 * sweeping).all()


@thorough
def test_figures_9_1_and_9_2():
    values, visits = pictures("figure-9.1")
    learned, fit, _ = values.series
    assert fit.y[[0, -1]] == approx([-0.830, 0.830], abs=1e-3)
    assert fit.label == "best fit (error 0.0544, weighted by visits)"
    assert learned.y == approx(fit.y, abs=0.06)
    assert visits.series[0].y.sum() == approx(1)
    learned, fixed, _ = pictures("figure-9.2", 1, vary={"n_step": [1], "alpha": [0.5]})[0].series
    assert fixed.y[[0, -1]] == approx([-0.693, 0.731], abs=1e-3)
    assert learned.y == approx(fixed.y, abs=0.06)


@thorough
def test_figures_9_5_and_9_10():
    fourier, polynomial = lines(pictures("figure-9.5", 8, vary={"features.order": [5]})[0]).values()
    assert (fourier[-1], polynomial[-1]) == approx((0.05, 0.13), abs=0.03)
    one, fifty = lines(pictures("figure-9.10", 4)[0]).values()
    assert fifty[-1] < one[-1]


@thorough
def test_figures_10_1_to_10_4():
    start, later = pictures(
        "figure-10.1", panels=changed_panels("figure-10.1")[:1] + changed_panels("figure-10.1", at=104)[1:]
    )
    assert start.heights.min() == 0 < start.heights.max() < 10 < 60 < later.heights.max()
    (chart,) = pictures("figure-10.2", 10, vary={"alpha": [0.1, 0.5]})
    assert [series.y[400:].mean() for series in chart.series] == approx([137.8, 117.8], abs=5)
    one, eight = lines(pictures("figure-10.3", 10)[0]).values()
    assert eight.mean() < one.mean()
    parts = [{"name": "one", "vary": {"alpha": [0.5]}}, {"name": "four", "n_step": 4, "vary": {"alpha": [1.0]}}]
    (chart,) = pictures("figure-10.4", 30, configurations=parts)
    assert (at(chart, "one", 0.5), at(chart, "four", 1)) == approx((276.4, 220.1), abs=6)


@thorough
def test_figure_10_5():
    policy, values = pictures("figure-10.5")
    accepts = policy.values[::-1]  # by priority, and by free servers
    assert accepts[3, :7].all() and not accepts[0, :4].any()
    assert float(values.note.split()[-1]) == approx(2.6469, abs=0.5)


def test_figure_11_2():
    sampled, swept = map(lines, pictures("figure-11.2"))
    assert (swept["w[6]"][-1], swept["w[7]"][-1]) == approx((6.85, 335.0), rel=1e-3)
    assert sampled["w[7]"][-1] > 100


@thorough
def test_figures_11_5_and_11_6():
    expected = lines(pictures("figure-11.5")[1])
    assert expected["value error"][[0, -1]] == approx([np.sqrt((6 * 3**2 + 12**2) / 7), 1.935], abs=1e-3)
    # These features can represent any values, so at first it is the RMS of the TD errors.
    first = np.sqrt((6 * (0.99 * 12 - 3) ** 2 + (0.99 * 12 - 12) ** 2) / 7)
    assert expected["projected Bellman error"][[0, -1]] == approx([first, 0], abs=0.01)
    assert lines(pictures("figure-11.6")[0])["value error"][-1] < 0.01


@thorough
@pytest.mark.parametrize(
    ("name", "alpha", "error"), [("figure-12.3", 0.4, 0.262), ("figure-12.6", 0.3, 0.261), ("figure-12.8", 0.4, 0.254)]
)
def test_the_lambdas_on_the_walk(name, alpha, error):
    chart = pictures(name, vary={"lambda": [0, 0.8], "alpha": [alpha]})[0]
    assert at(chart, "λ 0.8", alpha) == approx(error, abs=0.012)


@thorough
def test_figures_12_10_and_12_11():
    (chart,) = pictures("figure-12.10", 10, vary={"lambda": [0, 0.92], "alpha": [1.2]})
    assert at(chart, "λ 0.92", 1.2) < 200 < at(chart, "λ 0", 1.2)
    kinds = read_toml(BOOK / "figure-12.11.toml")["configurations"][:3]
    (chart,) = pictures("figure-12.11", 30, configurations=kinds, vary={"alpha": [1.2]})
    assert [series.y[0] for series in chart.series] == approx([-255, -260, -300], abs=12)


@thorough
def test_figure_12_14():
    for chart in pictures("figure-12.14", 5, vary={"lambda": [0, 0.7, 1], "alpha": [0.05, 0.4]}):
        assert all(series.y[1] < series.y[2] for series in chart.series), chart.title
