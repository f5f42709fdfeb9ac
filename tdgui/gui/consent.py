"""Asking before any code runs that a file names or holds, with that code on show."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QDialog

from tdgui.errors import InputError, NeedsConsent
from tdgui.gui.code.editor import Editor
from tdgui.gui.code.view import CodeView
from tdgui.gui.messages import Messages
from tdgui.gui.training.session import Session
from tdgui.gui.widgets import column
from tdgui.learning.algorithm import Algorithm
from tdgui.settings.algorithms import python_file
from tdgui.settings.sources import defines_algorithm
from tdgui.settings.text_files import read_text

RISK = "That code could do anything that you can."


class Consent:
    def __init__(self, session: Session, banner: Messages, code: CodeView) -> None:
        self.session = session
        self.banner = banner
        self.code = code
        self.reader = Editor()  # for code that the Code view is not showing
        self._dialog = QDialog(banner)
        self._dialog.setWindowTitle("The code that would run")
        self._dialog.setLayout(column(self.reader, margin=8))
        self._dialog.resize(960, 560)

    def ask(self, names: list[str], agree: Callable[[], Any]) -> None:
        """Asks about files, or modules that register an environment."""
        texts = {}
        for name in names:
            with suppress(InputError):  # if it is missing, agreeing will say so
                if found := python_file(name):
                    texts[name] = read_text(found[0])
                    if defines_algorithm(name):
                        self.code.visit(found[0])
        self._ask(f"This file wants to run Python code: {', '.join(names)}. {RISK}", texts, agree)

    def ask_about_copy(self, need: NeedsConsent, agree: Callable[[], Any]) -> None:
        """Asks about a task or function that a file holds. That copy is what runs, whatever is on disk now."""
        name = Path(need.code).name
        purpose = "task" if need.setting == "env" else need.setting
        question = f"This file wants to run the Python code that it holds for its {purpose}: {name}."
        self._ask(f"{question} {RISK}", {name: need.stored}, agree)

    def ask_about_copies(self, algorithms: list[Algorithm], then: Callable[[], Any] | None = None) -> None:
        """Asks about the algorithms that a run or a study holds."""

        def trust() -> None:
            self.session.do(lambda workspace: workspace.trust(algorithms), lambda _: then and then())

        texts = {}
        for place, algorithm in enumerate(algorithms, 1):
            texts[f"{place}. {Path(algorithm.code.name).name}"] = algorithm.code.source
            texts |= {f"{place}. {name}.py": text for name, text in algorithm.code.siblings.items()}
        names = ", ".join(algorithm.name for algorithm in algorithms)
        self._ask(f"To go on or go back, this has to run the Python code that it holds: {names}. {RISK}", texts, trust)

    def ask_about_run(self) -> bool:
        """Asks if the current run holds code that may not run yet. Returns whether it does."""
        frame = self.session.frame
        if frame is None or frame.algorithm.trusted:
            return False
        self.code.wanted.emit()
        self.ask_about_copies([frame.algorithm])
        return True

    def _ask(self, question: str, texts: dict[str, str], agree: Callable[[], Any]) -> None:
        def read() -> None:
            self.reader.listing.fill("\n\n".join(f"# {name}\n{text}" for name, text in texts.items()))
            self._dialog.show()

        self.banner.ask_consent(question, agree, read if texts else None)
