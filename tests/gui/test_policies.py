"""Two policies, and a task that never ends, in the window."""

from PySide6.QtWidgets import QInputDialog
from pytest import approx


def test_bairds_lesson_plots_the_weights_and_explains_rho(user, monkeypatch):
    user.menu("Lessons", "When TD diverges")
    assert user.window.stage.current.graph.isVisible()
    for _ in range(2):
        user.click(user.window.lesson.buttons["Next"])
        user.wait()
    assert not user.window.stage.current.graph.isVisible()  # two runs have no room for both graphs and maps
    td, tdc = (user.session.frames[number] for number in user.session.latest.on_stage)
    weights = user.window.plots.plots[0]
    user.until(lambda: weights.view.chart and len(weights.view.chart.series) == 16)
    user.until(lambda: weights.view.chart.series[-1].x[-1] == 1000)
    assert sorted(line.y[-1] for line in weights.view.chart.series) == sorted([*td.weights.flat, *tdc.weights.flat])
    assert td.weights.max() > 100 > tdc.weights.max()

    assert user.window.stage.current.learned.map.picture.values.shape == (7, 1)  # V has no column for each action

    user.window.plots.timeline.setValue(400)
    assert user.wait().steps == 400

    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("0.75, 0.25", True))
    user.choose(user.window.panel.form.editors["behaviour"].choice, "Probabilities…")
    user.choose(user.window.panel.form.editors["policy"].choice, "random")
    user.wait()
    step = user.press("Step").step
    assert step.rho == approx([2 / 3, 2][step.action])
    assert ["0.5 / 0.75", "0.5 / 0.25"][step.action] in user.inspect("Update").transition.text()
