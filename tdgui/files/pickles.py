"""An unpickler that admits only plain data and arrays of numbers.

NumPy's own constructors are never called, since they can be made to read memory as objects.
"""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from tdgui.errors import InputError, brief


def read_pickle(path: Path) -> Any:
    # Made afresh for each file, because a pickle can set attributes on what it names.
    class Dtype:
        def __init__(self, code: str, *_: Any) -> None:
            self.dtype = np.dtype(str(code))
            if self.dtype.kind not in "biufU":
                raise InputError(f"it holds an array of {self.dtype}, not of numbers.")

        def __setstate__(self, state: Any) -> None:
            self.dtype = self.dtype.newbyteorder(state[1])

    class Pending:
        """An array whose contents come later in the file."""

        def __init__(self, *_: Any) -> None:
            self.array = np.zeros(0)

        def __setstate__(self, state: Any) -> None:
            _, shape, dtype, fortran, data = state
            self.__dict__ = from_buffer(data, dtype, shape, "F" if fortran else "C").__dict__

        def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
            return np.array(self.array, dtype)

    def from_buffer(data: bytes, dtype: Dtype, shape: Any, order: Any, *_: Any) -> Pending:
        pending = Pending()
        pending.array = np.frombuffer(data, dtype.dtype).reshape(shape, order=order)
        return pending

    stand_ins: dict[str, Any] = {
        "numpy.dtype": Dtype,
        "numpy.ndarray": Pending,
        "numpy.core.multiarray._reconstruct": Pending,
        "numpy.core.numeric._frombuffer": from_buffer,
        "numpy.core.multiarray.scalar": lambda dtype, data: np.frombuffer(data, dtype.dtype)[0].item(),
        "_codecs.encode": lambda text, _: text.encode("latin-1"),
        "collections.OrderedDict": lambda: {},
        "collections.defaultdict": lambda *_: {},
        **dict.fromkeys(("builtins.float", "builtins.int", "builtins.list", "builtins.dict")),  # its factories
    }

    class Restricted(pickle._Unpickler):  # the pure Python one: a few bytes can make the C one take gigabytes
        def find_class(self, module: str, name: str) -> Any:
            wanted = f"{module.replace('numpy._core', 'numpy.core')}.{name}"
            if wanted not in stand_ins:
                raise InputError(f"it asks for {brief(wanted)}. Only plain data and NumPy arrays are read.")
            return stand_ins[wanted]

    with path.open("rb") as file:
        try:
            return Restricted(file).load()
        except InputError:
            raise
        except Exception as error:  # damage can raise nearly anything
            raise InputError(f"this is not a pickle, or it is damaged ({type(error).__name__}).") from None
