"""The window. Nothing outside this package imports Qt."""

import gc
import os
import signal
import sys
from typing import Any

from tdgui.errors import InputError

HEADLESS = "`tdgui train`, `tdgui study` and `import tdgui` work without one."
LIBRARIES = "On Linux, check DISPLAY, and install the system libraries that the README lists."
THREAD_SWITCH_SECONDS = 0.00005  # far below Python's 5 ms, so that the window never waits long for the worker


def check_display() -> None:
    needs_display = sys.platform not in ("win32", "darwin")
    if needs_display and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError(f"The window needs a display, and DISPLAY is not set. {HEADLESS}")


def launch(source: str | None, overrides: dict[str, Any]) -> int:
    check_display()
    gc.disable()  # the collector below takes over; until then, collecting would only slow the launch
    try:
        from pyqtgraph.util.garbage_collector import GarbageCollector
        from PySide6.QtCore import QTimer

        from tdgui.gui.window import Window
        from tdgui.workspace.warming import Warmer
    except ImportError as error:
        raise InputError(f"Qt could not be loaded ({error}). {LIBRARIES}") from None

    app = _application()
    collector = GarbageCollector()  # on this thread only: collecting a widget in the worker would crash
    gc.freeze()  # what is loaded by now stays, so full collections need not pause to look at it
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    window = Window(source, overrides)
    window.session.worker.warmer = Warmer()
    sys.excepthook = lambda _, error, __: window.session.failed.emit(error)
    for number in (signal.SIGINT, signal.SIGTERM):  # heard when the collector's timer next runs Python
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    window.closed.connect(app.quit)
    window.show()
    code: int = app.exec()
    del collector
    if window.session.stuck:  # everything is saved, and Python would wait for that thread for ever
        sys.stdout.flush()
        os._exit(code)
    return code


def _application() -> Any:
    """Qt aborts when it cannot reach a display, so its fatal message is turned into a plain exit."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    def exit_if_fatal(kind: QtMsgType, _: object, text: str) -> None:
        if kind == QtMsgType.QtFatalMsg:
            print(f"tdgui: The window could not open a display. {LIBRARIES} {HEADLESS}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(exit_if_fatal)
    app = QApplication.instance() or QApplication(["tdgui"])
    qInstallMessageHandler(None)
    return app
