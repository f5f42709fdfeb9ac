"""Where finished batches are kept: in memory until they grow large, and in the study's folder if it has one."""

import re
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from tdgui.errors import within
from tdgui.files.archive import DAMAGE, open_zip, read_members
from tdgui.files.writing import atomic
from tdgui.studies.batches import Part
from tdgui.studies.measuring import Arrays

IN_MEMORY = 64e6  # bytes
BATCHES = "batches"


class Store:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder and folder.resolve()
        self._held: dict[str, Arrays] = {}
        self._bytes = 0

    @cached_property
    def scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="tdgui-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _path(self, key: str) -> Path:
        return (self.scratch if self.folder is None else self.folder / BATCHES) / f"{key}.npz"

    def put(self, key: str, arrays: Arrays) -> None:
        self._bytes += sum(array.nbytes for array in arrays.values())
        fits_in_memory = self._bytes < IN_MEMORY
        if self.folder or not fits_in_memory:
            with atomic(self._path(key)) as file:
                np.savez(file, allow_pickle=False, **arrays)
        if fits_in_memory:  # reading a small batch back takes longer than training it
            self.hold(key, arrays)
        else:
            self._held.pop(key, None)

    def hold(self, key: str, arrays: Arrays) -> None:
        """Keeps a batch in memory, without writing it."""
        self._held[key] = arrays

    def names(self, key: str) -> list[str]:
        if key in self._held:
            return list(self._held[key])
        with within(self._path(key)), zipfile.ZipFile(self._path(key)) as archive:
            return [name.removesuffix(".npy") for name in archive.namelist()]

    def get(self, key: str, prefix: str = "") -> Arrays:
        """A batch's arrays whose names start with `prefix`."""
        if key in self._held:
            return {name: array for name, array in self._held[key].items() if name.startswith(prefix)}
        with within(self._path(key)), zipfile.ZipFile(self._path(key)) as archive:
            return read_members(archive, prefix)

    def parts(self, seeds: Sequence[int]) -> Iterator[Part]:
        """What earlier attempts finished, of configurations with so many seeds. A damaged batch is left out."""
        paths = (self.folder / BATCHES).glob("*.npz") if self.folder else ()
        keys = (re.fullmatch(r"(\d+)-(\d+)", path.stem) for path in paths)
        covered = [0] * len(seeds)
        for configuration, first in sorted((int(key[1]), int(key[2])) for key in keys if key):
            part = Part(configuration, first, self._runs_in(f"{configuration}-{first}"))
            if configuration < len(seeds) and covered[configuration] <= first < part.end <= seeds[configuration]:
                covered[configuration] = part.end
                yield part

    def _runs_in(self, key: str) -> int:
        try:
            with open_zip(self._path(key)) as archive:
                if archive.testzip() is not None or "steps.npy" not in archive.namelist():
                    return 0
                return len(read_members(archive, "metric/diverged")["metric/diverged"])
        except (OSError, *DAMAGE):
            return 0
