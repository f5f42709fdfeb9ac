"""The settings panel as a newcomer meets it, and the list of runs."""

from pathlib import Path

from PySide6.QtWidgets import QInputDialog

import tdgui
from tdgui.gui.controls.strip import Strip
from tdgui.settings.sources import bundled
from tdgui.worlds.outcomes import WantedOutcome

FIRST_ROWS = {"env", "algorithm", "alpha", "gamma", "epsilon", "lambda", "trace", "episodes"}
NOTES = {"about env", "about algorithm", "size"}


def rows(panel):
    return {key for key, editor in panel.form.editors.items() if editor.isVisible()} - NOTES


def test_the_first_screen_has_what_matters_and_names_what_is_folded(user):
    panel = user.window.panel
    assert rows(panel) == FIRST_ROWS and not panel.fold.note.isVisible()
    assert panel.form.editors["epsilon"].entry.text() == "1 → 0.2 over 20,000 episodes"

    user.set("epsilon", "1 to 0.25 over 2")
    assert user.frame.settings.epsilon.factor == 0.5
    user.set("lambda", 0.5)
    assert user.frame.algorithm.name == "Watkins's Q(λ)"

    user.click(panel.fold.button)
    user.click(panel.form.editors["env_options"].form.editors["is_slippery"])
    user.set("seed", 7)
    user.click(panel.fold.button)
    assert panel.fold.note.text() == "Also set: slippery off; seed 7"
    user.set("max_steps", -1)
    assert user.errors.pop().setting == "max_steps" and "max_steps" in rows(panel)
    user.click(panel.fold.button)

    user.choose(user.window.presets, "tutorial-cartpole")
    user.wait()
    assert rows(panel) == FIRST_ROWS | {"buckets"}
    user.until(lambda: not panel.scroller.verticalScrollBar().isVisible())
    user.type(panel.form.editors["ranges"].entries[0][0], "-3")
    assert user.frame.settings.ranges[::2] == [(-3, 4.8), (-0.41887902, 0.41887902)]


def test_the_strip_changes_the_run_and_a_linear_schedule_keeps_its_first_budget(launch, qtbot):
    user = launch("cliff", {"epsilon": {"kind": "linear", "start": 1, "end": 0}})
    qtbot.addWidget(strip := Strip(user.session))
    user.press("Step")
    user.set("episodes", 900)
    user.type(strip.editors["alpha"], "0.25")
    assert user.frame.settings.alpha == 0.25
    assert strip.editors["epsilon"].entry.text() == "1 → 0 over 500 episodes"


def test_the_inspector_says_when_the_ice_slips(user):
    page = user.inspect("Update")
    for next_state, has_slipped in ((4, True), (5, False)):
        user.session.do(lambda workspace, to=next_state: workspace.current.run.choose(2, WantedOutcome(to)))
        user.press("Step")
        assert page.detour.isVisible() == has_slipped == ("The ice slipped" in page.detour.text())


def test_a_run_keeps_the_name_that_it_is_given_and_a_task_that_of_its_file(launch, monkeypatch):
    Path("robot.csv").write_text(bundled("tables")["recycling-robot"].read_text())
    user = launch("robot.csv")
    assert "on robot.csv" in user.window.windowTitle()
    assert user.window.panel.form.editors["env"].currentText() == "robot.csv"

    user.choose(user.window.presets, "cliff")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<b>My try", True))
    user.menu("Run", "Rename")
    user.set("gamma", 0.9)
    user.press("Step")
    user.set("alpha", 0.1)
    user.session.do(lambda workspace: workspace.current.run.save("kept.tdrun"))
    user.press("Reset")
    items = user.window.runs.items
    assert [items.item(i).text() for i in range(2)] == ["<b>My try", "SARSA"]
    assert items.viewport().height() >= 4 * items.sizeHintForRow(0)
    assert tdgui.load("kept.tdrun").given_name == "<b>My try"


def test_a_large_visit_count_is_short_and_clear_of_its_bar(launch):
    user = launch("frozenlake", {"episodes": 30_000})
    visits = user.play().visits[0].max()
    user.session.select(0)
    bars = user.inspect("State").bars
    user.until(lambda: bars.bars)
    assert visits > 100_000 and f"{visits / 1000:.0f}k" in [bar.amount for bar in bars.bars]
    bars.resize(120, bars.height())
    assert 0.6 * bars.width() + bars.bar_width() + bars.fontMetrics().horizontalAdvance("888k") < bars.width()


def test_a_number_that_is_typed_but_not_entered_is_used_by_the_next_step(user):
    user.start_typing(user.window.panel.form.editors["alpha"], "0.25")
    assert user.press("Step").step.alpha == 0.25
    user.start_typing(user.window.panel.form.editors["gamma"], "1.5")
    assert user.press("Step").steps == 1 and user.errors.pop().setting == "gamma"


def test_another_task_offers_its_preset_and_keeps_the_settings_until_that_is_taken(user):
    banner = user.window.banner
    user.set("env", "CliffWalking-v1")
    assert user.wait().algorithm.name == "Q-learning" and "SARSA finds the safe way" in banner.text.text()
    user.set("env", "tdgui/Gridworld4x4-v0")  # which has none
    assert not banner.isVisible()
    user.set("env", "CliffWalking-v1")
    user.click(banner.buttons["Use the preset"])
    assert user.wait().algorithm.name == "SARSA" and not banner.isVisible()


def test_the_task_that_was_named_opens_though_the_algorithm_has_a_mistake(launch):
    Path("mine.py").write_text("def learn(Q, state, action:\n")
    user = launch("cliff", {"algorithm": "mine.py"})
    assert user.errors.pop().line == 1 and user.frame.settings.env == "CliffWalking-v1"


def test_a_finished_episode_leaves_a_slice_with_values_on_show(launch):
    user = launch("taxi", {"episodes": 600, "epsilon": 0.1})
    assert user.play().step.terminated
    assert "passenger aboard" in user.window.stage.current.learned.note.text()


def test_runs_side_by_side_keep_the_bucket_counts_that_were_not_changed(launch):
    user = launch("tutorial-cartpole")
    user.session.do(lambda workspace: workspace.side_by_side([workspace.current.number], {"buckets": [1, 1, 6, 1]}))
    user.wait()
    user.window.router.apply({"buckets": [1, 1, 8, 12]})
    user.wait()
    counts = [list(user.session.frames[number].settings.buckets) for number in user.session.latest.on_stage]
    assert counts == [[1, 1, 8, 12], [1, 1, 8, 1]]


def test_an_export_is_of_the_run_on_show_though_its_dialog_enters_a_typed_gamma(user, monkeypatch):
    def ask_save(*_):
        field.clearFocus()
        return "run.tdrun"

    user.press("Step", 3)
    field = user.start_typing(user.window.panel.form.editors["gamma"], "0.5")
    monkeypatch.setattr(user.window.folders, "ask_save", ask_save)
    user.window.save()
    assert user.wait().steps == 0 and tdgui.load("run.tdrun").steps == 3
