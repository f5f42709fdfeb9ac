"""Dyna-Q with a model that keeps only each pair's last outcome. Sutton and Barto, section 8.2.

That model notices a change in the task at once, but it is wrong where outcomes are random.
"""

from tdgui import last_outcomes

NAME = "Dyna-Q (last)"
CONVERGES_TO = "optimal"
TABULAR = True


def learn(Q, N, state, action, reward, next_state, terminated, alpha, alphas, gamma, planning_steps,
          model=last_outcomes()):
    target = reward if terminated else reward + gamma * Q[next_state].max()
    delta = target - Q[state, action]
    Q[state, action] += alpha * delta
    for _ in range(planning_steps):
        s, a, r, s2, ended = model.sample()
        target = r if ended else r + gamma * Q[s2].max()
        Q[s, a] += alphas.at(N[s, a]) * (target - Q[s, a])
