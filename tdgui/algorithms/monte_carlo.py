"""Waits for the episode's end, then moves each visit towards the return that followed it.

Sutton and Barto, section 5.4. An episode that was only cut off ends with an estimate of the rest.
"""

from tdgui import expected, table

NAME = "Monte Carlo"
CONVERGES_TO = "on-policy"


def learn(Q, episode, next_state, next_policy, terminated, truncated, alphas, gamma, first_visit, updates=table(0)):
    if terminated or truncated:
        G = 0.0 if terminated else expected(next_policy, Q[next_state])
        for t in range(len(episode) - 1, -1, -1):
            s, a, r = episode[t]
            G = r + gamma * G
            if episode.is_first_visit(t) or not first_visit:
                updates[s, a] += 1
                delta = G - Q[s, a]
                Q[s, a] += alphas.at(updates[s, a]) * delta
