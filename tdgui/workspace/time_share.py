"""Keeping a chore from slowing training down."""

import time

RESERVE = 4  # turns that the credit has to cover, so that a slow chore does not spend the allowance all at once


class TimeShare:
    """Holds a chore to a share of the time, after an allowance that short runs never use up. `with` times it."""

    def __init__(self, share: float, allowance: float) -> None:
        self.share = share
        self.allowance = allowance  # seconds
        self._credit = allowance
        self._since = time.perf_counter()
        self._warm = False
        self._cost = 0.0  # of the latest turn

    @property
    def has_time(self) -> bool:
        credit = self._credit + self.share * (time.perf_counter() - self._since)
        return credit >= min(RESERVE * self._cost, self.allowance)

    def __enter__(self) -> None:
        now = time.perf_counter()
        self._credit = min(self._credit + self.share * (now - self._since), self.allowance)
        self._since = now
        self._began = time.thread_time()

    def __exit__(self, *_: object) -> None:
        if self._warm:  # the first time may have had to compile
            self._cost = time.thread_time() - self._began
            self._credit -= self._cost
        self._warm = True
