"""After each episode, repeats TD(0) on all the steps so far until V settles. Sutton and Barto, section 6.3.

Every small α settles on the same V, so this takes none: each sweep moves a state to the mean of its targets.
"""

from tdgui import table

NAME = "Batch TD(0)"
TABULAR = True


def learn(V, N, model, terminated, truncated, gamma, tolerance=1e-7, sweeps=10_000, totals=table(0)):
    if terminated or truncated:
        for _ in range(sweeps):
            for i in range(len(model)):
                s, _, r, s2, ended, times = model[i]  # steps that are alike are kept once, and counted
                target = r if ended else r + gamma * V[s2]
                totals[s] += times * target
            largest = 0.0
            for s in model.states():
                delta = totals[s] / N[s] - V[s]
                V[s] += delta
                totals[s] = 0
                largest = max(largest, abs(delta))
            if largest <= tolerance:
                break
