"""Displays, plots, frames and animations, and the example notebook in a real kernel."""

import io
import subprocess
import sys
from pathlib import Path

import gymnasium
import nbformat
import numpy as np
import pytest
from matplotlib.figure import Figure
from nbclient import NotebookClient
from PIL import Image
from pytest import approx
from support import ROOT

import tdgui


def test_the_example_runs_and_displays_without_qt(monkeypatch):
    notebook = nbformat.read(ROOT / "examples" / "cliff.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    notebook.cells.append(nbformat.v4.new_code_cell("import sys; assert 'PySide6' not in sys.modules"))
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "MPLBACKEND"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").resolve()))
    NotebookClient(notebook, timeout=600, startup_timeout=300).execute()
    outputs = [output for cell in cells for output in cell.outputs]
    assert not [output for output in outputs if output.output_type == "error"]  # a display that fails raises nothing
    shown = [output.data for output in outputs if "data" in output]
    pages = [data["text/html"] for data in shown if "text/html" in data]
    assert len(pages) == 7 and sum("image/png" in page for page in pages) == 3
    assert any("image/gif" in page for page in pages) and any("image/png" in data for data in shown)


def test_printing_a_step_explains_it_as_it_was():
    run = tdgui.Run("cliff", alpha=0.5, initial_q=0)
    step = run.step("up")
    run.change(alpha=0.1)
    assert "A = up; R = −1" in str(step) and "Chosen by hand" in str(step) and "= −0.5" in str(step)


def test_names_stay_text():
    rows = "".join(f"<s>,{action},end,1,{len(action)}\n" for action in ("<u>$", "b", "c", "d"))
    Path("task.csv").write_text(f"state,action,next_state,probability,reward\n{rows}")
    run = tdgui.Run(env="task.csv")
    run.name = '"><script>'
    np.save("q.npy", np.zeros((2, 4)))
    for thing in (run.step("<u>$"), run, tdgui.check("q.npy", env="task.csv")):
        page = thing._repr_html_()
        assert "&lt;" in page and not any(tag in page for tag in ("<s>", "<u>", "<script>"))


def test_runs_share_the_axes_that_they_are_given():
    ax = Figure().add_subplot()
    runs = [tdgui.train("cliff", episodes=30, seed=seed) for seed in (0, 1)]
    assert runs[0].plot(ax) is ax and runs[1].plot(ax=ax, label="again") is ax
    assert [line.get_ydata().tolist() for line in ax.lines] == [run.returns.tolist() for run in runs]
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["SARSA", "again"]
    errors = runs[0].plot(Figure().add_subplot(), kind="error").lines[0].get_ydata()
    truth = runs[0].truth()
    assert errors[-1] == approx(np.sqrt(np.mean((runs[0].q - truth.q)[truth.reachable] ** 2)))
    with pytest.raises(tdgui.InputError, match="'length'"):
        runs[0].plot(ax, kind="lenght")


def test_frames_hold_the_numbers(monkeypatch):
    run = tdgui.train("cliff", episodes=20)
    assert run.to_frame()["return"].tolist() == run.returns.tolist()
    assert run.to_frame("values")["up"].tolist() == run.q[:, 0].tolist()
    result = tdgui.study("cliff", vary={"alpha": [0.1, 0.5]}, seeds=2, episodes=20)
    means = result.to_frame().groupby("alpha")["return"].mean()
    assert means.tolist() == approx(result.returns.mean(axis=(1, 2)))
    ax = Figure().add_subplot()
    assert result.plot(ax, metric="length") is ax
    assert ax.lines[0].get_ydata() == approx(result.lengths[0].mean(axis=0))
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        run.to_frame()


def test_an_animation_has_a_frame_for_each_step_and_one_for_the_start():
    run = tdgui.Run(env="tdgui/Grid-v0", env_options={"map": "S..G"})
    run.q = tdgui.solve(run.settings).q
    animation = run.animate()
    assert Image.open(io.BytesIO(animation.gif)).n_frames == 4 and run.steps == 0


def test_the_window_is_a_program_of_its_own_with_a_copy_of_the_run(monkeypatch):
    opened = []

    class Window:
        def __init__(self, command, start_new_session, **_):
            opened.append((tdgui.load(command[-1]).q.tolist(), start_new_session))

        def wait(self):
            return 0

    run = tdgui.train("cliff", episodes=5)
    with pytest.raises(tdgui.InputError, match="environment object"):
        tdgui.Run(env=gymnasium.make("CliffWalking-v1")).open_window()
    monkeypatch.setattr(subprocess, "Popen", Window)
    run.open_window()
    assert opened == [(run.q.tolist(), True)]
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(tdgui.InputError, match="needs a display"):
        run.open_window()
