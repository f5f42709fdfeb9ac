"""A mix of SARSA (σ = 1) and Expected SARSA (σ = 0). Sutton and Barto, section 7.6, over one step."""

from tdgui import expected

NAME = "Q(σ)"
CONVERGES_TO = "on-policy"


def learn(Q, state, action, reward, next_state, next_action, next_policy, terminated, alpha, gamma, sigma=0.5):
    target = reward
    if not terminated:
        target += gamma * (sigma * Q[next_state, next_action] + (1 - sigma) * expected(next_policy, Q[next_state]))
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
