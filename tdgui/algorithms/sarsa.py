"""Learns the values of the policy that it follows. Sutton and Barto, section 6.4."""

NAME = "SARSA"
CONVERGES_TO = "on-policy"


def learn(Q, state, action, reward, next_state, next_action, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * Q[next_state, next_action]
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
