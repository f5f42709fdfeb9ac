"""Where Monte Carlo settles if it is repeated on all the episodes so far. Sutton and Barto, section 6.3.

For every small α that is the mean of the returns after each visit, so this takes no α and keeps only their total.
"""

from tdgui import table

NAME = "Batch Monte Carlo"
TABULAR = True


def learn(V, episode, next_state, terminated, truncated, gamma, totals=table(0), counts=table(0)):
    if terminated or truncated:
        G = 0.0 if terminated else V[next_state]
        for t in range(len(episode) - 1, -1, -1):
            s, _, r = episode[t]
            G = r + gamma * G
            totals[s] += G
            counts[s] += 1
            delta = totals[s] / counts[s] - V[s]
            V[s] += delta
