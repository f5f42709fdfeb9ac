"""What an algorithm's functions can ask for by name."""

from typing import NamedTuple


class Parameter(NamedTuple):
    meaning: str
    source: str  # the expression that supplies it, from the `agent`, its cursor `now` and its `plan`
    symbol: str = ""  # as the book writes it
    when_choosing: bool = False  # whether `choose` can have it too
    by_state: bool = False  # whether a prediction method gets one column of it


PARAMETERS = {
    "Q": Parameter("The action values that are learned.", "agent.learned", "Q", True),
    "V": Parameter(
        "The state values that are learned. It makes this a prediction method.", "agent.learned", "V", by_state=True
    ),
    "state": Parameter("S, a row of the table.", "state", "S", True),
    "action": Parameter("A, a column.", "action", "A"),
    "reward": Parameter("R.", "now.reward", "R"),
    "next_state": Parameter("S′.", "next_state", "S′"),
    "terminated": Parameter("Whether S′ is terminal.", "now.terminated"),
    "truncated": Parameter("Whether a time limit cut the episode off.", "now.truncated"),
    "next_action": Parameter(
        "A′. Asking for it makes the agent choose A′ before the update, and then take it.",
        "natural(now.next_action)",
        "A′",
    ),
    "next_policy": Parameter("The policy's probabilities in S′.", "agent.next_policy()", "π(·|S′)"),
    "rho": Parameter(
        "The importance ratio. It is 1, since the agent follows the policy that it learns about.", "1.0", "ρ"
    ),
    "alpha": Parameter("The step size, with its schedule applied.", "now.step_alpha", "α"),
    "alphas": Parameter(
        "Each cell's own α under a visits schedule: `alphas.at(n)` for an nth update, or `alphas * delta * e`.",
        "Alphas(plan.alpha, now.alpha, 1.0)",
        "α",
    ),
    "gamma": Parameter("The discount.", "plan.gamma", "γ", True),
    "lambda_": Parameter("The trace decay.", "plan.lambda_", "λ", True),
    "epsilon": Parameter(
        "The chance of a random action, with its schedule applied.", "agent.exploration_in(chosen_in)", "ε", True
    ),
    "n_step": Parameter("The setting of that name.", "plan.n_step", "n"),
    "planning_steps": Parameter("The setting of that name.", "plan.planning_steps"),
    "first_visit": Parameter("Whether the `visit` setting is `first`.", "plan.first_visit != 0"),
    "e": Parameter(
        "Eligibility traces, shaped like Q. They are 0 at an episode's start.", "agent.traces", "e", by_state=True
    ),
    "N": Parameter("Visits, shaped like Q, with this one counted.", "agent.visits", "N", True, True),
    "t": Parameter("Steps so far in this episode, from 0.", "t", "t", True),
    "episode": Parameter("The episode's steps so far, as a list of `(state, action, reward)`.", "agent.episode"),
    "model": Parameter(
        "What has been seen: `model.sample()` gives S, A, R, S′ and whether S′ is terminal.", "agent.model"
    ),
    "rng": Parameter(
        "The run's generator: `random`, `uniform`, `integers`, `normal` and `choice`.", "Generator(now)", "", True
    ),
}
# Variables of these names hold the TD error, which is plotted.
ERROR_NAMES = ("delta", "td_error", "δ")
