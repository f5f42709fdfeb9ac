"""The work that tdgui and its peers are timed on."""

import math
from typing import NamedTuple

ANGLE = math.radians(24)
SPIN = math.radians(50)
USUAL = {"alpha": 0.1, "epsilon": 0.1}
FROZEN_LAKE = USUAL | {"env": "FrozenLake-v1", "alpha": 0.8, "gamma": 0.95}
TAXI = USUAL | {"env": "Taxi-v4", "algorithm": "sarsa", "lambda_": 0.9, "trace": "clearing", "gamma": 0.95}
CART_POLE = USUAL | {
    "env": "CartPole-v1",
    "buckets": [1, 1, 6, 12],
    "ranges": [(-4.8, 4.8), (-0.5, 0.5), (-ANGLE, ANGLE), (-SPIN, SPIN)],
    "bucket_rule": "nearest",
    "gamma": 0.98,
}
MOUNTAIN_CAR = USUAL | {
    "env": "MountainCar-v0",
    "algorithm": "sarsa",
    "buckets": [8, 8],
    "tilings": 8,
    "alpha": 0.5,
    "gamma": 1.0,
}


class Workload(NamedTuple):
    settings: dict  # the algorithm is Q-learning unless they name another
    steps: int  # for each seed
    seeds: int = 1


WORKLOADS = {
    "frozenlake": Workload(FROZEN_LAKE, 10_000_000),
    "taxi-traces": Workload(TAXI, 5_000_000),
    "cartpole": Workload(CART_POLE, 10_000_000),
    "mountaincar-tiles": Workload(MOUNTAIN_CAR, 3_000_000),
    "frozenlake-seeds": Workload(FROZEN_LAKE, 50_000, 256),
    "cartpole-seeds": Workload(CART_POLE, 50_000, 256),
    "mountaincar-tiles-seeds": Workload(MOUNTAIN_CAR, 20_000, 256),
}
