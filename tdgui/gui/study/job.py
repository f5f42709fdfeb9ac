"""The part of a study that runs away from the window's thread."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any

from tdgui.errors import within
from tdgui.files.writing import write_toml
from tdgui.gui.training.autosave import home
from tdgui.studies.design import Figure, Study
from tdgui.studies.result import Result
from tdgui.studies.runner import carry_out
from tdgui.studies.store import Store, claim
from tdgui.studies.tidy import write_tables


@dataclass
class Job:
    """A study under way. Its thread writes these; the tab's timer reads them."""

    study: Study
    cancel: Event = field(default_factory=Event)
    began: float = field(default_factory=time.monotonic)
    result: Result | None = None
    seconds: float | None = None  # that training took, once it is over
    over: bool = False

    def run(self, folder: str, workers: Any) -> None:
        try:
            self.result = result = Result(self.study, Store(self.study, folder or None))
            with closing(carry_out(result, workers)) as work:
                for _ in work:
                    if self.cancel.is_set():
                        return
            self.seconds = time.monotonic() - self.began
            if folder:
                write_all(result, Path(folder))
        finally:
            self.over = True


def write_all(result: Result, folder: Path, also: Sequence[Figure] = ()) -> None:
    from tdgui.charts.figures import export_figures

    options = result.study.options.model_copy(update={"span": result.span})  # it may have been changed since
    write_tables(result, claim(folder, replace(result.study, options=options)))
    export_figures(result, folder, also)


def record(study: Study) -> str:
    """A study gives the same results every time, so keeping its design keeps it."""
    path = home() / "studies" / time.strftime("study-%Y-%m-%d-%H%M%S.toml")
    with within(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_toml(path, study.values())
    return str(path)
