"""The menu bar."""

import html
import math
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMessageBox

import tdgui
from tdgui.charts.graph.picture import Graph
from tdgui.files.exports import EXPORTS
from tdgui.gui import theme
from tdgui.gui.actions import add_action
from tdgui.gui.controls.choices import add_submenus
from tdgui.gui.folding import PANES
from tdgui.gui.lesson.menu import add_practice
from tdgui.gui.toolbar import PLAN, RUN, STUDY
from tdgui.settings.book import CHAPTERS, book_lessons
from tdgui.settings.sources import bundled
from tdgui.settings.text_files import read_toml
from tdgui.workspace import listings

if TYPE_CHECKING:
    from tdgui.gui.window import Window

ABOUT = (
    "A workbench for temporal-difference learning. It follows Sutton and Barto's "
    "Reinforcement Learning: An Introduction, second edition."
)
WALK_THROUGHS = {
    "The &first five minutes": "first-five-minutes.md",
    "Your own a&lgorithm": "write-an-algorithm.md",
    "Your own &task": "write-a-task.md",
}
KEYS_OUTSIDE_MENUS = {
    "Play or pause, on the world": "Space",
    "Move over a map": "Arrows",
    "Inspect or paint there": "Enter",
}


def fill_file_menu(menu: QMenu, window: "Window") -> QMenu:
    """Returns the Export submenu, which the toolbar shows too."""
    documents = window.documents
    saving = window.saving
    add_submenus(menu.addMenu("&Preset"), listings.presets(), documents.open)
    add_action(menu, "&New grid", "Ctrl+N", "Draw a grid of your own", window.new_grid)
    add_action(
        menu, "New M&DP", "Ctrl+M", "Type an MDP's states, actions, probabilities and rewards", documents.new_mdp
    )
    add_action(
        menu, "&Open…", "Ctrl+O", "Open a run, settings, a study, a map, an MDP, or a Python file", documents.ask_open
    )
    recent = menu.addMenu("Open &recent")

    def list_recent() -> None:
        recent.clear()
        for path in window.folders.recent:
            recent.addAction(path.replace("&", "&&"), partial(documents.open, path))
        if recent.isEmpty():
            recent.addAction("Nothing yet").setEnabled(False)

    recent.aboutToShow.connect(list_recent)
    add_action(
        menu, "&Import and check…", "Ctrl+I", "Check your own Q-table, or a log of your updates", documents.ask_import
    )
    add_action(menu, "Check a c&lass…", "", "Grade a folder of tables, logs and code", partial(_check_class, window))
    add_action(
        menu,
        "Re&cover unsaved runs",
        "",
        "Bring back what earlier windows left unsaved",
        partial(window.banner.offer_recovery, documents.restore, or_say_so=True),
    )
    menu.addSeparator()
    add_action(menu, "&Save run…", "Ctrl+S", "Save the whole run, the code being edited, or the study", window.save)
    add_action(
        menu,
        "Save se&ttings…",
        "Ctrl+Shift+S",
        "Save the settings alone, as TOML",
        partial(saving.export_run, ".toml"),
    )
    add_action(menu, "Save &map…", "", "Save the grid as text", saving.export_map)
    export = menu.addMenu("&Export")
    _fill_export_menu(export, window)
    menu.addSeparator()
    add_action(menu, "&Quit", "Ctrl+Q", "Unsaved runs are kept for next time", window.close)
    return export


def _fill_export_menu(menu: QMenu, window: "Window") -> None:
    saving = window.saving

    def film_episode() -> None:
        saving.export_film(None, None)

    def film_values() -> None:
        run_view = window.stage.current
        shown = run_view.picture if isinstance(run_view.picture, Graph) else run_view.learned.slicer.plane()
        saving.export_film(shown, window.stage.bar.layer.value())

    for suffix, (name, _) in EXPORTS.items():
        keys = "Ctrl+E" if suffix == ".csv" else ""
        add_action(menu, f"Q-table: {name} ({suffix})…", keys, "Export the Q-table", partial(saving.export_run, suffix))
    menu.addSeparator()
    add_action(menu, "A greedy episode (.gif)…", "", "Film the greedy policy, for up to 300 steps", film_episode)
    add_action(menu, "The values over training (.gif)…", "", "Film the map as it was learned", film_values)


def _check_class(window: "Window") -> None:
    from tdgui.gui.classroom import show_class_dialog  # loaded only for those who teach, to keep the launch quick

    show_class_dialog(window)


def fill_lessons_menu(menu: QMenu, window: "Window") -> None:
    lessons = {name: read_toml(path)["title"] for name, path in bundled("lessons").items()}
    for name, title in sorted(lessons.items(), key=lambda lesson: int(lesson[1].partition(".")[0])):
        add_action(menu, title, "", f"tdgui study {name}", partial(window.documents.open, name, preset_first=False))
    menu.addSeparator()
    _fill_book_menu(menu.addMenu("The book's figures"), window)
    add_action(menu, "Open your own…", "", "A lesson is a TOML file", window.documents.ask_open)
    menu.addSeparator()
    add_practice(menu, window)


def _fill_book_menu(menu: QMenu, window: "Window") -> None:
    chapters = {number: menu.addMenu(f"{number}. {title}") for number, title in CHAPTERS.items()}
    for lesson in book_lessons():
        opens = partial(window.documents.open, str(lesson.path))
        add_action(chapters[lesson.chapter], read_toml(lesson.path)["title"], "", f"tdgui book {lesson.name}", opens)


def fill_view_menu(menu: QMenu, window: "Window") -> dict[str, QAction]:
    add_action(menu, "&Run tab", "F2", "One run, step by step", partial(window.tabs.setCurrentIndex, RUN))
    add_action(menu, "&Study tab", "F3", "Many runs, with statistics", partial(window.tabs.setCurrentIndex, STUDY))
    add_action(
        menu, "P&lan tab", "F9", "Dynamic programming, sweep by sweep", partial(window.tabs.setCurrentIndex, PLAN)
    )
    menu.addSeparator()
    switches = {
        "code": add_action(menu, "&Code", "C F4", "Show the algorithm's source", window.show_code, checkable=True),
        "dark": add_action(menu, "&Dark theme", "Ctrl+D", "Light or dark", window.restyle, checkable=True),
        "presenting": add_action(
            menu, "&Presentation mode", "F11", "Large type and thick lines", window.restyle, checkable=True
        ),
    }
    menu.addSeparator()
    for name, keys in zip(PANES, ("Alt+S", "Alt+P", "Alt+I"), strict=True):  # Alt+1 to 9 choose outcomes
        unfold = partial(window.unfold, name)
        switches[name] = add_action(menu, name.title(), keys, f"Show or fold the {name}", unfold, checkable=True)
    switches["dark"].setChecked((window.preferences.value("theme") or theme.system_theme()) == "dark")
    return switches


def fill_help_menu(menu: QMenu, window: "Window") -> None:
    def show_manual(page: str | None = None) -> None:
        from tdgui.gui.manual.view import Manual  # only when wanted, to keep the launch quick

        manual = window.findChild(Manual)
        if manual is None:
            manual = Manual(window)
            window.closed.connect(manual.close)
        manual.present(page)

    add_action(menu, "&Manual", "F1", "Read the manual", show_manual)
    for title, page in WALK_THROUGHS.items():
        add_action(menu, title, "", "A walk-through, with pictures", partial(show_manual, page))
    menu.addSeparator()
    add_action(menu, "&Getting started", "", "Show the first hint again", window.banner.hint)
    add_action(menu, "&Keys", "Ctrl+K", "List the keyboard shortcuts", partial(_show_keys, window))
    add_action(
        menu,
        "&About",
        "",
        "About tdgui",
        lambda: QMessageBox.about(window, "About", f"tdgui {tdgui.__version__}\n\n{ABOUT}"),
    )


def _show_keys(window: "Window") -> None:
    """Lists every shortcut, in two columns."""
    shortcuts = []
    for action in window.menuBar().findChildren(QAction):
        if action.shortcuts():
            keys = " or ".join(key.toString() for key in action.shortcuts())
            shortcuts.append((action.text().replace("&", ""), keys))
    shortcuts += KEYS_OUTSIDE_MENUS.items()
    cells = [
        f"<td>{html.escape(text)}&nbsp;&nbsp;</td><td><b>{html.escape(keys)}</b>&nbsp;&nbsp;&nbsp;&nbsp;</td>"
        for text, keys in shortcuts
    ]
    half = math.ceil(len(cells) / 2)
    rows = "".join(f"<tr>{left}{right}</tr>" for left, right in zip_longest(cells[:half], cells[half:], fillvalue=""))
    QMessageBox.about(window, "Keys", f'<table style="white-space:pre">{rows}</table>')
