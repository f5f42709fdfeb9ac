"""Compiled code on disk, one file for each kernel or part.

A file that cannot be read or written only costs a compilation.
"""

import hashlib
import os
import pickle
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import compiler, serialize
from numba.core.caching import NullCache

KERNEL_PACKAGES = ("compiled", "functions", "worlds", "features", "learning", "exact")
CHECKSUM_BYTES = 32


def _folder() -> Path:
    """Named after the sources, so that a change to any function that a kernel calls is noticed."""
    package = Path(__file__).parents[1]
    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for name in KERNEL_PACKAGES:
        for source in sorted((package / name).rglob("*.py")):
            digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("tdgui", appauthor=False)
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


FOLDER = _folder()


def path_of(name: str, variant: str, codegen: Any) -> Path:
    """Where code is kept, for the processor that it is compiled for."""
    digest = hashlib.sha256(f"{variant} {codegen.magic_tuple()}".encode())
    return FOLDER / f"{name}-{digest.hexdigest()[:16]}"


def read(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum = stored[:CHECKSUM_BYTES]
    code = stored[CHECKSUM_BYTES:]
    return code if hashlib.sha256(code).digest() == checksum else None


def write(path: Path, code: bytes) -> None:
    unfinished = path.with_suffix(f".{secrets.token_hex(4)}")
    with suppress(OSError):
        FOLDER.mkdir(parents=True, exist_ok=True)
        try:
            unfinished.write_bytes(hashlib.sha256(code).digest() + code)
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


class KernelCache(NullCache):
    """`name` has to differ between any two kernels whose code differs."""

    def __init__(self, name: str) -> None:
        self.name = name

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        code = read(path_of(self.name, str(sig), target_context.codegen()))
        result: Any = compiler.CompileResult
        return code and result._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # those are addresses in this process
            code = serialize.dumps(cres._reduce())  # type: ignore[no-untyped-call]
            write(path_of(self.name, str(sig), cres.codegen), code)
