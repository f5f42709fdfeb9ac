"""What an algorithm's functions can ask for by name. docs/your-algorithm.md says what each one means."""

from typing import NamedTuple


class Parameter(NamedTuple):
    source: str  # the expression that supplies it, from the `agent`, its cursor `now` and its `plan`
    symbol: str = ""  # as the book writes it
    when_choosing: bool = False  # whether `choose` can have it too
    by_state: bool = False  # whether a prediction method gets one column of it


LEARNED = "seen(agent.learned, agent.features, False, {only_assigned})"
PARAMETERS = {
    "Q": Parameter(LEARNED, "Q", when_choosing=True),
    "V": Parameter(LEARNED, "V", by_state=True),
    "state": Parameter("state", "S", when_choosing=True),
    "action": Parameter("action", "A"),
    "reward": Parameter("now.reward", "R"),
    "next_state": Parameter("next_state", "S′"),
    "terminated": Parameter("now.terminated"),
    "truncated": Parameter("now.truncated"),
    "next_action": Parameter("known_below(now.next_action, agent.acting.actions)", "A′"),
    "next_policy": Parameter("agent.next_policy()", "π(·|S′)"),
    "rho": Parameter("agent.rho()", "ρ"),
    "next_rho": Parameter("agent.next_rho()", "ρ′"),
    "alpha": Parameter("now.step_alpha", "α"),
    "alphas": Parameter("Alphas(plan.alpha, now.alpha, 1.0)", "α"),
    "gamma": Parameter("plan.gamma", "γ", when_choosing=True),
    "lambda_": Parameter("plan.lambda_", "λ", when_choosing=True),
    "epsilon": Parameter("agent.exploration_in(chosen_in)", "ε", when_choosing=True),
    "n_step": Parameter("plan.n_step", "n"),
    "planning_steps": Parameter("plan.planning_steps"),
    "first_visit": Parameter("plan.first_visit != 0"),
    "e": Parameter("seen_traces(agent.traces, agent.features, {replaces})", "e", by_state=True),
    "N": Parameter("seen_visits(agent.visits, agent.features)", "N", when_choosing=True, by_state=True),
    "t": Parameter("t", "t", when_choosing=True),
    "episode": Parameter("agent.episode"),
    "model": Parameter("agent.model"),
    "rng": Parameter("Generator(now)", when_choosing=True),
}
# Variables of these names hold the TD error, which is plotted.
ERROR_NAMES = ("delta", "td_error", "δ")
