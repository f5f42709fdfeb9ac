"""Which colour each run has in the window."""

from tdgui.charts.colours import algorithm_colour, spare_colour
from tdgui.workspace.frame import Frame, WorkspaceState


class RunColours(dict[int, int]):
    """By the run's number. A run has its algorithm's colour, unless another run of the same task has it already."""

    def __init__(self) -> None:
        super().__init__()
        self._algorithms: dict[int, str] = {}  # that each run had when it got its colour

    def follow(self, update: WorkspaceState, frames: dict[int, Frame], hidden: set[int]) -> None:
        for gone in self.keys() - frames.keys():
            del self[gone]
            del self._algorithms[gone]
        for number, frame in sorted(frames.items()):
            if self._algorithms.get(number) != frame.algorithm.setting:
                self._algorithms[number] = frame.algorithm.setting
                self._assign(frame, frames, update.on_stage, hidden)

    def _assign(self, frame: Frame, frames: dict[int, Frame], group: list[int], hidden: set[int]) -> None:
        same_task = [number for number in self if number != frame.number and frames[number].task == frame.task]
        holders = {self[number]: number for number in same_task}  # the run that has each colour
        if frame.of_lesson:  # it has the colour that it would in a new window, and an earlier run gives that up
            taken_on_stage = [colour for colour, number in holders.items() if number in group]
            colour = algorithm_colour(frame.settings, taken_on_stage)
            if colour in holders:
                self[holders[colour]] = spare_colour(holders)
            self[frame.number] = colour
            return
        usual = algorithm_colour(frame.settings)
        holder = holders.get(usual)
        is_compared = len(group) > 1 and frame.number in group
        if holder is not None and holder not in group and (is_compared or holder in hidden):  # the two share no plot
            self[holder] = spare_colour(holders)
            del holders[usual]
        self[frame.number] = algorithm_colour(frame.settings, holders)
