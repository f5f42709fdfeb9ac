"""Writes the generated parts of the manual: python docs/make.py"""

import os
import tempfile
from pathlib import Path

from tdgui.settings.model import Settings, choices
from tdgui.settings.schedules import KINDS
from tdgui.worlds.known import KNOWN

DOCS = Path(__file__).parent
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
    text = f"{value:.4g}" if isinstance(value, float) else str(value).lower() if isinstance(value, bool) else value
    return "" if value in (None, {}) else f"`{text}`"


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


def photograph_the_window():
    from PySide6.QtCore import QTimer

    from tdgui import gui
    from tdgui.gui.window import Window

    def pose(workspace):
        workspace.current.advance(10**9, 150)
        workspace.current.advance(workspace.current.run.steps + 11, 10**9)

    def show(window):
        window.showNormal()
        window.resize(1366, 768)
        window.banner.hide()
        window.show_code()
        save = lambda: (window.grab().save(str(DOCS / "images" / "window.png")), window.close())  # noqa: E731
        window.session.do(pose, lambda _: QTimer.singleShot(1500, save))

    Window.show = show
    with tempfile.TemporaryDirectory() as os.environ["TDGUI_HOME"]:
        gui.launch("dyna-maze", {"lambda": 0.9, "alpha": 0.3})


if __name__ == "__main__":
    (DOCS / "settings.md").write_text(settings_page(), encoding="utf-8")
    photograph_the_window()
