"""The exact answer that tables are held against, and why it may earn less than the best possible."""

import math
from dataclasses import dataclass

from tdgui.errors import InputError
from tdgui.exact.evaluation import evaluate
from tdgui.exact.solving import Aim, solution
from tdgui.exact.truth import Solution
from tdgui.worlds.world import World

SAME_RETURN = 1e-5  # two returns that are as close as this, relatively, are printed alike


@dataclass(frozen=True)
class Optimum:
    solution: Solution | None
    unsolved: str = ""  # why there is none
    greedy_return: float | None = None  # of Q* itself, with ties broken at random

    @property
    def shortfall(self) -> str:
        """Why Q* earns less than the best possible, if it does."""
        best = self.solution
        earned = self.greedy_return
        if best is None or earned is None or math.isclose(earned, best.best_return, rel_tol=SAME_RETURN, abs_tol=1e-12):
            return ""
        discounts = f", and discounts by γ = {best.gamma:.15g}" if best.gamma < 1 else ""
        return (
            f"Q* itself earns {earned:.6g}, not {best.best_return:.6g}. The best possible is undiscounted, and is "
            f"for a player who may change course as the {best.world.limit:,} steps run out. "
            f"Q* knows nothing of that limit{discounts}."
        )


def optimum_of(world: World, gamma: float) -> Optimum:
    if world.model is None:
        return Optimum(None, "This task has no exact answer to compare with.")
    try:
        best = solution(world, Aim(gamma))
    except InputError as error:
        return Optimum(None, f"There is no exact answer to compare with. {error}")
    greedy = evaluate(world, best.optimal.astype(float), seed=0, episodes=1)
    return Optimum(best, greedy_return=greedy.mean if greedy.exact else None)
