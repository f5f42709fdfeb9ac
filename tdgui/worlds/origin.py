"""Where a Python world's environments come from, and how they end."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from tdgui.worlds.adapter import Adapter
from tdgui.worlds.copying import CannotCopy, Frozen, Make

_closing = threading.RLock()


class Origin:
    """The task as it was given: the user's own object, or what `make` gave before it took a step."""

    def __init__(self, env: Any, make: Make | None = None, made_from: Any = None) -> None:
        self.make = make
        self.made_from = made_from  # the name and the options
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


def close(env: Any) -> None:
    """Closes an environment that we made. Its `close` may not shut pygame down, since others are drawing with it."""
    modules: list[Any] = [sys.modules[name] for name in ("pygame", "pygame.display") if name in sys.modules]
    with _closing, ExitStack() as stack:
        for module in modules:
            stack.callback(setattr, module, "quit", module.quit)
            module.quit = lambda: None
        try:
            if hasattr(env, "close"):
                env.close()
        except Exception:  # its work is done, so nothing is lost
            logging.getLogger("tdgui").debug("Closing an environment failed.", exc_info=True)
