"""Opening a run in the window. The window is a program of its own, so it neither blocks the kernel nor ends with it."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import IO

from tdgui.errors import InputError, within
from tdgui.gui import check_display, launch
from tdgui.run import Run
from tdgui.workspace.autosave import home
from tdgui.workspace.own_files import stamp_of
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
    errors = tempfile.TemporaryFile()  # noqa: SIM115  (a pipe would break when the kernel ends)
    window = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(path)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,  # so that interrupting or restarting the kernel leaves it open
    )
    Thread(target=_report_failure, args=(window, errors), daemon=True).start()


def _report_failure(window: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    with errors:
        if window.wait():
            errors.seek(0)
            print(errors.read().decode(errors="replace"), file=sys.stderr)


def _show_and_delete(path: Path) -> int:
    """The window's own process deletes the copy, since the kernel may be gone by then."""
    written = stamp_of(path)
    try:
        return launch(str(path), {})
    finally:
        if stamp_of(path) == written:  # or else the user has saved over it
            path.unlink()
        with suppress(OSError):
            path.parent.rmdir()


if __name__ == "__main__":
    sys.exit(_show_and_delete(Path(sys.argv[1])))
