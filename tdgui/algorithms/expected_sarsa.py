"""SARSA without the luck of A′: it averages over the next action. Sutton and Barto, section 6.6."""

from tdgui import expected

NAME = "Expected SARSA"
CONVERGES_TO = "on-policy"


def learn(Q, state, action, reward, next_state, next_policy, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * expected(next_policy, Q[next_state])
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
