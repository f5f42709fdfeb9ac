"""Q-learning over n steps: a later return counts as far as the greedy policy would take its action.

Sutton and Barto, section 7.5, with a greedy target policy.
"""

from tdgui import is_greedy, ties

NAME = "Tree Backup"
CONVERGES_TO = "optimal"
FORM_OF = ["q-learning"]


def learn(Q, episode, reward, next_state, terminated, truncated, alphas, gamma, n_step):
    last = reward if terminated else reward + gamma * Q[next_state].max()
    while len(episode) >= (1 if terminated or truncated else n_step):  # an episode's end finishes all that is pending
        G = last
        for t in range(len(episode) - 1, 0, -1):
            s, a, _ = episode[t]
            best = Q[s].max()
            onward = best + (G - best) / ties(Q[s]) if is_greedy(Q[s], a) else best
            G = episode[t - 1].reward + gamma * onward
        alpha = alphas.at(episode.visits(0))
        s, a, _ = episode.pop(0)
        delta = G - Q[s, a]
        Q[s, a] += alpha * delta
