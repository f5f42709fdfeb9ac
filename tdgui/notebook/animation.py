"""An episode of a run's greedy policy, as a GIF."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from PIL import Image

from tdgui.charts.figures import pixels, write_gif
from tdgui.charts.films import MOST_FRAMES, episode_frames
from tdgui.charts.graph.of_world import has_graph, values_of, world_graph
from tdgui.charts.graph.picture import Highlights
from tdgui.charts.study_notes import counted
from tdgui.compiled.jit import Array
from tdgui.errors import whole_number
from tdgui.exact.evaluation import player
from tdgui.files.writing import PathName, atomic, format_of
from tdgui.notebook import markup
from tdgui.run import Run

LONGEST_SIDE = 560  # pixels, so that the notebook's file stays small
MOST_GRAPH_STEPS = 30  # each picture of a graph takes a tenth of a second
LONG_EPISODE = 100  # frames, beyond which it is played faster
SLOW_FRAME = 250  # milliseconds
FAST_FRAME = 40


@dataclass(frozen=True)
class Animation:
    caption: str
    width: int
    gif: bytes = field(repr=False)

    def save(self, path: PathName) -> None:
        format_of(path, [".gif"])
        with atomic(path) as file:
            file.write(self.gif)

    def _repr_html_(self) -> str:
        return markup.block(self.caption, markup.image(self.gif, "gif", self.caption, self.width))


def episode_of(run: Run, seed: int | None) -> Animation:
    seed = run.settings.seed if seed is None else whole_number("seed", seed, 2**62 - 1)
    if has_graph(run.world) and not run.world.in_python:
        frames = list(_graph_frames(run, seed))
        most = MOST_GRAPH_STEPS + 1
    else:
        frames = [
            _shrunk(frame)
            for frame in episode_frames(run.world, _acting_table(run), seed, run.learners.acting_features)
        ]
        most = MOST_FRAMES
    gif = io.BytesIO()
    write_gif(frames, gif, FAST_FRAME if len(frames) > LONG_EPISODE else SLOW_FRAME)
    steps = len(frames) - 1
    length = f"its first {steps} steps" if len(frames) == most else counted(steps, "step")
    policy = "greedy" if run.settings.policy is None else "fixed"
    return Animation(f"An episode of the {policy} policy: {length}", frames[0].shape[1], gif.getvalue())


def _acting_table(run: Run) -> Array:
    return run.weights if run.settings.policy is None else run.learners.acting[0]


def _shrunk(frame: Array) -> Array:
    image = Image.fromarray(frame)
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return np.asarray(image)


def _graph_frames(run: Run, seed: int) -> Iterator[Array]:
    """A table has no picture of its own, so the agent moves over its graph."""
    world = run.world
    values = values_of(world, run.q)
    agent = player(world.twin(), _acting_table(run), seed, 1, run.settings.policy, run.learners.acting_features)

    @cache
    def drawn(state: int, transition: tuple[int, int, int, float] | None) -> Array:
        return pixels(world_graph(world, values, Highlights(state, transition)))

    state = int(agent.upcoming().state)
    yield drawn(state, None)
    for steps in range(1, MOST_GRAPH_STEPS + 1):
        agent.advance(steps)
        now = agent.now
        transition = state, int(now.action), int(now.state), float(now.reward)
        state = int(now.state)
        yield drawn(state, transition)
        if now.episodes:
            return
