"""The Plan tab, the optimum's layers, and the expected update beside a sampled one."""

import numpy as np
import pytest

import tdgui

GRID = {"env": "tdgui/Gridworld4x4-v0", "gamma": 1}


def settled(user):
    user.wait()
    user.until(lambda: not (user.window.plan.driver.busy or user.session.jobs))
    user.sync()
    return user.window.plan.driver.frame


def press(user, name):
    user.click(user.window.plan.transport.buttons[name])
    return settled(user)


def test_figure_4_1_by_sweep_and_by_click(launch):
    user = launch(None, GRID)
    user.menu("View", "Plan tab")
    plan = user.window.plan
    values = plan.stage.panes[0].map
    user.choose(plan.bar.method, "policy-evaluation")
    settled(user)
    press(user, "Sweep")
    press(user, "Sweep")
    assert values.picture.values[0, 1:].tolist() == [-1.75, -2, -2]

    for said, value in (("If backed up now", -2), ("Just backed up", -2.9375)):
        user.click(values, user.cell(values, 0, 2))
        settled(user)
        assert said in plan.inspector.title.text() and values.picture.values[0, 2] == value
        assert "0.25 × (−2.75)" in plan.inspector.value.text()
    press(user, "Back")
    press(user, "Back a sweep")
    assert values.picture.values[0, 1:].tolist() == [-1, -1, -1]
    press(user, "Finish")
    assert values.picture.values[0, 1:] == pytest.approx([-14, -20, -22])
    plan.plots.timeline.setValue(2)
    assert settled(user).moment.values[1] == -1.75

    user.choose(plan.bar.method, "policy-iteration")
    user.set("gamma", 0.5, plan.panel)
    settled(user)
    press(user, "Evaluate")
    press(user, "Improve")
    assert "improved in" in plan.inspector.progress.text()
    assert press(user, "Finish").moment.values[[1, 2, 3]] == pytest.approx([-1, -1.5, -1.75])
    assert user.window.width() == 1366

    user.choose(user.window.presets, "cartpole")
    assert settled(user) is None and "This task has none" in plan.stage.message.text()


def test_a_run_is_compared_with_the_optimum_and_with_planning(launch):
    user = launch(None, {"env": "FrozenLake-v1", "algorithm": "sarsa", "gamma": 0.9, "episodes": 300})
    best = tdgui.solve(env="FrozenLake-v1", gamma=0.9)
    user.play()
    user.press("Step")
    assert "expected target" in user.window.inspector.update_page.expected.text()
    pictures = {}
    for layer in ("V*", "Q*", "π*"):
        user.choose(user.window.stage.bar.layer, layer)
        user.wait()
        pictures[layer] = user.window.stage.current.learned.map.picture
    assert pictures["V*"].values[0] == pytest.approx(best.v[:4])  # and not SARSA's ε-soft values
    assert pictures["Q*"].wedges[0] == pytest.approx(best.q[:4])
    assert pictures["π*"].greedy[1, 2].tolist() == [True, False, True, False]

    user.menu("View", "Plan tab")
    settled(user)
    press(user, "Finish")
    planned, learned = user.window.plan.plots.views[0].chart.series

    def error(values):
        return np.sqrt(np.mean((values - best.v)[best.reachable] ** 2))

    assert (planned.x[1], planned.y[1]) == pytest.approx((2 * 11, error(best.history[1])))
    assert (learned.x[-1], learned.y[-1]) == pytest.approx((user.frame.steps, error(user.frame.table.max(axis=1))))


def test_the_recycling_robot_on_its_graph(launch):
    user = launch(None, {"env": "tdgui/RecyclingRobot-v0", "gamma": 0.9})
    user.menu("View", "Plan tab")
    settled(user)
    press(user, "Sweep")
    press(user, "Backup")
    plan = user.window.plan
    assert plan.stage.panes[0].graph.picture.values.v == pytest.approx([0.8 * (2 + 0.9 * 2) + 0.2 * (2 + 0.9), 1])
    assert "0.2 × (2 + 0.9 × 1)" in plan.inspector.actions_text.text()

    assert press(user, "Back").moment.backups == 2
    user.click(plan.transport.buttons["Play"])
    user.until(lambda: plan.driver.frame.moment.sweeps > 2)
    assert not plan.driver.frame.planner.is_finished(press(user, "Play").moment)  # it has paused


def test_a_command_uses_the_gamma_being_typed_and_thirds_tie_before_any_sweep(user):
    user.menu("View", "Plan tab")
    assert settled(user).policy[14].tolist() == [False, True, True, True]  # each may slip into the goal
    user.start_typing(user.window.plan.panel.form.editors["gamma"], "0.95")
    press(user, "Finish")
    frame = settled(user)
    assert frame.planner.gamma == 0.95 and frame.planner.is_finished(frame.moment)
