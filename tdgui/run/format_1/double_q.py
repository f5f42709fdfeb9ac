"""Double Q-learning as release 0.1.0 had it: under a visits schedule, both tables go by the cell's visits."""

from tdgui import argmax, table

NAME = "Double Q-learning"
CONVERGES_TO = "optimal"


def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, rng, Q1=table(), Q2=table()):
    mine, other = (Q1, Q2) if rng.random() < 0.5 else (Q2, Q1)
    target = reward if terminated else reward + gamma * other[next_state, argmax(mine[next_state], rng)]
    delta = target - mine[state, action]
    mine[state, action] += alpha * delta
    Q[state, action] = (Q1[state, action] + Q2[state, action]) / 2
