from pathlib import Path

import numpy as np
from pytest import approx

import tdgui

CAR = {"env": "MountainCar-v0", "algorithm": "sarsa", "buckets": [8, 8], "episodes": 3}
WALK = {"env": "tdgui/RandomWalk-v0", "env_options": {"states": 50, "jump": 5}, "algorithm": "td", "gamma": 1.0}
HALVES = "def features(state):\n    return [state <= 25, state > 25]\n"


def agree(user):
    user.click(user.window.banner.buttons["I trust it: run the code"])
    return user.wait()


def plotted(user, kind):
    plot = user.window.plots.plots[0]
    user.choose(plot.kind, kind)
    return {series.label: series for series in plot.view.chart.series}


def test_tilings_from_the_panel_to_the_picture_and_back_to_a_table(launch):
    user = launch(None, CAR)
    editors = user.window.panel.form.editors
    run_view = user.window.stage.current
    user.set("tilings", 8)
    user.set("alpha", 1.5)
    assert "1,944 weights" in editors["size"].text()
    frame = user.play()
    expected = tdgui.train(**CAR, tilings=8, alpha=1.5)
    assert (frame.weights == expected.weights).all()

    step = user.press("Step").step
    assert np.nanmax(np.abs(run_view.update_view.map.picture.values)) == approx(abs(1.5 * step.td_error))
    assert all(f"w[{index}]" in user.window.inspector.update_page.weights.text() for index in step.terms.indices)
    assert (user.press("Back").weights == expected.weights).all()

    user.click(run_view.learned.map, user.cell(run_view.learned.map, 31, 24))
    user.wait()
    point = [-1.2 + 1.8 * 24.5 / 64, 0.07 - 0.14 * 31.5 / 64]
    assert run_view.picture.values[31, 24] == approx(expected.values(point).max())
    assert user.window.inspector.state_page.history[-1][1] == approx(expected.values(point))

    user.click(user.window.transport.buttons["Watch"])
    user.until(lambda: user.frame.scene.step and user.frame.scene.step.t > 1 and "greedy" in user.frame.scene.caption)
    watched = user.frame.scene.step
    assert watched.values == approx(expected.values(watched.trail[-2]))

    user.set("env", "FrozenLake-v1")
    assert user.wait().features is None and user.frame.settings.alpha <= 1
    assert not editors["tilings"].isVisible() and not run_view.update_view.isVisible()


def test_groups_and_a_basis_are_plotted_against_their_fits(launch):
    user = launch(None, WALK | {"episodes": 30})
    editors = user.window.panel.form.editors
    user.choose(editors["features"].kind, "groups")
    user.type(editors["groups"].form.editors["Groups"], "5")
    frame = user.play()
    run = tdgui.train(**WALK, episodes=30, buckets=[5])
    truth = run.truth()
    assert plotted(user, "values")["TD fixed point"].y == approx(truth.td_fixed_point.v[1:-1])
    curve, best, fixed = plotted(user, "weighted").values()
    assert curve.y[-1] == approx(np.sqrt(truth.visits[1:-1] @ (run.v - truth.v)[1:-1] ** 2))
    assert best.y[0] < fixed.y[0] == approx(truth.td_fixed_point.error)
    assert [series.y[-1] for series in plotted(user, "weights").values()] == run.weights.ravel().tolist()

    user.session.do(lambda workspace: workspace.current.run.save("walk.tdrun"))
    user.window.documents.open("walk.tdrun")
    assert user.wait().weighted_errors == frame.weighted_errors

    user.choose(editors["features"].kind, "fourier")
    user.type(editors["features"].order, "20")
    settings = user.wait().settings
    assert (str(settings.features), settings.buckets, user.frame.weights.shape) == ("fourier 20", None, (21, 1))
    assert settings.alpha * 21 <= 1


def test_a_file_of_features_runs_only_with_consent_and_a_saved_run_shows_its_own_copy(launch, dialogs):
    Path("halves.py").write_text(HALVES)
    user = launch(None, WALK | {"episodes": 5})
    dialogs.append("halves.py")
    user.choose(user.window.panel.form.editors["features"].kind, "file")
    assert user.wait().features is None
    assert agree(user).features.count == 2
    weights = user.play().weights
    user.window.close()

    Path("halves.py").write_text("raise SystemExit")
    second = launch()
    second.click(second.window.banner.buttons["Restore"])
    assert second.wait().features is None
    second.click(second.window.banner.buttons["Read it"])
    assert HALVES in second.window.consent.reader.listing.toPlainText()
    assert (agree(second).weights == weights).all() and weights.any()
