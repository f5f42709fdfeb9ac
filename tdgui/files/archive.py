"""The container of a `.tdrun`: a zip of `run.json` and `.npy` arrays. `docs/run-files.md` describes it."""

import ast
import json
import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from tdgui.compiled.jit import Array
from tdgui.errors import InputError, within
from tdgui.files.writing import PathName, atomic
from tdgui.settings import Settings, limits
from tdgui.settings.text_files import TABLES, check_file
from tdgui.settings.validation import plain
from tdgui.worlds.known import task_behind
from tdgui.worlds.python_envs.loading import OBJECT

FORMAT = "tdgui run"
VERSION = 2
HEADER = "run.json"
STORED_TABLE = "(a stored table)"
VALUES = "values/q"  # by state, where `q` holds the weights of a discrete task's features
# What reading a damaged file can raise.
DAMAGE = (
    zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, EOFError, RuntimeError, SyntaxError,
    TokenError, OverflowError, AttributeError,
)  # fmt: skip


def write_archive(path: PathName, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(HEADER, json.dumps({"format": FORMAT, "version": VERSION} | header, indent=1))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_npy(member, array)


def _write_npy(file: IO[bytes], array: Array) -> None:
    """Writes records as raw bytes. `np.save` copies them by field, holding the GIL, which stalls the window."""
    if array.dtype.names and array.ndim == 1 and array.flags.c_contiguous:
        formats: Any = np.lib.format
        formats.write_array_header_1_0(file, formats.header_data_from_array_1_0(array))
        file.write(array.view("u1").data)
    else:
        np.save(file, array, allow_pickle=False)


def npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and the type in a `.npy`. The file is left at the start of the data."""
    formats: Any = np.lib.format
    file.seek(0)
    version = formats.read_magic(file)
    read_header = formats.read_array_header_1_0 if version == (1, 0) else formats.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def read_npy(file: IO[bytes], size: int) -> Array:
    """An array from a `.npy` of `size` bytes, whose header cannot make us allocate more than that."""
    shape, dtype = npy_header(file)
    if dtype.hasobject:
        raise InputError("it holds Python objects, which could run code. Save a plain array of numbers.")
    if math.prod(shape) * dtype.itemsize > size:
        raise ValueError(f"an array of shape {shape} is cut short")
    file.seek(0)
    array: Array = np.lib.format.read_array(file, allow_pickle=False)
    return array


def read_members(archive: zipfile.ZipFile, prefix: str = "") -> dict[str, Array]:
    arrays = {}
    for member in archive.infolist():
        if member.filename.startswith(prefix) and member.filename.endswith(".npy"):
            with archive.open(member) as file:
                arrays[member.filename.removesuffix(".npy")] = read_npy(file, member.file_size)
    return arrays


def open_zip(path: Path) -> zipfile.ZipFile:
    check_file(path, limits.UNPACKED_BYTES)
    archive = zipfile.ZipFile(path)
    size = sum(member.file_size for member in archive.infolist())
    if size > limits.UNPACKED_BYTES:
        archive.close()
        raise InputError(f"it unpacks to {size:,} bytes, more than the limit of {limits.UNPACKED_BYTES:,}.")
    return archive


def read_archive(path: PathName) -> tuple[dict[str, Any], dict[str, Array]]:
    with within(path):
        try:
            with open_zip(Path(path)) as archive:
                if archive.getinfo(HEADER).file_size > limits.HEADER_BYTES:
                    raise InputError(f"its {HEADER} is over the limit of {limits.HEADER_BYTES:,} bytes.")
                header = json.loads(archive.read(HEADER))
                if header["format"] != FORMAT:
                    raise ValueError("it has another format's name")
                if header["version"] > VERSION:
                    raise InputError(
                        f"it has format version {header['version']}, from a newer tdgui. This one reads "
                        f"version {VERSION}. Upgrade tdgui to open it."
                    )
                return header, read_members(archive)
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"this is not a tdgui run file, or it is damaged ({error}).") from None


def stored_settings(settings: Settings) -> dict[str, Any]:
    """The settings as JSON data. The options are a Python literal, since JSON would turn a user's tuples into lists."""
    values = settings.given()
    options = repr(settings.env_options)
    for name in TABLES:
        if isinstance(values.get(name), list):
            values[name] = STORED_TABLE  # the array is in the file
    try:
        ast.literal_eval(options)
    except (ValueError, SyntaxError):
        if task_behind(settings.env).name:
            options = repr(plain(settings.env_options))
        else:
            values["env"] = f"{settings.env} {OBJECT}"  # its options cannot be stored, so it has to be supplied again
            options = "{}"
    return values | {"env_options": options}


def stored_present(first: Settings, present: Settings) -> dict[str, Any]:
    """A run's present settings. Options that hold a whole MDP are not stored a second time."""
    if "table" in present.env_options and present.env_options == first.env_options:
        return stored_settings(present.model_copy(update={"env_options": {}})) | {"env_options": None}
    return stored_settings(present)


def present_in(header: dict[str, Any]) -> dict[str, Any]:
    present: dict[str, Any] = header["present"]
    return present | {"env_options": present["env_options"] or header["settings"]["env_options"]}


def settings_in(stored: dict[str, Any]) -> dict[str, Any]:
    return stored | {"env_options": ast.literal_eval(stored["env_options"])}
