"""SARSA that waits for n rewards before it bootstraps. Sutton and Barto, section 7.2."""

NAME = "n-step SARSA"
CONVERGES_TO = "on-policy"
FORM_OF = ["sarsa"]


def learn(Q, episode, reward, next_state, next_action, terminated, truncated, alphas, gamma, n_step):
    last = reward if terminated else reward + gamma * Q[next_state, next_action]
    while len(episode) >= (1 if terminated or truncated else n_step):  # an episode's end finishes all that is pending
        G = last
        for t in range(len(episode) - 2, -1, -1):
            G = episode[t].reward + gamma * G
        alpha = alphas.at(episode.visits(0))
        s, a, _ = episode.pop(0)
        delta = G - Q[s, a]
        Q[s, a] += alpha * delta
