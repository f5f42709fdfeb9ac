"""The mean of the returns, each scaled by how much likelier the target policy was to earn it.

Sutton and Barto, section 5.5. It is unbiased, but its variance can be infinite. Being a mean, it takes no α.
"""

from tdgui import table

NAME = "Ordinary importance sampling"
TABULAR = True


def learn(V, episode, next_state, terminated, truncated, gamma, first_visit, counts=table(0)):
    if terminated or truncated:
        G = 0.0 if terminated else V[next_state]
        W = 1.0
        for t in range(len(episode) - 1, -1, -1):
            s, _, r = episode[t]
            G = r + gamma * G
            W *= episode.rho(t)
            if episode.is_first_visit(t) or not first_visit:
                counts[s] += 1
                delta = W * G - V[s]
                V[s] += delta / counts[s]
