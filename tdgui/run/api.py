"""The functions that make a run."""

from os import PathLike, fspath
from typing import Any

from tdgui.errors import CodeError, EnvError, InputError, within
from tdgui.files.archive import DAMAGE, read_archive
from tdgui.files.writing import PathName
from tdgui.run import storage
from tdgui.run.run import Run
from tdgui.settings import Source


def train(source: Source = None, /, **overrides: Any) -> Run:
    """A run trained to the end of its budget. The arguments are those of `Run`."""
    run = Run(source, **overrides)
    try:
        return run.train()
    except (EnvError, CodeError, MemoryError) as error:
        error.run = run  # type: ignore[union-attr]
        raise


def load(path: PathName, env: Any = None, algorithm: Any = None, *, drawn: bool = False, **functions: Any) -> Run:
    """A saved run. `env` supplies an environment that the file cannot name, or may not run unasked.

    A run of a user's own algorithm opens without `algorithm`, but can go on or go back only if that names it.
    A function of the observation has to be named again too, as in `features=mine`.
    """
    env = fspath(env) if isinstance(env, PathLike) else env
    algorithm = fspath(algorithm) if isinstance(algorithm, PathLike) else algorithm
    header, arrays = read_archive(path)
    with within(path):
        try:
            run = Run(storage.rebuild((header, arrays), env, drawn, algorithm, **functions))
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"this run file is damaged ({type(error).__name__}: {error}).") from None
    run.name = str(header.get("name", ""))
    run.given_name = str(header.get("given_name", ""))
    return run
