"""One table picks the best action and the other values it, which removes the bias of the maximum.

Sutton and Barto, section 6.7. Q is the mean of the two. Each table counts its own updates, for an α by visits.
"""

from tdgui import argmax, table

NAME = "Double Q-learning"
CONVERGES_TO = "optimal"


def learn(
    Q,
    state,
    action,
    reward,
    next_state,
    terminated,
    alphas,
    gamma,
    rng,
    Q1=table(),
    Q2=table(),
    N1=table(0),
    N2=table(0),
):
    mine, other, updates = (Q1, Q2, N1) if rng.random() < 0.5 else (Q2, Q1, N2)
    updates[state, action] += 1
    target = reward if terminated else reward + gamma * other[next_state, argmax(mine[next_state], rng)]
    delta = target - mine[state, action]
    mine[state, action] += alphas.at(updates[state, action]) * delta
    Q[state, action] = (Q1[state, action] + Q2[state, action]) / 2
