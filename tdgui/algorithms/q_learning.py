"""Learns the values of the greedy policy, whatever it does itself. Sutton and Barto, section 6.5."""

NAME = "Q-learning"
CONVERGES_TO = "optimal"


def learn(Q, state, action, reward, next_state, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
