"""A weighted mean of the returns, each counting as much as the target policy was likelier to earn it.

Sutton and Barto, sections 5.5 and 5.6. It is biased at first, but far steadier. Being a mean, it takes no α.
"""

from tdgui import table

NAME = "Weighted importance sampling"
TABULAR = True


def learn(V, episode, next_state, terminated, truncated, gamma, first_visit, C=table(0)):
    if terminated or truncated:
        G = 0.0 if terminated else V[next_state]
        W = 1.0
        for t in range(len(episode) - 1, -1, -1):
            s, _, r = episode[t]
            G = r + gamma * G
            W *= episode.rho(t)
            if W == 0:
                break  # the target policy would not have come this way
            if episode.is_first_visit(t) or not first_visit:
                C[s] += W
                delta = G - V[s]
                V[s] += W / C[s] * delta
