"""What the loop writes down about a step that is to be explained. None of it affects learning."""

from tdgui.compiled.jit import Array, Record, inline
from tdgui.learning import rules
from tdgui.learning.state import (
    AT_POLICY_CHANGE,
    AT_REWARD,
    AT_STATE,
    EXPECTED_SARSA,
    NEXT_POLICY,
    NEXT_VALUES,
    NONE,
    POLICY,
    Q_LEARNING,
    SARSA,
    STOPPED,
    TRAIL,
    VALUES,
    Agent,
)


@inline
def chosen(agent: Agent, state: int) -> None:
    """An action was chosen in a state. SARSA's choices are noted by `outcome`, a step earlier."""
    for a in range(agent.rows.shape[1]):
        agent.rows[NEXT_VALUES, a] = agent.acting[state, a]


@inline
def acting(agent: Agent, action: int, trail: Array) -> None:
    now, note, rows = agent.now, agent.note, agent.rows
    for a in range(rows.shape[1]):
        rows[VALUES, a], rows[POLICY, a] = rows[NEXT_VALUES, a], rows[NEXT_POLICY, a]
    if now.t == 0 or note.step != now.steps:
        note.trail_from = now.t
    trail[now.t % TRAIL] = now.state * rows.shape[1] + action
    note.step, note.t, note.state, note.action = NONE, now.t, now.state, action
    note.moves = note.errors = 0
    note.policy_changed = False


@inline
def outcome(
    agent: Agent, reward: float, state: int, action: int, values: Array, terminated: bool, truncated: bool
) -> None:
    """`action` is SARSA's A′; under another rule, the one that SARSA would have drawn."""
    note, gamma = agent.note, agent.plan.gamma
    note.step, note.reward, note.next_state, note.sampled_action = agent.now.steps + 1, reward, state, action
    note.next_action = action if agent.plan.rule == SARSA and not terminated else NONE
    note.terminated, note.truncated = terminated, truncated
    chosen(agent, state)
    expected = rules.expected_sarsa(values, agent.rows[NEXT_POLICY])
    note.targets[SARSA] = rules.td_target(reward, gamma, rules.sarsa(values, action), terminated)
    note.targets[EXPECTED_SARSA] = rules.td_target(reward, gamma, expected, terminated)
    note.targets[Q_LEARNING] = rules.td_target(reward, gamma, rules.q_learning(values), terminated)


@inline
def stop_if_asked(agent: Agent, order: Record) -> None:
    note = agent.note
    if (
        (order.until == AT_REWARD and note.reward != 0)
        or (order.until == AT_STATE and note.next_state == order.until_state)
        or (order.until == AT_POLICY_CHANGE and note.policy_changed)
    ):
        agent.now.status = STOPPED
