"""Uses an installed tdgui, away from the checkout: a user's algorithm, a lesson, the window and its manual."""

import subprocess
import sys
from pathlib import Path

import tdgui
from tdgui import gui
from tdgui.gui.manual import pages
from tdgui.gui.window import Window

assert "site-packages" in tdgui.__file__, tdgui.__file__
assert pages.FOLDER.parent == Path(tdgui.__file__).parent, pages.FOLDER
assert all((pages.FOLDER / page.file).is_file() for section in pages.contents().values() for page in section)
assert (pages.FOLDER / "images" / "first-update.png").is_file()
command = Path(sys.executable).with_name("tdgui")
subprocess.run([command, "train", "cliff", "--out", "policy.py"], check=True)
Path("mine.py").write_text("def learn(Q, state, action, reward):\n    Q[state, action] += reward\n", encoding="utf-8")
subprocess.run([command, "train", "cliff", "--algorithm", "mine.py", "--steps", "100"], check=True)
subprocess.run([command, "book", "3.2", "--out", "book"], check=True)
subprocess.run([command, "study", "traces", "--seeds", "5", "--out", "results"], check=True)


def step_and_close(window):
    window.setVisible(True)
    window.transport.commands["Step"].trigger()
    window.session.failed.connect(sys.exit)
    window.session.changed.connect(lambda: window.session.frame.steps and window.close())


Window.show = step_and_close
assert gui.launch("cliff", {}) == 0
print("The installed package trains, runs a lesson and opens its window.")
