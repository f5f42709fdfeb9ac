"""Animations: an episode of the greedy policy, and the values over training."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tdgui.charts.data import Map, join_notes
from tdgui.charts.graph.of_world import values_of, world_graph
from tdgui.charts.graph.picture import Graph, Highlights
from tdgui.charts.planes import Plane
from tdgui.charts.surfaces import surface_map, with_curve
from tdgui.compiled.jit import Array
from tdgui.errors import InputError
from tdgui.exact.evaluation import player
from tdgui.features.features import Features
from tdgui.run import Run
from tdgui.worlds.camera import Camera
from tdgui.worlds.world import World

MOST_FRAMES = 300  # of an episode
MOMENTS = 40  # of training, in a film of the values


def episode_frames(world: World, table: Array, seed: int, features: Features | None = None) -> Iterator[Array]:
    twin = world.twin()
    agent = player(twin, table, seed, 1, features=features)
    camera = Camera(twin)
    now = agent.upcoming()
    action = None
    for steps in range(1, MOST_FRAMES + 1):
        frame = camera.frame(int(now.state), now.pose, action) if twin.make_env else twin.photograph()
        if frame is None:
            raise InputError("This environment does not draw itself, so there is no episode to film.")
        yield frame
        if agent.now.episodes:
            return
        agent.advance(steps)
        now = agent.now
        action = int(now.action)


def value_maps(run: Run, plane: Plane, layer: str) -> list[Map]:
    """The map at moments over the run, all on one scale."""
    maps = []
    flat = replace(plane, is_a_row=False)  # a curve is added once the scale is known
    for steps, episodes, weights in run.weight_history(MOMENTS):
        picture = surface_map(run.world, flat, layer, weights, run.visits)
        note = join_notes(_moment(episodes, steps), plane.layout.note)
        maps.append(replace(picture, note=note))
    trained = maps[1:] or maps  # the first map's values are all equal, so its scale is arbitrary
    limits = np.array([picture.limits for picture in trained])
    maps = [replace(picture, limits=(limits[:, 0].min(), limits[:, 1].max())) for picture in maps]
    return [with_curve(picture) for picture in maps] if plane.is_a_row else maps


def value_graphs(run: Run) -> list[Graph]:
    """The transition graph at moments over the run."""
    graphs = []
    for steps, episodes, table in run.history(MOMENTS):
        graph = world_graph(run.world, values_of(run.world, table.copy()), Highlights())
        graphs.append(replace(graph, note=_moment(episodes, steps)))
    return graphs


def _moment(episodes: int, steps: int) -> str:
    return f"episode {episodes:,}, step {steps:,}"
