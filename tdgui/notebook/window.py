"""Opening a run in the window. The window is a program of its own, so it neither blocks the kernel nor ends with it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from threading import Thread

from tdgui.errors import InputError, within
from tdgui.gui import check_display
from tdgui.run import Run
from tdgui.workspace.autosave import home
from tdgui.worlds.python_envs.loading import OBJECT


def open_window(run: Run) -> None:
    check_display()
    if run.settings.env.endswith(OBJECT):
        raise InputError(
            "The window is another program, and cannot reach an environment object of this one. "
            'Put the environment in a file, and train with env="file.py".'
        )
    with within(home()):
        home().mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="opened-", dir=home()))
    name = re.sub(r"[^\w (),=-]", "_", run.name or run.algorithm.name)[:50]  # the window calls the run by its file
    path = folder / f"{name}.tdrun"
    run.save(path)
    with (folder / "errors.txt").open("wb") as errors:
        window = subprocess.Popen(
            [sys.executable, "-P", "-m", "tdgui", str(path)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # so that interrupting or restarting the kernel leaves it open
        )
    Thread(target=_tidy_up_after, args=(window, folder), daemon=True).start()


def _tidy_up_after(window: subprocess.Popen[bytes], folder: Path) -> None:
    if window.wait():
        print((folder / "errors.txt").read_text(errors="replace"), file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
