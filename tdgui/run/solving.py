"""`solve`: a task's exact answer, and dynamic programming's way to it."""

import math
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from tdgui.errors import bad_setting, suggest
from tdgui.exact.history import Planned
from tdgui.exact.planning import EVALUATION, METHODS, POLICY_ITERATION, VALUE_ITERATION, Planner
from tdgui.exact.solving import Aim, solution
from tdgui.run.start import Start, start_from_source
from tdgui.settings import Source


def solve(
    source: Source = None,
    /,
    *,
    method: str = VALUE_ITERATION,
    in_place: bool = False,
    tolerance: float | None = None,
    **overrides: Any,
) -> Planned:
    """Q*, V* and the best return of a task with a model; with `policy` set, that policy's values.

    Its `history` is that of `method`. In policy iteration, `policy` is only the one to start from.
    """
    if not isinstance(method, str) or method not in METHODS:
        raise bad_setting("method", method, f"there is no such method. {suggest(method, METHODS)}")
    if not isinstance(in_place, bool | np.bool_):
        raise bad_setting("in_place", in_place, "it should be True or False.")
    check_tolerance(tolerance)
    return solve_from(start_from_source(source, overrides), method, bool(in_place), tolerance)


def solve_from(start: Start, method: str, in_place: bool = False, tolerance: float | None = None) -> Planned:
    world = start.world
    gamma = start.settings.gamma
    policy = start.policy
    if method == VALUE_ITERATION and policy is not None:
        method = EVALUATION
    if method == EVALUATION and policy is None:
        policy = np.zeros(world.shape)  # every action ties, so it is the random policy
    predicts = method != POLICY_ITERATION and policy is not None
    aim = Aim(gamma, predicts=predicts)
    truth = solution(world, aim, policy if predicts else None, everywhere=True, behaviour=start.behaviour)
    make_planner = partial(Planner, world, gamma, method, ~np.isnan(truth.v), policy, in_place, tolerance)
    return Planned(**vars(start.for_learner(truth)), method=method, make_planner=make_planner)


def check_tolerance(tolerance: Any) -> None:
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 < float(tolerance) < math.inf):
        raise bad_setting("tolerance", tolerance, "it should be a number above 0.")
