"""Notices that the engine logs, such as an old task id, shown in the status bar."""

import logging

from tdgui.gui.training.session import Session
from tdgui.worlds.loading import notices


class Notices(logging.Handler):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        notices.addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self.session.noticed.emit(record.getMessage())

    def close(self) -> None:
        notices.removeHandler(self)
        super().close()
