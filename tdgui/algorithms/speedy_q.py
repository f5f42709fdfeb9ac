"""Q-learning that takes a bold step along the change in its target. Azar, Munos, Ghavamzadeh and Kappen, 2011.

They update every cell at once, with α = 1/n. Here `earlier` holds each cell's value before its own last update.
"""

from tdgui import table

NAME = "Speedy Q-learning"
CONVERGES_TO = "optimal"
TABULAR = True


def learn(Q, state, action, reward, next_state, terminated, alpha, gamma, earlier=table()):
    old_target = reward if terminated else reward + gamma * earlier[next_state].max()
    new_target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = old_target - Q[state, action]
    earlier[state, action] = Q[state, action]
    Q[state, action] += alpha * delta + (1 - alpha) * (new_target - old_target)
