from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDropEvent, QTextCursor
from PySide6.QtWidgets import QMessageBox
from support import python

import tdgui
from tdgui.checker import check_code
from tdgui.gui.study.results import RunToOpen

TRUST = "I trust it: run the code"
CONTROL = Qt.KeyboardModifier.ControlModifier
# Compiling is slow, so the tests share these. Those that only differ in a comment need no compiling of their own.
MINE = """import tdgui
open("ran", "a").close()

def learn(Q, state, action, reward, alpha, scale=1.0, total=tdgui.number(), H=tdgui.table()):
    total += reward
    H[state, action] -= 1
    if total < -scale * 1e9:
        Q[state, action] = Q[state + 99, action]
    Q[state, action] += alpha * (scale * reward - Q[state, action])
"""
IN_PYTHON = """import fractions

def learn(Q, state, action, reward):
    Q[state, action] = float(fractions.Fraction(1, 4))
"""


def with_mine(launch, source=MINE, **settings):
    Path("mine.py").write_text(source)
    return launch("cliff", {"algorithm": "mine.py", "episodes": 3, **settings})


def save_by_renaming(user, source):
    number = max(user.session.frames)
    Path("mine.tmp").write_text(source)
    Path("mine.tmp").replace("mine.py")
    user.until(lambda: user.frame.number > number or user.errors)
    return user.wait()


def type_at_the_end(user, text):
    editor = user.window.code.editor
    editor.setFocus()
    editor.moveCursor(QTextCursor.MoveOperation.End)
    user.qtbot.keyClicks(editor, text)
    return editor


def names(user):
    return [frame.name for frame in user.session.frames.values()]


def rows(user):
    return {key for key, editor in user.window.panel.form.editors.items() if editor.isVisible()}


@pytest.fixture
def answers(monkeypatch):
    """The buttons that questions will be answered with, in turn."""
    answers = []
    monkeypatch.setattr(QMessageBox, "exec", lambda _: getattr(QMessageBox.StandardButton, answers.pop(0)))
    return answers


def test_a_built_in_is_shown_with_the_lines_of_this_step_and_its_copy_is_the_users(launch, dialogs):
    user = launch("cliff", {"lambda": 0.9})
    user.menu("View", "Code")
    editor = user.window.code.editor
    user.press("Step")
    lines = editor.toPlainText().splitlines()
    assert editor.isReadOnly() and "    e *= gamma * lambda_" in [lines[line - 1] for line in editor.ran]
    assert editor.document().findBlockByNumber(min(editor.ran) - 1).layout().formats()

    dialogs.append("copy.py")
    user.click(user.window.code.copy_button)
    assert user.wait().settings.lambda_ == 0.9 and names(user) == ["SARSA(λ)", "My SARSA(λ)"]
    assert "FORM_OF" not in Path("copy.py").read_text() and not editor.isReadOnly()

    type_at_the_end(user, "# steps be played")  # each of S, E, P and B is a shortcut
    assert user.wait().steps == 0
    user.qtbot.keyClick(editor, Qt.Key.Key_S, CONTROL)
    user.wait()
    old, new = user.session.frames.values()
    assert Path("copy.py").read_text().endswith("# steps be played") and user.session.latest.on_stage == [2, 4]
    assert new.steps == 1 and (new.table == old.table).all()


def test_the_editor_indents_and_undoes(launch):
    user = with_mine(launch)
    editor = type_at_the_end(user, "if x:")
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Tab, Qt.Key.Key_A, Qt.Key.Key_Return, Qt.Key.Key_Backspace, Qt.Key.Key_B):
        user.qtbot.keyClick(editor, key)
    assert editor.toPlainText() == MINE + "if x:\n        a\n    b"
    user.qtbot.keyClick(editor, Qt.Key.Key_Backtab)
    assert editor.toPlainText().endswith("a\nb")
    while editor.document().isUndoAvailable():
        user.qtbot.keyClick(editor, Qt.Key.Key_Z, CONTROL)
    assert editor.toPlainText() == MINE and not user.window.code.save_button.isEnabled()


def test_each_save_starts_a_run_beside_the_last_which_keeps_its_source(launch):
    user = with_mine(launch, algorithm_options={"scale": 2})
    first = user.play()
    for version in range(2, 7):
        frame = save_by_renaming(user, f"{MINE}# {version}\n")
    assert (frame.table == first.table).all() and frame.settings.algorithm_options == {"scale": 2}
    assert names(user) == [f"mine v{n}" for n in range(1, 7)]
    assert [user.session.frames[n].name for n in user.session.latest.on_stage] == ["mine v5", "mine v6"]
    assert user.window.code.editor.toPlainText().endswith("# 6\n")
    user.window.runs.items.setCurrentRow(0)
    user.wait()
    assert user.window.code.editor.toPlainText() == MINE and user.window.code.editor.isReadOnly()


def test_a_mistake_shows_its_line_and_the_mended_file_may_take_fewer_settings(launch, capfd):
    user = with_mine(launch, algorithm_options={"scale": 2})
    before = user.press("Step", 2)
    after = save_by_renaming(user, MINE.replace("total += reward", "total +="))
    assert "line 5" in str(user.errors.pop()) and "line 5" in user.window.banner.text.text()
    assert user.window.code.editor.failed == 5 and (after.number, after.steps) == (before.number, 2)

    frame = save_by_renaming(user, IN_PYTHON)
    assert frame.steps == 2 and frame.table.max() == 0.25 and not user.window.banner.isVisible()
    assert "runs as Python" in user.window.inspector.advice.text() and not {"alpha", "algorithm_options"} & rows(user)
    assert "Traceback" not in capfd.readouterr().err


def test_a_failing_step_stops_only_its_own_run(launch):
    user = with_mine(launch, algorithm_options={"scale": 2.5e-9})
    user.menu("Run", "Side by side", "With SARSA")
    user.play()
    mine, sarsa = (user.session.frames[number] for number in user.session.latest.on_stage)
    assert sarsa.episodes == 3 and mine.steps < 3 and user.errors.pop().line == 8 == user.window.code.editor.failed
    assert "S = " in user.window.banner.text.text() and user.window.banner.isVisible()
    assert user.press("Back").steps == max(mine.steps - 1, 0)


def test_unsaved_edits_outlast_another_run_a_change_on_disk_and_closing(launch, answers):
    user = with_mine(launch)
    code = user.window.code
    user.press("Step")
    type_at_the_end(user, "# mine")
    save_by_renaming(user, MINE + "# theirs")
    user.choose(user.window.presets, "cliff")
    user.wait()
    user.click(code.unsaved_button)
    assert code.editor.toPlainText() == MINE + "# mine" and "on disk" in code.note.text()
    answers += ["Cancel", "Cancel"]
    user.click(code.save_button)
    assert not user.window.close() and Path("mine.py").read_text() == MINE + "# theirs"
    answers += ["Save", "Save"]
    assert user.window.close() and Path("mine.py").read_text() == MINE + "# mine"


def test_the_check_shows_both_sides_and_marks_the_line(launch):
    user = with_mine(launch)
    code = user.window.code
    next(action for action in code.check_button.menu().actions() if action.text() == "Q-learning").trigger()
    user.wait()
    report = check_code("mine.py", "q-learning")
    assert code.checks.isVisible() and report.mistake in code.checks.report.toPlainText() and code.editor.failed == 9


def test_options_and_memory_are_in_the_window_and_in_a_study(launch):
    user = with_mine(launch)
    user.type(user.window.panel.form.editors["algorithm_options"].form.editors["scale"], "3")
    frame = user.press("Step")
    assert frame.step.after == 0.5 * 3 * frame.step.reward
    assert f"{frame.step.reward:g}".replace("-", "−") in user.window.inspector.update_page.numbers.text()
    user.choose(user.window.stage.bar.layer, "own H")
    picture = user.window.stage.current.learned.map.picture
    assert picture.scale == "H" and picture.wedges[3, 0, frame.step.action] == -1

    user.menu("View", "Study")
    tab = user.window.study
    user.choose(tab.form.rows[0].key, "algorithm_options.scale")
    user.type(tab.form.rows[0].values, "1, 2")
    assert [c.settings.algorithm_options for c in user.designed_study().configurations] == [{"scale": 1}, {"scale": 2}]
    save_by_renaming(user, f"{MINE}# later")
    assert user.designed_study().base.algorithm.algorithm.code.source.endswith("# later")


def test_a_file_typed_among_a_studys_algorithms_is_asked_about(launch):
    Path("my file.py").write_text(MINE)
    user = launch("cliff", {"episodes": 3})
    user.menu("View", "Study")
    tab = user.window.study
    for key, text in (("seeds", "2"), ("workers", "1")):
        user.type(tab.form.form.editors[key], text)
    user.type(tab.form.rows[0].values, "sarsa, my file.py")
    user.start_study()
    user.wait()
    assert user.designed_study() is None and not Path("ran").exists()
    user.click(user.window.banner.buttons[TRUST])
    user.until(lambda: tab.running.job and tab.running.job.over)
    result = tab.running.job.result
    assert [each.name for each in result.configurations] == ["SARSA", "my file"] and result.runs_done == 4


def test_a_study_of_several_files_asks_about_each_and_its_folder_about_its_own_copies(launch):
    for name in ("a", "b"):
        Path(f"{name}.py").write_text(f"{MINE}open('{name}-ran', 'w').close()")
    Path("two.toml").write_text('preset = "cliff"\nepisodes = 3\nseeds = 2\nvary = { algorithm = ["a.py", "b.py"] }')
    user = launch("two.toml")
    for _ in ("a", "b"):
        assert not Path("ran").exists()
        user.click(user.window.banner.buttons[TRUST])
        user.wait()
    tab = user.window.study
    user.type(tab.form.form.editors["workers"], "1")
    tab.start()
    user.until(lambda: tab.running.job and tab.running.job.over)
    for name in ("a.py", "b.py", "ran"):
        Path(name).unlink()

    user.window.close()
    user = launch(str(tab.running.job.folder / "study.toml"))
    tab = user.window.study
    user.until(lambda: tab.results.result)
    user.click(user.window.banner.buttons["Read it"])
    tab.results.opening.emit(RunToOpen(1, 0))
    tab.start()
    user.wait()
    assert "b-ran" in user.window.consent.reader.toPlainText() and tab.running.job is None and not Path("ran").exists()
    tab.results.opening.emit(RunToOpen(1, 0))
    user.wait()
    user.click(user.window.banner.buttons[TRUST])
    user.until(lambda: user.frame.algorithm.name == "b")
    assert user.press("Step").steps == 1


def test_the_panel_shows_only_the_rows_that_the_algorithm_uses(launch):
    user = launch("cliff")
    special = {"lambda", "trace", "n_step", "planning_steps", "policy", "exploration", "epsilon", "algorithm_options"}
    user.click(user.window.panel.fold.button)
    assert rows(user) & special == {"lambda", "trace", "exploration", "epsilon"}
    user.set("algorithm", "sarsa-lambda")
    assert rows(user) & special == {"lambda", "trace", "exploration", "epsilon"} and user.frame.settings.lambda_ > 0
    user.set("algorithm", "actor-critic")
    frame = user.press("Step")
    assert rows(user) & special == {"algorithm_options"} and "ε" not in user.window.status.facts.text()
    assert (
        "error" not in user.window.stage.bar.layer.options
        and "preferences" in user.window.stage.current.learned.note.text()
    )
    assert [bar.amount for bar in user.window.inspector.update_page.bars.bars] == ["25.0%"] * 4 and frame.steps == 1


@pytest.mark.parametrize("way", ["open", "drop", "panel", "settings"])
def test_an_algorithm_file_is_shown_and_not_run_until_the_user_agrees(user, dialogs, way):
    Path("mine.py").write_text(MINE)
    Path("class.toml").write_text('preset = "cliff"\nalgorithm = "mine.py"')
    user.set("env", "CliffWalking-v1")
    dialogs.append("class.toml" if way == "settings" else "mine.py")
    if way == "panel":
        user.set("algorithm", "A file…")
    elif way == "drop":
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(Path("mine.py").resolve()))])
        user.window.dropEvent(QDropEvent(QPoint(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, CONTROL))
    else:
        user.menu("File", "Open…")
    user.wait()
    editor = user.window.code.editor
    assert editor.isVisible() and editor.toPlainText() == MINE and editor.isReadOnly() and not Path("ran").exists()
    user.click(user.window.banner.buttons[TRUST])
    assert user.wait().algorithm.name == "mine" and user.frame.world.shape == (48, 4) and not editor.isReadOnly()


def test_a_stored_run_runs_nothing_until_the_user_agrees_and_then_goes_on(launch):
    Path("mine.py").write_text(MINE)
    run = tdgui.train("cliff", algorithm="mine.py", episodes=30)
    run.save("a.tdrun")
    Path("ran").unlink()
    user = launch("a.tdrun")
    assert (user.frame.table == run.q).all() and user.window.code.editor.toPlainText() == MINE
    assert user.session.episodes[user.frame.number].count == 30 and user.window.banner.buttons[TRUST].isVisible()

    Path("mine.py").write_text(MINE + "open('newer', 'w').close()")
    user.inspect("State")
    for control in ("Step", "Back", "Play", "Episode", "Reset", "Step"):
        user.press(control)
    user.set("gamma", 0.5)
    user.menu("Run", "Side by side", "With SARSA")
    user.press("Play")
    user.menu("View", "Study")
    user.start_study()
    user.wait()
    user.menu("View", "Run tab")
    assert not Path("ran").exists() and user.window.study.running.job is None

    user.window.runs.items.setCurrentRow(0)
    user.press("Step")
    user.errors.clear()
    user.click(user.window.banner.buttons[TRUST])
    run.step()
    assert (user.press("Step").table == run.q).all() and not Path("newer").exists()
    user.until(lambda: user.frame.errors)


CLOSING = """
from PySide6.QtCore import QTimer
import tdgui.gui, tdgui.gui.training.session as session
from tdgui.gui.window import Window
from tdgui.run import Run

def hang(workspace):
    workspace.step()
    workspace.stage([Run("cliff", algorithm="mine.py")])
    workspace.step()

def show(window):
    window.session.do(hang)
    window.timer = QTimer(interval=50, timeout=lambda: tdgui.gui.os.path.exists("waiting") and window.close())
    window.timer.start()

session.GRACE_SECONDS = session.PATIENCE_SECONDS = 0.1
Window.show = show
raise SystemExit(tdgui.gui.launch("cliff", {}))
"""
SLEEPER = """import pathlib, time

def learn(Q):
    pathlib.Path("waiting").touch()
    time.sleep(1e6)
"""


def test_the_window_closes_on_a_function_that_never_returns_and_keeps_the_other_run():
    Path("mine.py").write_text(SLEEPER)
    done = python("-c", CLOSING)
    complaints = [line for line in done.stderr.splitlines() if "This plugin does not support" not in line]
    assert (done.returncode, complaints) == (0, [])
    assert [tdgui.load(path).steps for path in Path("home/unsaved").rglob("*.tdrun")] == [1]
