"""Where a Python world's environments come from."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from tdgui.worlds.python_envs.adapter import Adapter
from tdgui.worlds.python_envs.copying import CannotCopy, Frozen, Make
from tdgui.worlds.python_envs.objects import close


class MadeFrom(NamedTuple):
    name: str
    options: dict[str, Any]
    spec: Any  # the name's registration with Gymnasium, if it has one


class Origin:
    """The task as it was given: the user's own object, or what `make` gave before it took a step."""

    def __init__(self, env: Any, make: Make | None = None, made_from: MadeFrom | None = None) -> None:
        self.make = make
        self.made_from = made_from
        self.users_object = None if make else env
        self._frozen = Frozen(env, make) if make else None

    def frozen(self) -> Frozen:
        """The user may change their object at any time, so it is copied as it is now."""
        return self._frozen or Frozen(self.users_object)

    @contextmanager
    def spare(self, step_limit: int = 0) -> Iterator[Adapter]:
        """An environment for trial steps: a copy, or the user's object if that cannot be copied."""
        with ExitStack() as stack:
            try:
                env = self.frozen().thaw()
                stack.callback(close, env)
            except CannotCopy:
                if self.users_object is None:
                    raise
                env = self.users_object
            adapter = Adapter(env, step_limit)
            stack.enter_context(adapter.in_use())
            yield adapter
