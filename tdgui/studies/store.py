"""Where finished batches are kept: in a study's folder, or in memory until they grow large."""

import hashlib
import json
import platform
import shutil
import tempfile
import weakref
import zipfile
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np

import tdgui
from tdgui.errors import InputError, within
from tdgui.files.archive import DAMAGE, read_members
from tdgui.files.writing import PathName, atomic, check_writable, write_toml
from tdgui.settings.sources import read_toml
from tdgui.studies.batches import Arrays
from tdgui.studies.design import Study
from tdgui.worlds.bridge import Bridge
from tdgui.worlds.loading import source_of
from tdgui.worlds.objects import description

IN_MEMORY = 64e6  # bytes
OWN_NAMES = ("study.toml", "batches", "figures", "arrays", "summary.csv", "runs.csv", "curves.csv")


class Store:
    def __init__(self, study: Study, folder: PathName | None) -> None:
        self.folder = None if folder is None else claim(Path(folder), study)
        self._held: dict[str, Arrays] = {}
        self._bytes = 0

    @cached_property
    def scratch(self) -> Path:
        folder = tempfile.mkdtemp(prefix="tdgui-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _path(self, key: str) -> Path:
        return (self.scratch if self.folder is None else self.folder / "batches") / f"{key}.npz"

    def put(self, key: str, arrays: Arrays) -> None:
        self._bytes += sum(array.nbytes for array in arrays.values())
        if self.folder is None and self._bytes < IN_MEMORY:
            self._held[key] = arrays
            return
        with atomic(self._path(key)) as file:
            np.savez(file, allow_pickle=False, **arrays)

    def get(self, key: str, prefix: str) -> Arrays:
        """A batch's arrays whose names start with `prefix`."""
        if key in self._held:
            return {name: array for name, array in self._held[key].items() if name.startswith(prefix)}
        with zipfile.ZipFile(self._path(key)) as archive:
            return read_members(archive, prefix)

    def has(self, key: str) -> bool:
        """Whether an earlier attempt finished this batch. A damaged one is done again."""
        if self.folder is None:
            return False
        try:
            with zipfile.ZipFile(self._path(key)) as archive:
                return archive.testzip() is None
        except (OSError, *DAMAGE):
            return False


def fingerprint(study: Study) -> str:
    """Differs whenever the results could."""
    options, digest = study.options, hashlib.sha256()
    digest.update(json.dumps([tdgui.__version__, options.span, options.mark, options.evaluate]).encode())
    for configuration in study.configurations:
        start = configuration.start
        digest.update(json.dumps([configuration.seeds, start.settings.given()], default=repr).encode())
        digest.update(np.asarray(start.initial).tobytes() + (b"" if start.policy is None else start.policy.tobytes()))
        if isinstance(world := start.world, Bridge):  # its name does not say what it does
            source = source_of(world.name)
            digest.update(source[0].read_bytes() if source else b"".join(description(world.env)))
    return digest.hexdigest()[:32]


def claim(folder: Path, study: Study) -> Path:
    """Makes the folder this study's, unless it is another's."""
    mark, record = fingerprint(study), folder / "study.toml"
    with within(folder):
        if any((folder / name).exists() for name in OWN_NAMES):
            versions = read_toml(record).get("versions") if record.is_file() else None
            if not isinstance(versions, dict) or versions.get("fingerprint") != mark:
                raise InputError("this folder holds a different study, or files of the same names. Choose another.")
            check_writable(record)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            versions = {name: version(name) for name in ("gymnasium", "numpy", "numba")}
            versions |= {"tdgui": tdgui.__version__, "python": platform.python_version(), "fingerprint": mark}
            write_toml(record, study.values() | {"versions": versions})
        (folder / "batches").mkdir(exist_ok=True)
    return folder
