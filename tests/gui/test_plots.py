"""Pointing at plots, zooming them, and opening a study's seeds from them."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QTextDocument, QWheelEvent
from PySide6.QtWidgets import QApplication
from pytest import approx

import tdgui
from tdgui.charts.data import Chart, Series
from tdgui.charts.scales import scales_of
from tdgui.gui.views.chart import ChartView

NO_BUTTON = Qt.MouseButton.NoButton
NO_KEY = Qt.KeyboardModifier.NoModifier


def pixel(view, x, y):
    x_scale, y_scale = scales_of(view.chart)
    view.plot.viewport().repaint()
    return view.plot.mapFromScene(view.item.vb.mapViewToScene(QPointF(x_scale.place(x), y_scale.place(y))))


def point_at(view, at):
    event = QMouseEvent(QMouseEvent.Type.MouseMove, QPointF(at), QPointF(at), NO_BUTTON, NO_BUTTON, NO_KEY)
    QApplication.sendEvent(view.plot.viewport(), event)
    return view.readout.label.text()


def scroll(view, at):
    viewport = view.plot.viewport()
    places = QPointF(at), QPointF(viewport.mapToGlobal(at))
    event = QWheelEvent(*places, QPoint(), QPoint(0, 240), NO_BUTTON, NO_KEY, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(viewport, event)


def test_a_plot_reads_out_zooms_and_takes_log_axes(launch):
    user = launch("cliff", {"episodes": 30})
    user.play()
    user.window.plots.show_kinds(["cumulative_reward"])
    view = user.window.plots.plots[0].view
    totals = tdgui.train("cliff", episodes=30).returns.cumsum()
    assert f"{totals[9]:.0f}".replace("-", "−") in point_at(view, pixel(view, 10, totals[9]))
    scroll(view, pixel(view, 10, totals[9]))
    low, high = view.chart.x_limits
    assert 1 < low < 10 < high < 30
    user.click(view.plot.viewport(), pixel(view, 12, totals[9]))
    assert user.wait().episodes == 12
    user.until(lambda: view.chart.cursor == 12)
    assert view.chart.x_limits == approx((low, high))
    user.click(view.reset_button)
    view.log_x.trigger()
    view.log_y.trigger()
    assert view.chart.log_x and view.chart.log_y and view.chart.x_limits is None
    user.click(view.plot.viewport(), pixel(view, 3, totals[9]))
    assert user.wait().episodes == 3


def test_a_zoom_does_not_hide_the_next_tasks_curve(launch):
    user = launch("cliff", {"episodes": 30})
    user.play()
    view = user.window.plots.plots[0].view
    user.until(lambda: view.chart and view.chart.series and len(view.chart.series[-1].x) == 30)
    assert "finished" in user.window.status.facts.text()
    scroll(view, view.plot.viewport().rect().center())
    assert view.chart.x_limits
    user.window.documents.open("frozenlake")
    user.wait()
    assert view.chart.title == "Return" and view.chart.x_limits is None


def test_a_legend_wraps_only_between_its_entries(qtbot):
    names = ["SARSA, α 0.5→0.1", "Q-learning (2)", "α 1 / visits, …", "SARSA(λ), λ 0.9", "8 tilings", "n-step, n 4"]
    line = np.arange(3)
    series = [Series(name, line, line, colour) for colour, name in enumerate(names)]
    qtbot.addWidget(view := ChartView("Plot"))
    view.put(Chart("Return", "episode", "return", series, note="computed exactly; cut off below −52"))
    for width in range(200, 600, 7):
        page = QTextDocument(textWidth=width)
        page.setHtml(view.legend.text())
        assert page.size().height()  # which lays it out
        block = page.firstBlock()
        starts = [block.layout().lineAt(place).textStart() for place in range(block.layout().lineCount())]
        assert len(starts) > 1
        assert all(block.text()[start:].strip().startswith(("━", "computed", "cut")) for start in starts)


def test_the_plots_follow_the_chosen_state_and_action(launch, monkeypatch):
    monkeypatch.setattr("tdgui.gui.views.histories.REPLAY_SECONDS", 1000)
    user = launch("cliff", {"episodes": 30})
    user.window.plots.show_kinds(["state_value", "action_share"], action=1)
    frame = user.play()
    value, share = (plot.view for plot in user.window.plots.plots[:2])
    user.until(lambda: value.chart.series and len(value.chart.series[0].x) == 31)
    assert value.chart.series[0].y[-1] == frame.table[36].max()
    user.session.select(24)
    user.choose(user.window.plots.smoothing, 100)
    user.until(lambda: share.chart.note == "right in state (2, 0)" and "100" in share.chart.x_label)
    assert share.chart.series[0].y[-1] == frame.visits[24, 1] / frame.visits[24].sum()


def test_a_click_on_a_seed_opens_that_run_trained_at_that_episode(launch):
    user = launch("cliff", {"episodes": 20, "seed": 7})
    user.menu("View", "Study")
    tab = user.window.study
    tab.form.rows[0].values.put("sarsa, q-learning")
    for key, text in {"seeds": "3", "state": "(2, 0)", "action": "right"}.items():
        user.type(tab.form.form.editors[key], text)
    user.start_study()
    user.until(lambda: tab.running.job.over and tab.running.start_button.isEnabled())
    user.wait()
    result = tab.results.result
    assert {"state_value", "action_share", "episodes"} <= tab.results.choices["metric"].options.keys()
    view = tab.results.chart

    user.choose(tab.results.choices["metric"], "cumulative_reward")
    user.click(tab.results.bar.each_seed)
    user.wait()
    at = pixel(view, 15, result.returns[1, 2, :15].sum())
    assert "Q-learning, seed 9" in point_at(view, at)
    user.click(view.plot.viewport(), at)
    frame = user.wait()
    assert (frame.settings.seed, frame.episodes, frame.recorded_episodes) == (9, 15, 20)
    assert frame.steps == result.lengths[1, 2, :15].sum()

    user.menu("View", "Study")
    user.choose(tab.results.choices["kind"], "ranking")
    user.wait()
    dots = next(group for group in view.chart.seeds if group.configuration == 0)
    assert dots.y[:, 0] == approx(np.mean(result.returns[0], axis=1))
    user.click(view.plot.viewport(), pixel(view, dots.x[1, 0], dots.y[1, 0]))
    frame = user.wait()
    assert (frame.settings.seed, frame.episodes, frame.steps) == (8, 20, result.lengths[0, 1].sum())
