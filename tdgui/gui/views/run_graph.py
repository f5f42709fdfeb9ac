"""A run on its task's transition graph."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from tdgui.charts.exact_maps import OPTIMAL_LAYERS
from tdgui.charts.graph.of_world import exact_graph_values, values_of, whole_outline, world_graph
from tdgui.charts.graph.outline import Outline
from tdgui.charts.graph.picture import Highlights, Values, graph_of
from tdgui.charts.maps import GRAPH
from tdgui.charts.state import NOT_VALUES, holds_values
from tdgui.gui.views.graph import GraphView
from tdgui.gui.views.layer_bar import LayerBar
from tdgui.gui.views.marks import MOST_TRACES
from tdgui.gui.widgets import column, footnote
from tdgui.workspace.frame import Frame


class RunGraph(QWidget):
    def __init__(self, bar: LayerBar) -> None:
        super().__init__()
        self.bar = bar
        self.view = GraphView()
        self.note = footnote()
        self.setLayout(column(self.view, self.note, spacing=0, grow=self.view))
        self.draft: Outline | None = None  # a table being typed, shown in place of the run's
        self._highlights = Highlights()  # the last that were shown
        self._highlighted_run = 0

    def is_enough(self, frame: Frame) -> bool:
        """Whether the graph shows all that the chosen layer would, so that no map is needed."""
        is_written_on_it = self.bar.layer.value() in (GRAPH, *OPTIMAL_LAYERS)
        return self.draft is not None or (is_written_on_it and whole_outline(frame.world) is not None)

    def put(self, frame: Frame, selected: int | None, too_fast: bool) -> None:
        """While the agent is `too_fast` to follow, the picture stays where it is."""
        if self.draft:
            picture = graph_of(self.draft, Values(), Highlights())
        else:
            selected = selected if selected is not None and selected < frame.world.shape[0] else None
            step = frame.scene.step
            transition = (step.state, step.action, step.next_state, step.reward) if step else None
            has_traces = step is frame.step and not frame.algorithm.predicts  # V's traces belong to no action
            traces = tuple(frame.traces[-MOST_TRACES:].tolist()) if has_traces else ()
            highlights = Highlights(frame.scene.state, transition, selected, traces)
            if too_fast and self._highlighted_run == frame.number and not whole_outline(frame.world):
                highlights = replace(self._highlights, selected=selected)
            self._highlights = highlights
            self._highlighted_run = frame.number
            picture = world_graph(frame.world, self._values(frame), highlights)
        self.view.put(picture, follow=not too_fast)
        self.note.setText(picture.outline.note if picture.outline.is_a_part else picture.note)  # a part has less room

    def _values(self, frame: Frame) -> Values:
        if optimum := self.bar.optimum(frame):
            worked, why_missing = optimum
            values = exact_graph_values(frame.world, worked)
            return replace(values, legend=why_missing or values.legend)
        wrong = None
        if frame.truth and self.bar.wrong.isChecked() and not frame.algorithm.predicts:
            wrong = frame.truth.wrong(frame.table)
        values = values_of(frame.world, frame.table, wrong=wrong)
        return values if holds_values(frame.algorithm) else replace(values, v=None, legend=NOT_VALUES)
