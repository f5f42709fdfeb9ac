from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QComboBox,
    QInputDialog,
    QLineEdit,
    QWidget,
)
from support import COIN_FILE

import tdgui
from tdgui.settings.sources import bundled


def test_the_main_job_launch_play_step_export(user, dialogs):
    assert "tdgui" in user.window.windowTitle() and "Press Play" in user.window.banner.text.text()
    headless = tdgui.train("frozenlake")
    frame = user.play()
    assert (frame.table == headless.q).all() and frame.tests[20_000].mean > 0.72
    assert frame.errors[20_000] == pytest.approx(headless.truth().rms_error(headless.q))
    assert "20,000 / 20,000" in user.window.status.facts.text()
    assert user.press("Step").step == headless.step()
    assert user.press("Episode").episodes == 20_001
    dialogs.append("mine")
    user.menu("File", "Export", ".csv")
    assert (tdgui.Run(initial_q="mine.csv").q == user.frame.table).all()


@pytest.mark.parametrize("speed", [500, float("inf")])
def test_every_episode_is_signalled_exactly_once(launch, speed):
    user = launch("frozenlake", {"episodes": 50 if speed == 500 else 300_000})
    signals = []
    user.session.worker.episodes_finished.connect(
        lambda *signal: signals.append(signal), Qt.ConnectionType.DirectConnection
    )
    user.session.do(lambda workspace: (workspace.set_speed(speed), workspace.play()))
    headless = tdgui.train(user.wait().settings)
    assert np.concatenate([episodes["total"] for _, _, episodes in signals]).tolist() == headless.returns.tolist()
    assert (len(signals) == headless.episodes) == (speed == 500)


def test_pause_and_a_change_mid_run_keep_the_run(launch):
    user = launch("cliff", {"episodes": 10**9})
    user.start(Qt.Key.Key_Right)
    user.until(lambda: user.frame.steps > 50)
    assert user.window.transport.buttons["Play"].text() == "Pause"
    steps = user.press("Play").steps
    for key, value in (("alpha", 0.25), ("epsilon", 0.3), ("lambda", 0.8)):
        user.set(key, value)
    frame = user.press("Step", 3)
    assert (frame.steps, frame.step.alpha, frame.algorithm.name, len(user.session.frames)) == (
        steps + 3,
        0.25,
        "SARSA(λ)",
        1,
    )
    assert len(frame.traces) > 0


def test_a_change_that_needs_a_new_table_keeps_the_old_run_overlaid(launch):
    user = launch("cliff")
    old = user.play()
    user.set("algorithm", "q-learning")
    assert user.frame.steps == 0 and user.window.runs.items.count() == 2
    user.play()
    plot = user.window.plots.plots[0].view
    user.until(lambda: [len(series.x) for series in plot.chart.series] == [500, 500])
    user.window.runs.items.setCurrentRow(0)
    assert (user.wait().table == old.table).all()
    assert user.press("Reset").steps == 0 and user.window.runs.items.count() == 3


def test_a_bad_value_marks_its_field_and_changes_nothing(user):
    panel = user.window.panel
    user.set("gamma", 7)
    assert panel.form.editors["gamma"].entry.property("invalid") and "gamma = 7" in panel.fault.text()
    assert user.errors.pop().setting == "gamma" and user.frame.settings.gamma == 0.99
    user.set("gamma", "0,5")
    assert user.frame.settings.gamma == 0.5 and not panel.fault.isVisible()


def test_buckets_show_the_tables_size_and_the_observation(user):
    user.set("env", "CartPole-v1")
    user.type(user.window.panel.form.editors["buckets"].entries[2], "10")
    assert "1,080 states × 2 actions" in user.window.panel.form.editors["size"].text()
    frame = user.press("Step", 5)
    page = user.inspect("Buckets")
    assert [(visits.sum(), value) for _, visits, value, _ in page.histograms.lines] == [
        (5, x) for x in frame.scene.observation
    ]


def test_the_inspector_shows_the_arithmetic_and_back_undoes_it(launch):
    user = launch("cliff")
    page = user.window.inspector.update_page
    first = user.press("Step")
    assert all(words in page.rule.text() for words in ("R + γ Q(S′,A′)", "0 + 0.5 × (−1", "Q(S,A) + α δ"))
    assert "Expected SARSA" in page.other_targets.text() and len(page.bars.bars) == 4
    second = user.press("Step")
    assert (user.press("Back").table == first.table).all() and user.press("Step").step == second.step


def test_the_timeline_and_the_curve_go_back_to_an_episode(launch):
    user = launch("cliff")
    final = user.play()
    view = user.window.plots.plots[0].view
    user.window.plots.timeline.setValue(20)
    assert (user.wait().table == tdgui.train("cliff", episodes=20).q).all()
    user.until(lambda: view.chart.cursor == 20)
    user.click(view.plot.viewport(), view.plot.mapFromScene(view.item.vb.mapViewToScene(QPointF(300, -30))))
    assert abs(user.wait().episodes - 300) < 5
    assert (user.play().table == final.table).all()


def test_a_change_after_going_back_keeps_the_old_future_and_removing_can_be_undone(launch):
    user = launch("cliff")
    final = user.play()
    user.window.plots.timeline.setValue(20)
    user.set("alpha", 0.1)
    assert user.frame.recorded_episodes == 20
    user.window.runs.items.setCurrentRow(1)
    user.menu("Run", "Remove")
    assert len(user.session.frames) == 1 and user.menu("Run", "Undo remove").episodes == 500
    assert (user.frame.table == final.table).all() and user.frame.errors == final.errors


def test_only_runs_of_the_same_task_are_overlaid(user):
    user.press("Episode")
    user.click(user.window.panel.fold.button)
    user.click(user.window.panel.form.editors["env_options"].form.editors["is_slippery"])
    assert not user.wait().settings.env_options["is_slippery"] and user.session.overlaid() == []


def test_run_until(user, monkeypatch):
    assert user.menu("Run", "until", "reward").step.reward == 1
    view = user.window.stage.current.learned.map
    user.click(view, user.cell(view, 2, 1))
    assert user.menu("Run", "until", "state").step.next_state == 9
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (4000, True))
    assert user.menu("Run", "until", "Episode…").episodes == 4000
    page = user.inspect("State")
    user.until(lambda: len(page.history) > 50)
    assert "State 9" in page.title.text() and (page.history[-1][1] == user.frame.table[9]).all()


def test_driving_with_the_arrow_keys(launch, qtbot):
    user = launch("cliff")
    user.press("Drive")
    qtbot.waitActive(user.window)
    for key in [Qt.Key.Key_Up, *[Qt.Key.Key_Right] * 11, Qt.Key.Key_Down]:
        qtbot.keyClick(user.window.stage.current.world, key)
    assert user.wait().step.terminated and user.frame.steps == 13


def test_driving_after_going_back_drops_the_tests_of_the_old_future(launch):
    user = launch("cliff")
    user.play()
    user.window.plots.timeline.setValue(20)
    for _ in range(2):  # the first press shows the next start
        user.session.do(lambda workspace: workspace.drive(0))
    assert user.wait().step.by_hand and max(user.frame.tests) <= 20


def test_watch_plays_without_learning(launch):
    user = launch("windy")
    before = user.play()
    user.click(user.window.transport.buttons["Watch"])
    user.until(lambda: "not learning: step 2" in user.frame.scene.caption)
    after = user.press("Watch")
    assert after.steps == before.steps and (after.table == before.table).all()


def test_side_by_side_on_one_seed(launch):
    user = launch("cliff", {"seed": 4})
    for name in ("Q-learning", "Expected", "Monte"):
        user.menu("Run", "Side by side", f"With {name}")
    user.press("Step", 7)
    frames = [user.session.frames[number] for number in user.session.latest.on_stage]
    assert len(frames) == 4 == sum(run_view.isVisible() for run_view in user.window.stage.run_views)
    assert all(
        (f.table == tdgui.train("cliff", seed=4, algorithm=f.settings.algorithm, steps=7).q).all() for f in frames
    )


def test_the_table_sorts_a_million_rows(launch):
    user = launch("cartpole", {"buckets": [10, 10, 100, 100], "episodes": 300})
    frame = user.play()
    user.choose(user.window.stage.bar.layer, "table")
    table = user.window.stage.current.learned.table
    table.sortByColumn(1, Qt.SortOrder.DescendingOrder)
    assert table.rows.rowCount() == 10**6 and table.rows.index(0, 0).data() == str(frame.table[:, 0].argmax())


def test_an_error_in_the_environment_is_a_message_and_the_run_is_kept(launch):
    Path("coin.py").write_text(COIN_FILE)
    user = launch("coin.py", {"env_options": {"fail_after": 30}, "eval_every": 0})
    assert user.play().steps == 30 and "rolled away" in user.window.banner.text.text()
    assert isinstance(user.errors.pop(), tdgui.EnvError)


def test_a_slow_environment_after_a_fast_one_can_still_be_paused(launch):
    Path("coin.py").write_text(
        COIN_FILE.replace("        if self.left is", "        __import__('time').sleep(0.01)\n        if self.left is")
    )
    user = launch("frozenlake-8x8")
    user.play()
    user.window.documents.open("coin.py", trusted=True)
    user.start()
    user.until(lambda: user.frame.world.shape == (2, 2) and user.frame.steps)
    assert user.press("Play").steps < 1000  # its budget


def test_drawing_a_grid_mid_run(user, qtbot):
    user.menu("File", "New grid")
    editor = user.window.inspector.editor
    view = user.window.stage.current.world
    learned = user.play()
    qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=user.cell(view, 0, 6))
    qtbot.mouseMove(view, user.cell(view, 5, 6))
    qtbot.mouseRelease(view, Qt.MouseButton.LeftButton)
    frame = user.wait()
    assert (frame.world.board.cells[:, 6] == "#").all() and (frame.table == learned.table).all()
    assert "No goal can be reached" in editor.fault.text()
    editor.undo()
    user.type(editor.form.editors["wind"], "0 1")
    user.type(editor.form.editors["rows"], "200")
    frame = user.wait()
    assert frame.world.board.grid.wind[:3] == (0, 1, 0) and (frame.table[:48] == learned.table).all()
    assert frame.world.shape == (1600, 4) and not editor.fault.text()


def test_drawing_on_a_lake_keeps_what_was_learned(user):
    learned = user.play()
    view = user.window.stage.current.world
    user.inspect("Edit map")
    user.click(view, user.cell(view, 0, 3))
    frame = user.wait()
    assert frame.world.board.grid.rows[0] == "S..#" and (frame.table == learned.table[:, ::-1]).all()


@pytest.mark.parametrize(
    "presets, lessons",
    [
        (["blackjack", "cartpole", "mountaincar-tiles", "random-walk", "taxi"], ["dyna", "tutorial-cartpole"]),
        pytest.param(list(bundled("presets")), list(bundled("lessons")), marks=pytest.mark.thorough),
    ],
    ids=["one of each layout", "all"],
)
def test_presets_and_lessons_fit_a_small_screen_in_every_look(user, presets, lessons):
    for place, name in enumerate([*presets, *lessons]):
        user.window.documents.open(name, None, place < len(presets))
        user.window.switches["dark" if place % 3 else "presenting"].trigger()
        assert user.wait().steps + 1 == user.press("Step").steps
        for title in ("State", "Update"):
            user.inspect(title)
            user.window.grab()
        needed = user.window.minimumSizeHint()
        assert needed.width() <= 1280 and needed.height() <= 720, name


def test_every_control_has_a_name_and_a_tip(user):
    user.window.tabs.setCurrentIndex(1)
    user.wait()
    kinds = QAbstractButton | QComboBox | QLineEdit | QAbstractSlider | QAbstractItemView
    controls = [
        w
        for w in user.window.findChildren(QWidget)
        if isinstance(w, kinds) and w.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    ours = [w for w in controls if w.window() is user.window and not w.objectName().startswith(("qt_", "Scroll"))]
    assert len(ours) > 100 and not [w for w in ours if not (w.accessibleName() and w.toolTip())]


def test_a_lesson_changes_both_runs_and_its_smoothing_can_be_chosen(launch):
    user = launch("sarsa-vs-q-cliff")
    user.press("Episode", 6)
    user.set("epsilon", 0.01)
    user.click(user.window.alone.tick)
    user.set("alpha", 0.25)
    assert [frame.settings.epsilon for frame in user.session.frames.values()] == [0.01, 0.01]
    assert [run_view.title.text() for run_view in user.window.stage.run_views] == ["SARSA, α 0.25", "Q-learning, α 0.5"]
    user.choose(user.window.plots.smoothing, 5)
    user.until(lambda: user.window.plots.plots[0].view.chart.x_label == "episode (mean of the last 5)")


def test_a_long_jump_shows_progress_and_can_be_stopped(launch):
    Path("coin.py").write_text(
        COIN_FILE.replace(
            "        if self.left is", "        os.path.exists('slow') and time.sleep(0.01)\n        if self.left is"
        )
        + "import os, time"
    )
    user = launch("coin.py", {"episodes": 2000, "eval_every": 0})
    user.play()
    Path("slow").touch()
    user.window.plots.timeline.setValue(1000)
    user.until(user.window.status.stop.isVisible)
    assert "%" in user.window.status.facts.text()
    user.click(user.window.status.stop)
    assert user.wait().episodes == 2000 == user.window.plots.timeline.value()
    assert not user.window.status.stop.isVisible()


def test_floats_that_were_taken_for_whole_numbers_can_still_be_cut_into_buckets(launch):
    source = COIN_FILE.replace("Discrete(2)", "Box(0, 5, (2,))", 1).replace(
        "return self.side,", "return [self.side, 3],"
    )
    Path("coin.py").write_text(source)
    user = launch("coin.py")
    editor = user.window.panel.form.editors["buckets"]
    assert user.frame.world.buckets.counts == (6, 6) and editor.isVisible()
    user.type(editor.entries[0], "3")
    assert user.frame.world.buckets.counts == (3, 6)
