"""What a study measures."""

from typing import NamedTuple


class Metric(NamedTuple):
    title: str
    higher_is_better: bool
    curve: str = ""  # the curve that this averages over the span; without one it is measured at the run's end
    is_a_merit: bool = True  # or else configurations are only higher or lower in it, and no better


METRICS = {
    "return": Metric("Training return", True, "return"),
    "length": Metric("Episode length", False, "length"),
    "optimal_start": Metric("Share of optimal first actions", True, "optimal_start"),
    "test_return": Metric("Greedy return, averaged", True, "greedy_return"),
    "test_error": Metric("RMS error, averaged", False, "error"),
    "greedy_return": Metric("Final greedy return", True),
    "error": Metric("Final RMS error", False),
    "test_weighted_error": Metric("Error weighted by visits, averaged", False, "weighted_error"),
    "weighted_error": Metric("Final error weighted by visits", False),
    "optimal_actions": Metric("Final share of optimal actions", True),
    "steps_to_mark": Metric("Steps to reach the target return", False),
    "reward": Metric("Reward per step", True),
    "total_reward": Metric("Total reward", True),
    "gain": Metric("Final greedy gain", True),
    "step_error": Metric("RMS error, averaged over steps", False),
    "state_value": Metric("Final value of the state", True, is_a_merit=False),
    "state_error": Metric("Final squared error of the state's value", False),
    "action_share": Metric("Share of the action, over all training", True, is_a_merit=False),
}
# One value for each episode, then one for each periodic test.
EPISODE_CURVES = {"return": "Return", "length": "Episode length", "optimal_start": "Share of optimal first actions"}
TEST_CURVES = {
    "greedy_return": "Greedy return",
    "error": "RMS error",
    "weighted_error": "RMS error weighted by visits",
    "optimal_actions": "Share of optimal actions",
}
# One value at each of some evenly spaced steps, when the budget is in steps.
STEP_CURVES = {
    "reward": "Reward per step",
    "total_reward": "Cumulative reward by step",
    "step_error": "RMS error by step",
}
# Of a study's chosen `state`, at points along its budget.
WATCHED_CURVES = {
    "state_value": "Value of the state",
    "state_error": "Squared error of the state's value",
    "action_share": "Share of the action",
}
# These are worked out when they are drawn, each from a stored curve.
DERIVED_CURVES = {"cumulative_reward": "return", "episodes": "length"}
CURVES = (
    EPISODE_CURVES
    | {"cumulative_reward": "Cumulative reward", "episodes": "Episodes finished"}
    | TEST_CURVES
    | STEP_CURVES
    | WATCHED_CURVES
)
TRUNCATED = "truncated"  # beside each greedy return: the share of its episodes that the step limit cut off
MARK_WINDOW = 10  # episodes whose mean return has to reach the target, `mark`
WEIGHTED_ERRORS = ("weighted_error", "test_weighted_error")
# These hold a table against the values that it is heading for.
ERRORS = ("error", "test_error", "step_error", "state_error", *WEIGHTED_ERRORS)
FROM_A_MODEL = (*ERRORS, "optimal_start", "optimal_actions", "greedy_return", "test_return", "gain")  # if it has one
