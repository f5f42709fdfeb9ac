"""Asking before any code runs that a file names or holds, with that code on show."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tdgui.errors import InputError
from tdgui.gui.code.view import CodeView
from tdgui.gui.messages import Messages
from tdgui.gui.training.session import Session
from tdgui.settings.algorithms import python_file
from tdgui.workspace.own_files import defines_algorithm


class Consent:
    def __init__(self, session: Session, banner: Messages, code: CodeView) -> None:
        self.session = session
        self.banner = banner
        self.code = code

    def ask(self, name: str, agree: Callable[[], Any]) -> None:
        self.banner.ask_consent(name, agree)
        with suppress(InputError):  # if it is missing, agreeing will say so
            if (found := python_file(name)) and defines_algorithm(name):
                self.code.visit(found[0])

    def ask_about_run(self) -> bool:
        """Asks if the current run holds code that may not run yet. Returns whether it does."""
        frame = self.session.frame
        if frame is None or frame.algorithm.trusted:
            return False
        algorithm = frame.algorithm
        text = (
            f"This run holds Python code, which is shown below: {algorithm.name}. To go on or go back, it has to run "
            "that code, which could do anything that you can."
        )
        if siblings := algorithm.code.siblings:
            text += f" It also holds {', '.join(f'{name}.py' for name in siblings)}; Edit a copy writes them out."
        self.banner.ask_trust(text, lambda: self.session.do(lambda workspace: workspace.trust(algorithm)))
        self.code.wanted.emit()
        return True
