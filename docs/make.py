"""Writes the manual's settings page and takes its pictures: python docs/make.py"""

import contextlib
import gc
import os
import re
import tempfile
from pathlib import Path

from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tdgui.gui.window import Window
from tdgui.settings.model import Settings, choices
from tdgui.settings.schedules import KINDS
from tdgui.workspace.goal import FULL_SPEED
from tdgui.worlds.known import KNOWN

DOCS = Path(__file__).resolve().parent
WINDOW_SIZE = (1280, 720)
INTRODUCTION = """# Settings

<!-- Written by docs/make.py from the settings model. -->

A setting has the same name everywhere: `n_step` in a TOML file and in Python, and `--n-step` on the command line.
Python reserves the word `lambda`, so write `lambda_` there.

A TOML file can start from a preset, with `preset = "cliff"`, and then change some of its settings. Giving `episodes` or
`steps` clears the other. Giving one of `lambda`, `n_step` and `planning_steps` clears the other two.
"""
SCHEDULES = """
## Schedules

A schedule makes `alpha`, `epsilon` or `temperature` change during a run. In TOML it looks like
`epsilon = { kind = "linear", start = 1.0, end = 0.1 }`. In Python it is a dict with the same keys.

In the table, k is the episode's number, from 0. A linear schedule without `episodes` lasts as long as the run's first
budget. For α, `visits` counts visits to the state and action. For the other two it counts visits to the state.
"""


def table(heading, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [heading, ["---"] * len(heading), *rows])


def default(field):
    value = field.default
    if value in (None, {}):
        return ""
    if isinstance(value, float):
        return f"`{value:.4g}`"
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    return f"`{value}`"


def meaning(name, field):
    if name == "algorithm":
        return f"{field.description} [Algorithms](algorithms.md) lists the names."
    words = [f"`{word}`" for word in choices(name) if isinstance(word, str)]
    if all(word in field.description for word in words):
        return field.description
    return f"{field.description} One of {', '.join(words)}."


def settings_page():
    settings = []
    for name, field in Settings.model_fields.items():
        settings.append([f"`{field.alias or name}`", default(field), meaning(name, field)])
    schedules = [[f"`{kind}`", ", ".join(list(model.model_fields)[1:]), model.__doc__] for kind, model in KINDS.items()]
    options = [
        [task, f"`{key}`", default(field), field.description]
        for task, description in KNOWN.items()
        if task == "Grid" or not description.takes_map  # every grid has the same
        for key, field in description.option_fields.items()
    ]
    return "\n".join(
        [
            INTRODUCTION,
            table(["Setting", "Default", "Meaning"], settings) + SCHEDULES,
            table(["`kind`", "Keys", "Value"], schedules),
            "## Task options\n",
            "These go in `env_options`. Every [grid](grids.md) takes the options listed for Grid, and a `map`.\n",
            table(["Task", "Option", "Default", "Meaning"], options),
        ]
    )


class Reader:
    """Follows a walk-through in a real window, and takes its pictures."""

    def __init__(self, source, settings):
        os.environ["TDGUI_HOME"] = tempfile.mkdtemp(dir=".")  # a first launch, with nothing to recover
        self.window = Window(source, settings)
        self.session = self.window.session
        self.errors = []
        self.session.failed.connect(self.errors.append)
        self.window.switches["dark"].setChecked(False)
        self.window.restyle()
        self.window.showNormal()
        self.window.resize(*WINDOW_SIZE)
        self.wait()
        self.window.banner.hide()

    def wait(self):
        """Waits until the runs have stopped and the window has heard."""
        answers = []
        self.session.do(lambda workspace: None, answers.append)
        while not answers or self.session.moving or self.session.jobs:
            QTest.qWait(50)
            if self.errors:
                raise self.errors[0]

    def do(self, command):
        self.session.do(command)
        self.wait()

    def press(self, name, times=1):
        for _ in range(times):
            self.window.transport.commands[name].trigger()
            self.wait()

    def drive(self, action):
        column = self.session.frame.world.action_names.index(action)
        self.do(lambda workspace: workspace.drive(column))

    def play(self):
        self.do(lambda workspace: workspace.set_speed(FULL_SPEED))
        self.press("Play")

    def show_path(self):
        self.window.stage.show_view(shown=["path"])

    def photograph(self, name, part=None):
        QTest.qWait(1000)  # the plots are drawn a little after the step
        self.wait()
        path = DOCS / "images" / f"{name}.png"
        (part or self.window).grab().save(str(path))
        with Image.open(path) as picture:
            small = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)  # 256 colours
        small.save(path, optimize=True)

    def close(self):
        self.window.close()


def save_files_of(page):
    """Saves each block of code that starts with a file's name, as the reader is told to."""
    for code, name in re.findall(r"```python\n(# (\w+\.py)\n.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        Path(name).write_text(code.partition("\n")[2], "utf-8")


def first_five_minutes():
    with contextlib.closing(Reader("cliff", {"algorithm": "q-learning", "gamma": 0.9})) as reader:
        reader.photograph("first-window")
        reader.press("Drive")
        for action in ("left", "down", "right", "up", "down"):
            reader.drive(action)
        reader.photograph("first-update", reader.window.inspector)
        reader.press("Drive")
        reader.play()
        reader.show_path()
        reader.photograph("first-trained")


def your_own_algorithm():
    save_files_of("write-an-algorithm.md")
    with contextlib.closing(Reader("cliff", {"algorithm": "mine.py"})) as reader:
        reader.press("Episode", times=10)
        reader.press("Step")
        reader.photograph("algorithm-step")
    with contextlib.closing(Reader("cliff", {"algorithm": "careful.py"})) as reader:
        reader.play()
        reader.show_path()
        reader.photograph("algorithm-careful", reader.window.stage)


def your_own_task():
    save_files_of("write-a-task.md")
    with contextlib.closing(Reader("parking.py", {"alpha": 0.5})) as reader:
        reader.play()
        reader.press("Step", times=3)
        reader.photograph("task-trained")


def take_pictures():
    application = QApplication.instance() or QApplication(["tdgui"])
    gc.disable()  # collecting a widget on the training thread would crash
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        first_five_minutes()
        your_own_algorithm()
        your_own_task()
    application.quit()


if __name__ == "__main__":
    (DOCS / "settings.md").write_text(settings_page(), encoding="utf-8")
    take_pictures()
