"""Compiled code on disk, one file for each kernel. A file that cannot be read or written only costs a compilation."""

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


class KernelCache(NullCache):
    """`name` has to differ between any two kernels whose code differs."""

    def __init__(self, name: str) -> None:
        self.name = name

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode())
        return FOLDER / f"{self.name}-{variant.hexdigest()[:16]}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            stored = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, code = stored[:CHECKSUM_BYTES], stored[CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        result: Any = compiler.CompileResult
        return result._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses in this process
            return
        code = serialize.dumps(cres._reduce())  # type: ignore[no-untyped-call]
        path = self._path(sig, cres.codegen)
        part = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            FOLDER.mkdir(parents=True, exist_ok=True)
            try:
                part.write_bytes(hashlib.sha256(code).digest() + code)
                part.replace(path)
            finally:
                part.unlink(missing_ok=True)
