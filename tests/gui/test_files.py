import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox
from support import COIN_FILE

import tdgui


def restore(user):
    user.click(user.window.banner.buttons["Restore"])
    return user.wait()


def test_save_then_open_from_recent_mid_episode(launch, dialogs):
    first = launch("cheese-maze")
    first.press("Step", 5)
    dialogs.append("a.tdrun")
    first.menu("File", "Save run")
    first.window.close()
    second = launch()
    assert not second.window.banner.isVisible()  # it was saved, so there is nothing to recover
    second.menu("File", "recent", "a.tdrun")
    assert (second.play().table == tdgui.train("cheese-maze").q).all()


def test_closing_keeps_unsaved_runs_an_edited_map_and_the_look(launch):
    first = launch("cliff")
    trained = first.play()
    first.menu("File", "New grid")
    QApplication.clipboard().setText("SFH\nFFG")
    first.window.inspector.editor.paste()
    first.choose(first.window.presets, "taxi")
    first.menu("View", "Dark")
    first.window.close()
    second = launch()
    assert restore(second).world.board.grid.rows == ("S.H", "..G") and second.window.switches["dark"].isChecked()
    assert any(np.array_equal(frame.table, trained.table) for frame in second.session.frames.values())


def test_recovery_after_kill_9(launch):
    script = (
        "from PySide6.QtWidgets import QApplication; from tdgui.gui.window import Window\n"
        "app = QApplication([]); window = Window('cliff', {'episodes': 10**9})\n"
        "window.transport.commands['Play'].trigger(); app.exec()"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while not list(Path().glob("home/unsaved/*/*.tdrun")) and process.poll() is None:
            time.sleep(0.05)
        assert "Restore" not in launch().window.banner.buttons  # that window is still alive
        process.kill()
    frame = restore(launch())
    assert frame.steps > 0 and (frame.table == tdgui.train("cliff", steps=frame.steps).q).all()


def test_closing_asks_first_if_runs_cannot_be_kept(launch, monkeypatch):
    Path("home").mkdir()
    Path("home/unsaved").write_text("in the way")
    user = launch("cliff")
    user.press("Step")
    user.until(lambda: user.errors)
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Cancel)
    assert not user.window.close() and user.press("Step").steps == 2
    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Discard)
    assert user.window.close() and "Autosave failed" in str(user.errors[0])
    user.errors.clear()


def test_a_dropped_table_is_checked_and_its_wrong_states_marked(user):
    q = tdgui.solve().q
    q[14] = [0, 0, 0, 9]
    np.save("<b>mine.npy" if os.name == "posix" else "mine.npy", q)
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(next(Path().glob("*.npy")).resolve()))])
    user.window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )
    user.wait()
    run_view = user.window.stage.current
    user.until(lambda: run_view.learned.map.picture.wrong is not None)
    assert np.argwhere(run_view.learned.map.picture.wrong).tolist() == [[3, 2]]
    assert (
        "Wrong in 1 of 11" in user.window.banner.text.text() and run_view.title.textFormat() == Qt.TextFormat.PlainText
    )


def test_a_file_that_names_code_waits_for_consent(user):
    Path("coin.py").write_text(COIN_FILE + "open('ran', 'w').close()")
    Path("class.toml").write_text('env = "coin.py"')
    user.window.documents.open("class.toml")
    user.wait()
    assert not Path("ran").exists()
    user.click(next(iter(user.window.banner.buttons.values())))
    assert user.wait().world.shape == (2, 2)


def test_a_file_that_cannot_be_opened_is_a_message(launch):
    Path("a.tdrun").write_text("not a run")
    user = launch("a.tdrun")
    assert "a.tdrun" in user.window.banner.text.text() and user.errors.pop() and user.press("Step").steps == 1


@pytest.mark.parametrize("film", ["greedy episode", "values over training"])
def test_pictures_and_films(launch, dialogs, film):
    user = launch("cheese-maze")
    user.press("Step", 3)
    dialogs += ["film.gif", "map.pdf"]
    user.menu("File", "Export", film)
    user.window.saving.export_picture(user.window.stage.current.learned.map.picture)
    user.wait()
    assert Path("film.gif").read_bytes().startswith(b"GIF") and Path("map.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("way", ["open", "recent", "task"])
def test_a_python_file_is_not_run_unasked(user, dialogs, way):
    Path("coin.py").write_text(COIN_FILE + "open('ran', 'w').close()")
    dialogs.append("coin.py")
    if way == "open":
        user.menu("File", "Open…")
    elif way == "recent":
        user.window.folders.remember("coin.py")
        user.menu("File", "recent", "coin.py")
    else:
        user.set("env", "A file…")
    assert user.wait().world.shape == (16, 4) and not Path("ran").exists()
    user.click(next(iter(user.window.banner.buttons.values())))
    assert user.wait().world.shape == (2, 2)


def test_a_run_whose_file_another_was_saved_over_is_offered_again(launch, dialogs):
    first = launch("cliff")
    for steps in (3, 1):
        first.press("Step", steps)
        dialogs.append("a.tdrun")
        first.menu("File", "Save run")
        first.press("Reset")
    first.window.close()
    assert restore(launch()).steps == 3
