"""One table picks the best action and the other values it, which removes the bias of the maximum.

Sutton and Barto, section 6.7. Q is the mean of the two. Each table counts its own updates, for an α by visits.
"""

from tdgui import argmax, tables

NAME = "Double Q-learning"
CONVERGES_TO = "optimal"


def learn(Q, state, action, reward, next_state, terminated, alphas, gamma, rng, Qs=tables(2), Ns=tables(2, 0)):
    coin = rng.integers(2)
    mine, other, updates = Qs[coin], Qs[1 - coin], Ns[coin]
    updates[state, action] += 1
    target = reward if terminated else reward + gamma * other[next_state, argmax(mine[next_state], rng)]
    delta = target - mine[state, action]
    mine[state, action] += alphas.at(updates[state, action]) * delta
    Q[state, action] = (mine[state, action] + other[state, action]) / 2
