"""An unpickler that gives only plain data and arrays of numbers.

Nothing that a pickle names is imported or called. That includes NumPy's own constructors, which can be made to read
memory as objects.
"""

import pickle
from typing import IO, Any

import numpy as np

from tdgui.errors import InputError, brief

TORCH = "it was written by torch.save. Save the table with np.save(name, tensor.numpy())."
TORCH_MAGIC = 0x1950A86A20F9469CFC6C  # the first pickle in torch.save's older format
ADVICE = {
    "torch": "Save a torch tensor with np.save(name, tensor.numpy()).",
    "pandas": "Save a pandas table with to_csv.",
    "joblib": "Save it with np.save or pickle.dump, not with joblib.",
}


class PickledArray:
    """Stands for a NumPy array while a pickle is read."""

    array: Any


class Foreign:
    """Stands for a function or a class that a pickle names, and for whatever calling it would give."""

    wanted = ""  # its full name


def read_pickle(file: IO[bytes]) -> Any:
    # The classes are made afresh for each file, because a pickle can set attributes on what it names.
    class Dtype:
        def __init__(self, code: str, *_: Any) -> None:
            self.dtype = np.dtype("O" if code in ("O4", "O8") else str(code))
            if self.dtype.kind not in "biufUO":
                raise InputError(f"it holds an array of {self.dtype}, not of numbers.")

        def __setstate__(self, state: Any) -> None:
            self.dtype = self.dtype.newbyteorder(state[1])

    class Pending(PickledArray):
        """An array whose contents come later in the file."""

        def __init__(self, *_: Any) -> None:
            self.array = np.zeros(0)

        def __setstate__(self, state: Any) -> None:
            _, shape, dtype, fortran, data = state
            if dtype.dtype.hasobject:  # np.save wraps a dict in such an array
                self.array = np.fromiter(list(data), object).reshape(shape)
            else:
                self.array = from_buffer(data, dtype, shape, "F" if fortran else "C").array

    class Inert(Foreign):
        """Takes whatever a pickle gives it, and does nothing."""

        def __init__(self, *_: Any, **__: Any) -> None:
            pass

        def __call__(self, *_: Any) -> "Inert":
            return self

        __setstate__ = __setitem__ = append = extend = __init__

    def from_buffer(data: bytes | str, dtype: Dtype, shape: Any, order: Any, *_: Any) -> Pending:
        pending = Pending()
        raw = data.encode("latin-1") if isinstance(data, str) else data  # Python 2 wrote bytes as text
        pending.array = np.frombuffer(raw, dtype.dtype).reshape(shape, order=order)
        return pending

    factories = []  # of the defaultdicts
    refused_names = []

    def default_dict(factory: Any = None) -> dict[Any, Any]:
        factories.append(factory)
        return {}

    stand_ins: dict[str, Any] = {
        "numpy.dtype": Dtype,
        "numpy.ndarray": Pending,
        "numpy.core.multiarray._reconstruct": Pending,
        "numpy.core.numeric._frombuffer": from_buffer,
        "numpy.core.multiarray.scalar": lambda dtype, data: from_buffer(data, dtype, 1, "C").array.item(),
        "_codecs.encode": lambda text, _: text.encode("latin-1"),
        "collections.OrderedDict": lambda pairs=(): dict(pairs),
        "collections.Counter": lambda counts=(): dict(counts),
        "collections.defaultdict": default_dict,
    }

    class Restricted(pickle._Unpickler):  # the pure Python one: a few bytes can make the C one take gigabytes
        def find_class(self, module: str, name: str) -> Any:
            wanted = f"{module.replace('numpy._core', 'numpy.core')}.{name}"
            if wanted in stand_ins:
                return stand_ins[wanted]
            refused_names.append(wanted)
            return type("Inert", (Inert,), {"wanted": wanted})

    try:
        content = Restricted(file, encoding="latin-1").load()
    except InputError:
        raise
    except Exception as error:  # damage can raise nearly anything
        if refused_names and not factories:
            raise _refusal(refused_names[0]) from None
        raise InputError(f"this is not a pickle, or it is damaged ({type(error).__name__}).") from None
    if type(content) is int and content == TORCH_MAGIC:
        raise InputError(TORCH)
    if refused_names and not factories:  # only a defaultdict's factory, which is never needed, may be code
        raise _refusal(refused_names[0])
    return _plain(content, {})


def _refusal(wanted: str) -> InputError:
    advice = ADVICE.get(wanted.partition(".")[0], "Only plain data and NumPy arrays are read.")
    return InputError(f"it asks for {brief(wanted)}. {advice}")


def _plain(value: Any, done: dict[int, tuple[Any, Any]]) -> Any:
    """The value with real arrays in place of the stand-ins. Parts that are shared stay shared, so size cannot grow."""
    if isinstance(value, float | int | str):
        return value
    if isinstance(value, Foreign) or (isinstance(value, type) and issubclass(value, Foreign)):
        raise _refusal(value.wanted)
    if id(value) not in done:
        result = value
        if isinstance(value, PickledArray):
            array = np.asarray(value.array)
            result = _plain(array.tolist(), done) if array.dtype.hasobject else array
        elif isinstance(value, dict):
            result = {key: _plain(item, done) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            result = [_plain(item, done) for item in value]
        done[id(value)] = value, result  # the value is kept, so that its id is not used again
    return done[id(value)][1]
