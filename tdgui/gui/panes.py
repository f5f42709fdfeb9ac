"""The Run tab's layout: which panes are open around the stage, and where the plots go."""

from typing import NamedTuple

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QSplitter, QWidget

from tdgui.gui.controls.strip import Strip
from tdgui.gui.folding import PANES, FoldingTab
from tdgui.gui.inspector.column import INSPECTOR_LEAST_WIDTH, Inspector
from tdgui.gui.training.session import Session
from tdgui.gui.views.stage import Stage
from tdgui.gui.widgets import column, splitter

# In pixels. The stage gets all the room that is left.
SETTINGS_WIDTH = 300
INSPECTOR_WIDTH = 320
PLOTS_HEIGHT = 255
CODE_HEIGHT = 340
PRESENTED_INSPECTOR_WIDTH = 400
PRESENTED_PLOTS_WIDTH = 500
PRESENTED_PLOTS_HEIGHT = 270
READABLE = 10  # steps a second, up to which each update can be read


class Seen(NamedTuple):
    """The facts about a frame that decide whether the inspector opens."""

    run: int = 0
    steps: int = 0
    selected: int | None = None
    has_advice: bool = False
    is_seeking: bool = False  # on the way to a moment, whose first and last strides may be single steps


class Panes(FoldingTab):
    def __init__(
        self, session: Session, settings: QWidget, stage: Stage, code: QWidget, plots: QWidget, inspector: Inspector
    ) -> None:
        super().__init__(settings, plots, inspector)
        self.session = session
        self.stage = stage
        self.code = code
        self.inspector = inspector
        self.middle = splitter("views", [stage, code, plots], [400, CODE_HEIGHT, PLOTS_HEIGHT], vertical=True)
        self.columns = splitter("run", [settings, self.middle, inspector], [SETTINGS_WIDTH, 750, INSPECTOR_WIDTH])
        for part, place in ((self.columns, 0), (self.columns, 2), (self.middle, 2)):
            part.setStretchFactor(place, 0)
        self.strip = Strip(session)  # stands in for the settings while they are folded
        self.setLayout(column(self.columns, self.strip, spacing=4, grow=self.columns))
        self._is_inspecting = False  # the user has asked about something that the inspector shows
        self._seen = Seen()
        self._arranged: object = None
        self._usual_sizes: list[tuple[QSplitter, QByteArray]] = []  # to come back to after presenting
        inspector.tabs.currentChanged.connect(self._tab_changed)
        session.changed.connect(self._follow)
        self.arrange()

    def unfold(self, name: str, wanted: bool | None = True) -> None:
        if name == "inspector" and wanted is False:
            self.inspector.tabs.setCurrentIndex(0)  # or a folded editor would still take the clicks on the world
        super().unfold(name, wanted)

    def inspect(self) -> None:
        """The user wants to see a step. The inspector opens, unless they have folded it."""
        self._is_inspecting = True
        self.arrange()

    def start_afresh(self) -> None:
        """Folds the inspector until a newly opened run has something to show in it."""
        self._is_inspecting = False
        self.unfold("inspector", None)

    def present(self, presenting: bool) -> None:
        if presenting == self.presenting:
            return
        if presenting:
            self._usual_sizes = [(part, part.saveState()) for part in (self.columns, self.middle)]
        self.stage.presenting = presenting
        self.inspector.setMinimumWidth(PRESENTED_INSPECTOR_WIDTH if presenting else INSPECTOR_LEAST_WIDTH)
        super().present(presenting)
        if not presenting:
            for part, state in self._usual_sizes:
                part.restoreState(state)

    def arrange(self) -> None:
        beside = self._has_plots_beside()
        arranged = [self.is_open(name) for name in PANES], beside, self.presenting, self.code.isVisibleTo(self)
        if arranged == self._arranged:
            return
        self._arranged = arranged
        if not beside:  # first, so that the window never has to be wide enough for every pane at once
            self.middle.setOrientation(Qt.Orientation.Vertical)
        super().arrange()
        if beside:
            self.middle.setOrientation(Qt.Orientation.Horizontal)
        self.strip.setVisible(not self.is_open("settings"))
        if self.presenting:
            self.middle.setSizes([500, 500, PRESENTED_PLOTS_WIDTH if beside else PRESENTED_PLOTS_HEIGHT])

    def _is_usually_open(self, name: str) -> bool:
        if name == "inspector":
            return self._is_inspecting
        if name == "plots":
            is_crowded = self.code.isVisibleTo(self) or (self.is_open("inspector") and not self.stage.is_wide)
            return not (self._is_short() and is_crowded)
        return super()._is_usually_open(name)

    def _has_plots_beside(self) -> bool:
        """A projector is short of height, which a square map needs and a wide one does not."""
        is_narrowed = self.is_open("settings") or (self.is_open("inspector") and self.code.isVisibleTo(self))
        return self._is_short() and not self.stage.is_wide and not is_narrowed

    def _tab_changed(self, place: int) -> None:
        if place:  # the inspector returns to its first tab by itself, so that one is not the user's choice
            self._insist_on_inspector()

    def _insist_on_inspector(self) -> None:
        """Opens the inspector, even if the user has folded it."""
        self._is_inspecting = True
        self.unfold("inspector", self._chosen["inspector"] or None)

    def _follow(self) -> None:
        """The inspector opens when there is something to read in it, and folds when that is gone."""
        session = self.session
        if (frame := session.frame) is None:
            return
        before = self._seen
        has_advice = bool(frame.diagnoses) and not session.moving
        now = Seen(frame.number, frame.steps, session.selected, has_advice, session.latest.activity == "seeking")
        self._seen = now
        is_same_run = now.run == before.run
        has_stepped = is_same_run and abs(now.steps - before.steps) == 1 and not (now.is_seeking or before.is_seeking)
        if now.selected is not None and now.selected != before.selected:
            self._insist_on_inspector()
        elif now.has_advice and not before.has_advice and not self.presenting:
            self._is_inspecting = True
        elif not is_same_run and now.steps == 0 and self.inspector.tabs.currentIndex() == 0:
            self._is_inspecting = False
        elif has_stepped and (not session.moving or session.latest.speed <= READABLE):
            self._is_inspecting = True
        self.arrange()
