"""Copying an algorithm out, to be the user's own file."""

import re
from itertools import count
from pathlib import Path

from tdgui.errors import InputError
from tdgui.files.writing import write_text
from tdgui.learning.algorithm import Algorithm
from tdgui.settings.text_files import read_text


def free_stem(algorithm: Algorithm, folder: Path) -> str:
    """A name for the copy that no file in the folder has."""
    stem = re.sub(r"\W+", "_", Path(algorithm.code.name).stem).strip("_")
    stem = f"my_{stem}" if algorithm.built_in else stem
    names = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
    return next(name for name in names if not (folder / f"{name}.py").exists())


def write_copy(algorithm: Algorithm, path: Path) -> str:
    """Writes it, with the modules that it imports from beside it. Returns the `algorithm` setting for the copy."""
    code = algorithm.code
    siblings = {path.with_name(f"{name}.py"): text for name, text in code.siblings.items() if name.isidentifier()}
    for file, text in siblings.items():
        if file == path or (file.exists() and read_text(file) != text):
            raise InputError(f"The copy needs its own {file.name} beside it. Choose another folder.")
    for file, text in siblings.items():
        if not file.exists():
            write_text(file, text)
    write_text(path, _as_own(algorithm) if algorithm.built_in else code.source)
    return str(path) if algorithm.entry == "learn" else f"{path}:{algorithm.entry}"


def _as_own(algorithm: Algorithm) -> str:
    """A copy stands in for no built-in, and has a name of its own."""
    source = re.sub(r"^(FORM_OF|TRACE) = .*\n", "", algorithm.code.source, flags=re.MULTILINE)
    return re.sub(r'^NAME = "', 'NAME = "My ', source, flags=re.MULTILINE)
