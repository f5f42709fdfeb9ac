from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt

import tdgui
from tdgui.gui.classroom import ClassDialog


def test_a_class_is_graded_on_the_task_on_show_and_its_code_needs_a_tick(user, dialogs, tmp_path):
    Path("class").mkdir()
    np.save("class/ann.npy", tdgui.solve("frozenlake").q)
    Path("class/bob.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    user.menu("File", "Check a class")
    dialog = user.window.findChild(ClassDialog)
    dialogs += ["class", "grades.csv"]
    user.click(dialog.choose_button)
    user.click(dialog.check_button)
    assert dialog.cancel_button.isVisible()
    user.until(lambda: not dialog.is_busy)
    assert dialog.tally.text() == "2 submissions: 1 optimal, 1 not checked." and not Path("ran").exists()
    assert "Q* itself earns" in dialog.standard.text()
    user.click(dialog.save_button)
    assert pd.read_csv("grades.csv")["verdict"].tolist() == ["optimal", "not checked"]

    user.click(dialog.consent)
    user.click(dialog.check_button)
    user.click(dialog.cancel_button)
    user.until(lambda: not dialog.is_busy)
    assert dialog.tally.text().startswith("Cancelled.") and dialog.grading.runs_code


def test_a_table_that_is_opened_comes_in_front_of_the_grades(user, dialogs):
    Path("class").mkdir()
    np.save("class/ann.npy", tdgui.solve("frozenlake").q)
    user.menu("File", "Check a class")
    dialog = user.window.findChild(ClassDialog)
    dialogs.append("class")
    user.click(dialog.choose_button)
    user.click(dialog.check_button)
    user.until(lambda: not dialog.is_busy)
    dialog.table.selectRow(0)
    user.qtbot.keyClick(dialog.table, Qt.Key.Key_Return)
    assert user.wait().name == "ann.npy"
    assert dialog.isVisible() and dialog.windowHandle().transientParent() is None  # or it would be kept in front
    assert user.window.windowHandle().isActive()
