"""The run's generator as a task sees it. Each number takes a whole draw, so a step leaves nothing half used."""

from typing import Any

import numpy as np

from tdgui.compiled.random import SPAN, Generator, draw, normal
from tdgui.compiled.structs import struct


@struct
class TaskGenerator(Generator):
    """NumPy's usual methods, with single numbers as bounds. Given arrays, numba refuses and the task runs as Python."""

    def bits(self) -> Any:
        return int(draw(self.now)[0])

    def random(self, size: Any = None) -> Any:
        if size is None:
            return self.bits() / SPAN
        numbers = np.empty(size)
        for place in range(numbers.size):
            numbers.flat[place] = self.bits() / SPAN
        return numbers

    def uniform(self, low: float = 0.0, high: float = 1.0, size: Any = None) -> Any:
        return float(low) + (float(high) - float(low)) * self.random(size)

    def integers(self, low: int, high: Any = None, size: Any = None, endpoint: bool = False) -> Any:
        if high is None:
            first = 0
            count = int(low) + endpoint
        else:
            first = int(low)
            count = int(high) + endpoint - first
        if size is None:
            return first + self.below(count)
        numbers = np.empty(size, np.int64)
        for place in range(numbers.size):
            numbers.flat[place] = first + self.below(count)
        return numbers

    def standard_normal(self, size: Any = None) -> Any:
        if size is None:
            return normal(self.now)
        numbers = np.empty(size)
        for place in range(numbers.size):
            numbers.flat[place] = normal(self.now)
        return numbers

    def normal(self, loc: float = 0.0, scale: float = 1.0, size: Any = None) -> Any:
        if scale < 0:
            raise ValueError("the scale of rng.normal cannot be negative")
        return float(loc) + float(scale) * self.standard_normal(size)


class PythonGenerator:
    """The generator in the interpreter. A call that `TaskGenerator` lacks goes to NumPy's, seeded from the run's."""

    def __init__(self, own: TaskGenerator) -> None:
        self._own = own

    def __getattr__(self, name: str) -> Any:
        numpy_method = getattr(np.random.Generator, name)

        def method(*arguments: Any, **keywords: Any) -> Any:
            if _is_compiled(name, arguments, keywords):
                return getattr(self._own, name)(*arguments, **keywords)
            generator = np.random.default_rng([self._own.bits(), self._own.bits()])
            return numpy_method(generator, *arguments, **keywords)

        return method


def _is_compiled(name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether TaskGenerator can answer this call."""
    if name == "choice":
        return len(arguments) == 1 and keywords.keys() <= {"p"}
    if name not in ("random", "uniform", "integers", "standard_normal", "normal") or keywords.keys() & {"dtype", "out"}:
        return False
    if name in ("random", "standard_normal"):  # they take no bounds, and their size may be a tuple
        return True
    bounds = [*arguments[:2], *(value for key, value in keywords.items() if key != "size")]
    return not any(isinstance(bound, list | tuple | np.ndarray) for bound in bounds)
