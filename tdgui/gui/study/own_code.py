"""Users' Python files among a study's varied values. Typing a name runs nothing: the user is asked at the start."""

from typing import Any

from tdgui.errors import InputError
from tdgui.features.functions import function_of
from tdgui.functions.code import Code
from tdgui.settings.algorithms import python_file
from tdgui.settings.functions import FUNCTION_SETTINGS, OwnFunction
from tdgui.studies.design import Options
from tdgui.workspace.own_files import read_algorithm

WITH_CODE = ("algorithm", *FUNCTION_SETTINGS)


class Unread(InputError):
    """The study names a file that the user has not agreed to run yet."""


class VariedFiles:
    def __init__(self) -> None:
        self.known: dict[str, str] = {}  # by name, the settings whose code has been read

    def adopt(self, settings: list[Any]) -> None:
        """Takes up code that has been read elsewhere."""
        self.known |= {str(each): each for each in settings if _code_of(each)}

    def unknown(self, options: Options) -> list[str]:
        return [name for name in _files_in(options) if name not in self.known]

    def read(self, options: Options) -> dict[str, str]:
        """Runs each file as it is now. Code that came from a run or a study stays as it was stored."""
        return {name: _read(key, name) for name, key in _files_in(options).items() if self._is_on_disk(name)}

    def filled_in(self, options: Options) -> Options:
        """These options, with each file's name standing for the code that was read."""
        if unknown := self.unknown(options):
            raise Unread(f"Start will ask before it runs {', '.join(unknown)}.")
        if not _files_in(options):
            return options
        keys = _files_in(options).values()
        filled = {key: [self.known.get(str(value), value) for value in options.vary[key]] for key in keys}
        return options.model_copy(update={"vary": options.vary | filled})

    def _is_on_disk(self, name: str) -> bool:
        code = _code_of(self.known.get(name))
        return code is None or code.folder is not None


def _files_in(options: Options) -> dict[str, str]:
    """Each file's name, and the setting that names it."""
    return {str(value): key for key in WITH_CODE for value in options.vary.get(key, []) if python_file(str(value))}


def _read(key: str, name: str) -> str:
    if key == "algorithm":
        return read_algorithm(name)
    setting = OwnFunction(name)
    function_of(setting, key)
    return setting


def _code_of(setting: Any) -> Code | None:
    """None unless the setting names a user's code that has been read."""
    read = setting.read if isinstance(setting, OwnFunction) else getattr(setting, "algorithm", None)
    return read.code if read else None
