"""Predicts a fixed policy's state values. Sutton and Barto, section 6.1."""

NAME = "TD(0)"
FORM_OF = ["sarsa", "expected-sarsa", "q-learning"]


def learn(V, state, reward, next_state, terminated, alpha, gamma):
    target = reward if terminated else reward + gamma * V[next_state]
    delta = target - V[state]
    V[state] += alpha * delta
