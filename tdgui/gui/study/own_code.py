"""Users' algorithm files among a study's varied values. Typing a name runs nothing: the user is asked at the start."""

from typing import Any

from tdgui.errors import InputError
from tdgui.learning.algorithm import Algorithm
from tdgui.settings.algorithms import OwnAlgorithm, python_file
from tdgui.studies.design import Options
from tdgui.workspace.own_files import read_algorithm


class Unread(InputError):
    """The study names a file that the user has not agreed to run yet."""


class VariedFiles:
    def __init__(self) -> None:
        self.known: dict[str, str] = {}  # by name, the settings whose code has been read

    def adopt(self, settings: list[Any]) -> None:
        """Takes up code that has been read elsewhere."""
        self.known |= {str(each): each for each in settings if isinstance(each, OwnAlgorithm) and each.algorithm}

    def unknown(self, options: Options) -> list[str]:
        return [name for name in _files_in(options) if name not in self.known]

    def read(self, options: Options) -> dict[str, str]:
        """Runs each file as it is now. Code that came from a run or a study stays as it was stored."""
        return {name: read_algorithm(name) for name in _files_in(options) if self._is_on_disk(name)}

    def filled_in(self, options: Options) -> Options:
        """The same, with each name standing for the code that was read."""
        if unknown := self.unknown(options):
            raise Unread(f"Start will ask before it runs {', '.join(unknown)}.")
        if not _files_in(options):
            return options
        values = [self.known.get(str(value), value) for value in options.vary["algorithm"]]
        return options.model_copy(update={"vary": options.vary | {"algorithm": values}})

    def _is_on_disk(self, name: str) -> bool:
        algorithm: Algorithm | None = getattr(self.known.get(name), "algorithm", None)
        return algorithm is None or algorithm.code.folder is not None


def _files_in(options: Options) -> list[str]:
    return [str(value) for value in options.vary.get("algorithm", []) if python_file(str(value))]
