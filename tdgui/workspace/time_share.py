"""Keeping a chore from slowing training down."""

import time


class TimeShare:
    """Holds a chore to a share of the time, after an allowance that short runs never use up. `with` times it."""

    def __init__(self, share: float, allowance: float) -> None:
        self.share = share
        self.allowance = allowance  # seconds
        self._credit = allowance
        self._since = time.perf_counter()
        self._warm = False

    @property
    def has_time(self) -> bool:
        return self._credit + self.share * (time.perf_counter() - self._since) > 0

    def __enter__(self) -> None:
        now = time.perf_counter()
        self._credit = min(self._credit + self.share * (now - self._since), self.allowance)
        self._since = now
        self._began = time.thread_time()

    def __exit__(self, *_: object) -> None:
        if self._warm:  # the first time may have had to compile
            self._credit -= time.thread_time() - self._began
        self._warm = True
