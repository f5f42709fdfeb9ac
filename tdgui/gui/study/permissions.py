"""Asking the user before any code that a stored study holds is run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from tdgui.errors import InputError, NeedsConsent
from tdgui.gui.study.results import Results
from tdgui.gui.training.session import Session
from tdgui.learning.registry import named
from tdgui.settings.functions import FUNCTION_SETTINGS
from tdgui.studies.design import Study
from tdgui.studies.folder import DESIGN
from tdgui.studies.own_functions import consent_to_functions
from tdgui.studies.result import Result


class Permissions(QObject):
    consent_needed = Signal(object, object)  # the names of the code, and what to call if the user agrees
    copies_found = Signal(object, object)  # the same for algorithms that a run or a folder holds
    copy_found = Signal(object, object)  # the same, with a NeedsConsent for a folder's task or functions

    def __init__(self, session: Session, results: Results, open_results: Callable[..., None]) -> None:
        super().__init__(results)
        self.session = session
        self.results = results
        self.open_results = open_results

    def result_to_run(self, retry: Callable[[], Any]) -> Result | None:
        """The result on show, if its task can be made. For stored Python code that takes the user's consent."""
        result = self.results.result
        try:
            for configuration in result.configurations if result else []:
                _ = configuration.start  # makes its task, or raises
        except NeedsConsent as error:
            assert result and result.store.folder
            self._ask_consent(error, result.study, str(result.store.folder / DESIGN), retry)
            return None
        except InputError as error:
            self.session.failed.emit(error)
            return None
        return result if result and self.may_run(result.study, retry) else None

    def _ask_consent(self, need: NeedsConsent, study: Study, path: str, retry: Callable[[], Any]) -> None:
        """If the user agrees, the stored study is opened again with that code allowed."""
        if need.setting in FUNCTION_SETTINGS:
            need.stored, functions = consent_to_functions(study.base, study.options)
            agree = partial(self.open_results, path, list(study.trusted), retry, **functions)
        else:
            agree = partial(self.open_results, path, [*study.trusted, need.code], retry)
        if need.stored:
            self.copy_found.emit(need, agree)
        else:
            self.consent_needed.emit([need.code], agree)

    def may_run(self, study: Study, retry: Callable[[], Any]) -> bool:
        """Asks about any stored algorithms that the user has not agreed to yet."""
        algorithms = (named(configuration.settings) for configuration in study.configurations)
        if stored := [algorithm for algorithm in dict.fromkeys(algorithms) if not algorithm.trusted]:
            self.copies_found.emit(stored, retry)
        return not stored
