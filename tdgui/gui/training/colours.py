"""Which colour each run has in the window."""

from tdgui.charts.colours import algorithm_colour, spare_colour
from tdgui.workspace.frame import Frame, Update


class RunColours(dict[int, int]):
    """By the run's number. A run has its algorithm's colour, unless another run of the same task has it already."""

    def __init__(self) -> None:
        super().__init__()
        self._algorithms: dict[int, str] = {}  # that each run had when it got its colour

    def follow(self, update: Update, frames: dict[int, Frame], hidden: set[int]) -> None:
        for gone in self.keys() - frames.keys():
            del self[gone]
            del self._algorithms[gone]
        for number, frame in sorted(frames.items()):
            if self._algorithms.get(number) != frame.algorithm.setting:
                self._algorithms[number] = frame.algorithm.setting
                self._assign(frame, frames, update.group, hidden)

    def _assign(self, frame: Frame, frames: dict[int, Frame], group: list[int], hidden: set[int]) -> None:
        rivals = {self[n]: n for n in self if n != frame.number and frames[n].task == frame.task}
        if frame.of_lesson:  # it has the colour that it would in a new window, and an earlier run gives that up
            colour = algorithm_colour(frame.settings, [taken for taken, n in rivals.items() if n in group])
            if colour in rivals:
                self[rivals[colour]] = spare_colour(rivals)
            self[frame.number] = colour
            return
        usual = algorithm_colour(frame.settings)
        holder = rivals.get(usual)
        is_compared = len(group) > 1 and frame.number in group
        if holder is not None and holder not in group and (is_compared or holder in hidden):  # the two share no plot
            self[holder] = spare_colour(rivals)
            del rivals[usual]
        self[frame.number] = algorithm_colour(frame.settings, rivals)
