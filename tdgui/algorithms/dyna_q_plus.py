"""Dyna-Q whose plans pay a bonus for what has not been tried for a long time. Sutton and Barto, section 8.3.

It also plans with actions that it has never tried, as if they stayed in place and paid 0.
"""

from math import sqrt

from tdgui import last_outcomes

NAME = "Dyna-Q+"
CONVERGES_TO = "optimal"
TABULAR = True


def learn(Q, N, state, action, reward, next_state, terminated, alpha, alphas, gamma, planning_steps,
          kappa=0.001, model=last_outcomes()):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    for _ in range(planning_steps):
        s, a, r, s2, ended = model.sample(untried=True)
        bonus = kappa * sqrt(model.steps_since(s, a))
        target = r + bonus if ended else r + bonus + gamma * Q[s2].max()
        Q[s, a] += alphas.at(max(N[s, a], 1)) * (target - Q[s, a])
