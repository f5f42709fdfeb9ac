"""The Plan tab's parts, laid out and joined."""

from PySide6.QtGui import QHideEvent, QShowEvent

from tdgui.gui.controls.panel import Panel
from tdgui.gui.folding import FoldingTab
from tdgui.gui.plan.driver import Driver
from tdgui.gui.plan.inspector import BackupPage
from tdgui.gui.plan.method import MethodBar
from tdgui.gui.plan.plots import PlanPlots
from tdgui.gui.plan.stage import PlanStage
from tdgui.gui.plan.transport import PlanTransport
from tdgui.gui.training.session import Session
from tdgui.gui.views.export import Export
from tdgui.gui.widgets import column, framed, splitter
from tdgui.studies.design import Study

# The rows of the settings panel that make a difference to planning.
SETTINGS = ("env", "about env", "env_options", "size", "gamma", "action_mask")


class PlanTab(FoldingTab):
    def __init__(self, session: Session, export: Export) -> None:
        self.session = session
        self.driver = Driver(session)
        self.transport = PlanTransport(self.driver)
        self.panel = Panel(only=SETTINGS)
        self.bar = MethodBar(session)
        self.stage = PlanStage(self.driver, self.bar, export)
        self.plots = PlanPlots(self.driver, export)
        self.inspector = BackupPage(self.driver)
        self.left = framed(column(self.panel), "card")
        self.left.setMinimumWidth(220)
        super().__init__(self.left, self.plots, self.inspector)
        middle = splitter("plan views", [self.stage, self.plots], [400, 255], vertical=True)
        middle.setStretchFactor(1, 0)  # a larger screen enlarges the maps
        self.setLayout(column(splitter("plan", [self.left, middle, self.inspector], [260, 760, 330], grow=1)))
        self.bar.changed.connect(self.refresh)
        self.stage.picked.connect(self._picked)
        session.changed.connect(self.refresh)

    def refresh(self) -> None:
        if (frame := self.session.frame) is None or not self.isVisible():
            return
        self.panel.follow(frame)
        self.driver.set_problem(None if frame.world.model is None else self.bar.problem(frame))
        self.arrange()
        self.driver.changed.emit()

    def take_up(self, study: Study) -> None:
        """Plans as a lesson's first panel does. The lesson's runs are on stage."""
        panel = study.options.panels[0]
        first = panel.matching([each.levels for each in study.configurations])[0]
        if frame := self.session.frame:
            self.bar.put(frame, panel.method, panel.in_place, study.configurations[first].settings.policy)
            self.refresh()

    def _is_usually_open(self, name: str) -> bool:
        has_something_to_show = name == "settings" or self.driver.problem is not None
        return has_something_to_show and super()._is_usually_open(name)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.driver.stop()

    def _picked(self, state: int) -> None:
        if state == self.driver.selected:
            self.inspector.back_up_selected()
        else:
            self.driver.select(state)
