"""Studies on features, and small versions of the book's."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import tdgui
from tdgui.charts.study import study_picture
from tdgui.cli import main
from tdgui.errors import InputError, NeedsConsent
from tdgui.studies.figure import Figure

WALK = {"env": "tdgui/RandomWalk-v0", "policy": "random", "gamma": 1, "episodes": 20, "seeds": 2, "alpha": 0.05}
LONG_WALK = WALK | {"env_options": {"states": 100, "left_reward": -1, "jump": 10}}
CAR = {"env": "MountainCar-v0", "buckets": [8, 8], "tilings": 8, "algorithm": "sarsa", "epsilon": 0, "gamma": 1}
LINE = "def features(state):\n    return [1.0, state / 6]\n"


def names(result):
    return [configuration.name for configuration in result.configurations]


def test_every_kind_of_features_has_a_readable_name_and_repeats_its_run():
    kinds = [None, "fourier 2", np.eye(7), 2 * np.eye(7), lambda s: [1.0, s / 6], lambda s: [1.0]]
    result = tdgui.study(**WALK, vary={"features": kinds}, out="out")
    assert names(result) == ["table", "Fourier 2", "matrix of 7 (1)", "matrix of 7 (2)", "lambda (1)", "lambda (2)"]
    assert names(stored := tdgui.load_study("out", features=kinds[4:])) == names(result)
    for i, kind in enumerate(kinds):
        run = tdgui.train(result.study.base, features=kind, seed=1)
        assert result.values(i, "weighted_error")[1] == approx(run.truth().weighted_error(run.q))
        assert (stored.run(i, 1).train().q == run.q).all()
    assert len(result.best_again("error").configurations) > 0


@pytest.mark.thorough
def test_the_command_sweeps_bases_orders_and_tilings():
    common = ["study", "random-walk", "--episodes", "2", "--seeds", "1", "--eval-every", "0"]
    assert main([*common, "--vary", "features=fourier 2,none", "--out", "a"]) == 0
    assert names(tdgui.load_study("a")) == ["Fourier 2", "table"]
    orders = tdgui.study(**WALK, vary={"features": ["fourier", "polynomial"], "features.order": [1, 3]})
    assert names(orders)[1:3] == ["Fourier, order 3", "Polynomial, order 1"]
    assert [each.start.features.count for each in orders.configurations] == [2, 4, 2, 4]
    tiles = tdgui.study(**WALK, vary={"buckets": [2, 3], "tilings": [1, 4]})
    assert names(tiles)[3] == "buckets 3, tilings 4" and tiles.configurations[3].start.features.count == 16


def test_a_folder_keeps_its_function_and_notices_a_change(caplog):
    Path("line.py").write_text(LINE, encoding="utf-8")
    first = tdgui.study(**WALK, features="line.py", out="out")
    Path("line.py").write_text(f"# a remark\n{LINE}", encoding="utf-8")
    tdgui.study("out/study.toml", features="line.py", out="out")
    assert "resumed 2 of 2" in caplog.text
    with pytest.raises(NeedsConsent, match="--trust"):
        tdgui.study("out/study.toml")

    Path("line.py").write_text(f"open('ran', 'w').close()\n{LINE}", encoding="utf-8")
    stored = tdgui.load_study("out")
    assert (stored.values(0, "error") == first.values(0, "error")).all()
    with pytest.raises(NeedsConsent, match="features"):
        stored.run()
    assert (tdgui.load_study("out", features="line.py").run().train().q == first.run().train().q).all()
    assert not Path("ran").exists()
    with pytest.raises(InputError, match=r"line\.py has changed"):
        tdgui.study(**WALK, features="line.py", out="out")


def test_a_changed_matrix_is_noticed():
    np.save("x.npy", np.eye(7))
    tdgui.study(**WALK, features="x.npy", out="out")
    np.save("x.npy", np.eye(7)[::-1])  # it gives the very same values
    with pytest.raises(InputError, match="different study"):
        tdgui.study(**WALK, features="x.npy", out="out")


def test_each_configuration_fits_the_first_values_itself():
    np.save("v.npy", np.arange(7.0) ** 2)
    result = tdgui.study(**WALK, initial_q="v.npy", vary={"features": ["polynomial 0", "polynomial 2", None]})
    assert [result.run(i).v[2] for i in range(3)] == approx([11, 4, 4])


def test_td_comes_to_its_fixed_point_and_not_to_the_best_fit():
    """Figure 9.2, on a shorter walk."""
    result = tdgui.study(**LONG_WALK | {"episodes": 6000, "alpha": 0.004, "seeds": 4}, buckets=[5])
    truth = result.run().truth()
    learned = result.mean_tables(0)[0]
    assert learned[1:-1] == approx(truth.td_fixed_point.q[1:-1], abs=0.03)
    assert abs(learned - truth.best_fit.q).max() > 0.15


def test_fourier_beats_polynomials_and_many_tilings_beat_one():
    """Figures 9.5 and 9.10, with TD on a shorter walk."""
    bases = tdgui.study(
        **LONG_WALK | {"episodes": 500, "alpha": 0.01}, vary={"features": ["fourier 5", "polynomial 5"]}
    )
    tiles = tdgui.study(**LONG_WALK | {"episodes": 1000, "alpha": 0.03}, buckets=[5], vary={"tilings": [10, 1]})
    for result in (bases, tiles):
        assert result.values(0, "weighted_error").max() < result.values(1, "weighted_error").min()


def test_a_studys_maps_are_as_fine_as_its_tilings():
    result = tdgui.study(**CAR, n_step=2, episodes=2, seeds=1)
    picture = study_picture(result, Figure(kind="values"))
    assert picture.values.shape == (64, 64)
    assert np.sort(picture.values.ravel()) == approx(np.sort(result.run().train().v))


def test_figure_10_4():
    configurations = [{"n_step": 4, "alpha": 1.0}, {"n_step": 8, "alpha": 0.5}]
    result = tdgui.study(**CAR, max_steps=5000, episodes=50, seeds=30, configurations=configurations)
    assert result.lengths.mean(axis=(1, 2)) == approx([220.1, 224.5], abs=11)  # three standard errors


@pytest.mark.thorough
def test_figure_12_11():
    vary = {"trace": ["replacing", "clearing"]}
    result = tdgui.study(**CAR, max_steps=5000, episodes=20, seeds=20, lambda_=0.9, alpha=1.2, vary=vary)
    assert result.lengths.mean(axis=(1, 2)) == approx([260, 300], abs=11)


@pytest.mark.parametrize(("preset", "mark"), [("mountaincar", -110), ("cartpole", 475), ("acrobot", -100)])
@pytest.mark.thorough
def test_the_tile_presets_reach_gymnasiums_thresholds(preset, mark):
    assert (tdgui.study(f"{preset}-tiles", seeds=2, evaluate=True).values(0, "greedy_return") >= mark).all()
