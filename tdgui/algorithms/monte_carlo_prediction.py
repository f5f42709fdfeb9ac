"""Waits for the episode's end, then moves each state towards the return that followed it.

Sutton and Barto, section 5.1. An episode that was only cut off ends with an estimate of the rest.
"""

from tdgui import table

NAME = "Monte Carlo prediction"
FORM_OF = ["monte-carlo"]


def learn(V, episode, next_state, terminated, truncated, alphas, gamma, first_visit, updates=table(0)):
    if terminated or truncated:
        G = 0.0 if terminated else V[next_state]
        for t in range(len(episode) - 1, -1, -1):
            s, _, r = episode[t]
            G = r + gamma * G
            if episode.is_first_visit(t) or not first_visit:
                updates[s] += 1
                delta = G - V[s]
                V[s] += alphas.at(updates[s]) * delta
