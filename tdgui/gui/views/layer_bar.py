"""The controls above the stage: which layer the maps show, and what is drawn with it. Runs side by side share them."""

from collections.abc import Collection

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QLayout, QWidget

from tdgui.charts.exact_maps import OPTIMAL_LAYERS, ExactValues, optimal_layers
from tdgui.charts.graph.of_world import has_graph, whole_outline
from tdgui.charts.maps import GRAPH, LAYERS, OWN, TABLE, UPDATE, layers_of
from tdgui.charts.planes import is_computed, plane_of, slice_axes, slice_dimensions
from tdgui.charts.state import holds_values
from tdgui.gui.controls.fields import Tick
from tdgui.gui.training.answers import Answers
from tdgui.gui.widgets import Choice, framed, label, row
from tdgui.workspace.frame import Frame

SQUEEZED = 0.85  # of the drop-downs' width, down to which they give way before the ticks go onto a second line
WORLD_TIP = "Show the task's own picture beside the map. Without it, a grid's map shows the agent and its path."
PATH_TIP = (
    "Draw where the greedy policy leads if each move has its likeliest effect. "
    "With features of a continuous task, draw the episode so far."
)
BY_EPISODE_TIP = "Keep the runs in the same episode as they play. Otherwise they take the same number of steps."


class LayerBar(QWidget):
    changed = Signal()

    def __init__(self, answers: Answers, save: QWidget) -> None:
        super().__init__()
        self.answers = answers
        self.layer = Choice("Layer", "What the colours show.", letters=13)
        self.across = Choice("Slice across", "The dimension along the map's width.")
        self.up = Choice("Slice up", "The dimension along the map's height.")
        for choice in (self.across, self.up):
            choice.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToContents)
        self.slice = framed(row(label("over", "muted"), self.across, label("×", "muted"), self.up, spacing=4))
        self.world = Tick("World", WORLD_TIP, "World")
        self.tiles = Tick("Update", "Show the active tiles, and the states that the last update moved.", "Update")
        self.path = Tick("Path", PATH_TIP, "Path")
        self.wrong = Tick("Wrong actions", "Flag the states whose greedy action is not optimal.", "Not optimal")
        self.by_episode = Tick("By episode", BY_EPISODE_TIP, "By episode")
        self.world_chosen: bool | None = None  # None leaves it to the stage
        self._choices = row(self.layer, self.slice, None)
        self._ticks = row(self.world, self.tiles, self.path, self.wrong, self.by_episode, save, spacing=10)
        self._ticks.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self._lines = row(self._choices, self._ticks, spacing=4, grow=self._choices)
        self._lines.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setLayout(self._lines)
        self._task: object = None
        self._offered: object = None
        self.world.chosen.connect(self._choose_world)
        for control in (self.layer, self.world, self.tiles, self.path, self.wrong, self.across, self.up):
            control.chosen.connect(self.changed)
        for choice in (self.layer, self.across, self.up):
            choice.setMinimumWidth(90)  # in large type they give way, so that the window still fits

    @property
    def axes(self) -> tuple[int, int] | None:
        return (self.across.value(), self.up.value()) if self.up.options else None

    def choose(self, layer: str | None, shown: Collection[str] | None) -> None:
        self.layer.put(layer)
        if shown is not None:
            self.path.setChecked("path" in shown)
            self.wrong.setChecked("wrong" in shown)
            self.tiles.setChecked("update" in shown)
            self.world_chosen = True if "world" in shown else None
        self.changed.emit()

    def optimum(self, frame: Frame) -> tuple[ExactValues, str] | None:
        """For the layers V*, Q* and π*: the optimum, and the reason if it is not known. None for other layers."""
        world = frame.world
        if self.layer.value() not in OPTIMAL_LAYERS or world.model is None:
            return None
        answer = self.answers.get(world, frame.settings.gamma)
        return ExactValues.optimum(world, answer.truth, world.model.reachable), answer.why_missing

    def fit_to(self, frame: Frame, runs: int) -> None:
        """Offers what makes sense for this run, with that many `runs` on stage."""
        world = frame.world
        graphed = whole_outline(world) is not None and frame.scene.photo is None
        computed = is_computed(frame.features)
        task = world.name, world.buckets.counts, frame.algorithm.predicts, world.model is None, graphed, computed
        offered = task, holds_values(frame.algorithm), list(frame.own_tables), frame.features is None
        if offered != self._offered:
            self._offered = offered
            self.layer.offer(_layers(frame, graphed))
        if task != self._task:
            self._task = task
            self._start_task(frame)
        if self.across.value() == self.up.value() and self.up.options:
            self.up.put(next(i for i in self.up.options if i != self.across.value()))

        layer = self.layer.value()
        sliced = layer != TABLE and bool(self.up.options)
        of_q = layer not in (TABLE, UPDATE, *OPTIMAL_LAYERS) and not layer.startswith(OWN)
        judged = of_q and world.model is not None and not frame.algorithm.predicts
        self.slice.setVisible(sliced)
        self.world.setVisible(not is_drawn_as_graph(frame))
        self.tiles.setVisible(frame.features is not None and layer not in (UPDATE, GRAPH))
        self.path.setVisible((judged and layer != GRAPH) or (of_q and computed and sliced))
        self.wrong.setVisible(judged)
        self.by_episode.setVisible(runs > 1 and not world.continuing)
        self._wrap()

    def minimumSizeHint(self) -> QSize:
        """The bar needs only the width of its longer half, since it can go onto two lines."""
        width = max(line.minimumSize().width() for line in (self._choices, self._ticks))
        return QSize(width, self._lines.minimumSize().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._wrap()

    def _wrap(self) -> None:
        fits = SQUEEZED * self._choices.sizeHint().width() + self._ticks.sizeHint().width() < self.width()
        self._lines.setDirection(QBoxLayout.Direction.LeftToRight if fits else QBoxLayout.Direction.TopToBottom)

    def _start_task(self, frame: Frame) -> None:
        world = frame.world
        free = slice_dimensions(world, frame.features)
        self.layer.setCurrentIndex(0)
        self.tiles.setChecked(True)
        if is_computed(frame.features):
            self.path.setChecked(len(free) == 2)  # most of a path through more dimensions is off the slice
        axes = slice_axes(world, frame.features, None) or (0, 0)
        for choice, usual in zip((self.across, self.up), axes, strict=True):
            choice.offer({i: world.buckets.shown[i].name for i in free})
            choice.put(usual)

    def _choose_world(self, shown: bool) -> None:
        self.world_chosen = shown


def is_drawn_as_graph(frame: Frame) -> bool:
    """Whether its task is only a table, with no picture of its own."""
    return has_graph(frame.world) and frame.scene.photo is None


def _layers(frame: Frame, graphed: bool) -> dict[str, str]:
    world = frame.world
    valued = holds_values(frame.algorithm)
    layout = plane_of(world, frame.features).layout
    layers = {GRAPH: "On the graph"} if graphed else {}
    for name in layers_of(world, layout, frame.algorithm.predicts, world.model is not None and valued):
        layers[name] = LAYERS[name] if valued or name != "values" else "Largest Q"
    if frame.features:
        layers[UPDATE] = "Last update"
    layers |= {OWN + name: f"Its table {name}" for name in frame.own_tables}
    return layers | optimal_layers(world, layout) | {TABLE: "Whole table"}
