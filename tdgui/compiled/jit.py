"""How functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import config
from numba.extending import register_jitable

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Record: TypeAlias = Any  # one element of a structured array, whose fields read as attributes
Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code allocates nothing, so it needs no reference counts.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    """Named after the sources: numba alone would miss a change to a function in another file."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for folder in ("compiled", "worlds", "learning", "exact"):
        for source in sorted((package / folder).glob("*.py")):
            digest.update(source.read_bytes())
    root = getattr(config, "CACHE_DIR", "") or platformdirs.user_cache_dir("tdgui", appauthor=False)
    return str(Path(root) / f"kernels-{digest.hexdigest()[:16]}")


CACHE_FOLDER = _cache_folder()


def inline(function: Function) -> Function:
    """A plain Python function that a kernel can also call, at no cost."""
    return register_jitable(forceinline=True, **OPTIONS)(function)


def inline_view(function: Function) -> Function:
    """The same, for one that returns a view. Without reference counts, numba must paste in its body."""
    return cast(Function, numba.njit(inline="always")(function))


def kernel(function: Function, nogil: bool = True) -> Function:
    """An entry from Python into compiled code, compiled on first use and kept on disk."""
    settings: Any = config
    theirs, settings.CACHE_DIR = settings.CACHE_DIR, CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, nogil=nogil, **OPTIONS)(function))
    except RuntimeError:  # nowhere to write
        return cast(Function, numba.njit(nogil=nogil, **OPTIONS)(function))
    finally:
        settings.CACHE_DIR = theirs  # the setting is the whole process's


def record_type(**fields: Any) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))
