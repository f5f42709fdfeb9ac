"""The one way to copy a user's environment, for this process or for another."""

import io
import pickle
import sys
import sysconfig
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle
import numpy as np
from gymnasium.utils import EzPickle

from tdgui.errors import InputError
from tdgui.worlds.python_envs.generators import borrowing, fixed_seeds
from tdgui.worlds.python_envs.objects import attributes, close, innermost, layers

# These libraries' objects are images, clocks and figures: how an environment is shown, not what it does.
DRAWING_LIBRARIES = ("pygame", "matplotlib")
WINDOW_LIBRARIES = ("tkinter", "_tkinter", "pyglet", "turtle")  # some environments keep their state in a window
GEOMETRY = ("Rect", "FRect", "Vector2", "Vector3", "Color")  # pygame's classes in which games keep their state
LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
LIBRARY_FOLDERS = (Path(sysconfig.get_path("stdlib")), Path(__file__).parents[2])
_registering = threading.Lock()
Make = Callable[[], Any]


class CannotCopy(InputError):
    def __init__(self, message: str, setting: str | None = "env") -> None:
        super().__init__(message, setting)


class Frozen:
    """An environment as it was at one moment. Its copies share their classes and their drawing objects with it.

    One that holds something that cannot be copied is made again by `make`, and given its plain data.
    """

    def __init__(self, env: Any, make: Make | None = None) -> None:
        self._make: Make | None = None  # only if it has to be made again
        self._shared: list[Any] = []
        with borrowing:  # so that no thread is stepping it
            try:
                self._data = _pickled(env, self._shared, keeps_windows=make is not None)
            except CannotCopy:
                if make is None:
                    raise
                self._data = pickle.dumps(_data_in(innermost(env)))
                self._make = make
                self._original = env

    def thaw(self) -> Any:
        """A new copy of the environment."""
        try:
            value = _Unpickler(self._data, self._shared).load()
        except Exception as error:
            raise CannotCopy(f"env: copying the environment raised {type(error).__name__}: {error}.") from error
        return _made_again(self._make, value, self._original) if self._make else value

    def packed(self) -> bytes:
        """A copy for `pickle.loads` in another process."""
        if self._make:
            return packed(_Remade(self._make, pickle.loads(self._data)))
        copy = self.thaw()
        try:
            return packed(copy)
        finally:
            close(copy)


def packed(value: Any) -> bytes:
    """For `pickle.loads` in another process. The user's own modules go along, since it may not have their files."""
    with _registering:
        registered = cloudpickle.list_registry_pickle_by_value()
        modules = [module for name, module in users_modules().items() if name not in registered]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            with suppress(CannotCopy):
                return _pickled(value, None)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        # A module holds something that cannot travel, so the other process has to import it.
        return _pickled(value, None)


def users_modules() -> dict[str, ModuleType]:
    """The imported modules that come from neither Python, an installed package nor tdgui."""
    found = {}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if not isinstance(file, str) or "-packages" in file or not file.endswith(".py"):
            continue
        if module.__name__ == name and not any(map(Path(file).is_relative_to, LIBRARY_FOLDERS)):
            found[name] = module
    return found


def _pickled(env: Any, shared: list[Any] | None, keeps_windows: bool = False) -> bytes:
    try:
        return _Pickler(env, shared, keeps_windows).dumps(env)
    except Exception as error:
        parts = attributes(innermost(env))
        names = [f"self.{name}" for name, part in parts.items() if not _can_pickle(part, env, shared)]
        culprit = names[0] if names else "it"
        raise CannotCopy(
            f"env: evaluating and studies need a copy of the environment, but {culprit} cannot "
            f"be copied ({type(error).__name__}: {error}). Give a Python file or a registered id that makes it."
        ) from error


def _can_pickle(part: Any, env: Any, shared: list[Any] | None) -> bool:
    try:
        _Pickler(env, None if shared is None else []).dumps(part)
    except Exception:
        return False
    return True


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """With a `shared` list the copy stays in this process, and objects in that list are not copied."""

    def __init__(self, env: Any, shared: list[Any] | None, keeps_windows: bool = False) -> None:
        self.file = io.BytesIO()
        super().__init__(self.file)
        self.layers = {id(layer) for layer in layers(env)}
        self.shared = shared
        self.left_out = () if keeps_windows else WINDOW_LIBRARIES

    def dumps(self, value: Any) -> bytes:
        self.dump(value)
        return self.file.getvalue()

    def reducer_override(self, value: Any) -> Any:
        if self.shared is not None and value is not _shared and self._stays_shared(value):
            self.shared.append(value)
            return _shared, (len(self.shared) - 1,)
        if _is_drawing(value) or _library_of(value) in self.left_out:
            return type(None), ()
        if _is_log(value):
            return _DiscardedLog, ()
        if type(value) in LOCKS:
            return LOCKS[type(value)], ()
        if isinstance(value, EzPickle):
            # It would be made again from its arguments, which forgets a drawn layout and later changes.
            make = partial(type(value), *value._ezpickle_args, **value._ezpickle_kwargs)
            return _made_again, (make, _data_in(value))
        return super().reducer_override(value)

    def _stays_shared(self, value: Any) -> bool:
        if isinstance(value, FunctionType):
            # A function that reads the environment, as reward shaping does, must read the copy.
            used = [value.__globals__.get(name) for name in value.__code__.co_names]
            return not value.__closure__ and not any(id(item) in self.layers for item in used)
        return isinstance(value, type | ModuleType) or _is_drawing(value)


class _DiscardedLog(io.TextIOBase):
    """Stands for an open log, which a copy must neither write to nor close."""

    def write(self, text: str) -> int:
        return len(text)


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, shared: list[Any]) -> None:
        super().__init__(io.BytesIO(data))
        self.shared = shared

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == (__name__, _shared.__name__):
            return self.shared.__getitem__
        return super().find_class(module, name)


def _shared(index: int) -> None:
    """Stands for a shared object in a pickle. It is never called: `_Unpickler` looks the object up instead."""


@dataclass
class _Remade:
    """Comes out of a pickle as the environment."""

    make: Make
    data: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _made_again, (self.make, self.data)


def _made_again(make: Make, data: dict[str, Any], original: Any = None) -> Any:
    with fixed_seeds():
        env = make()
    if env is original:
        raise CannotCopy("env: this environment cannot be copied. Have make_env() make a new one on every call.")
    for name, value in data.items():
        vars(innermost(env))[name] = value
    return env


def _data_in(env: Any) -> dict[str, Any]:
    return {name: part for name, part in attributes(env).items() if _is_data(part)}


def _library_of(value: Any) -> str:
    return str(type(value).__module__).partition(".")[0]


def _is_drawing(value: Any) -> bool:
    kind = type(value)
    holds_state = kind.__name__ in GEOMETRY or kind.__module__ in ("pygame.sprite", "matplotlib.path")
    return _library_of(value) in DRAWING_LIBRARIES and not holds_state


def _is_log(value: Any) -> bool:
    if not isinstance(value, io.TextIOWrapper) or value in (sys.stdout, sys.stderr):
        return False
    return value.closed or not value.readable()


def _is_data(value: Any) -> bool:
    if isinstance(value, list | tuple | set | dict):
        return all(map(_is_data, value.items() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | bytes | np.ndarray | np.generic)
