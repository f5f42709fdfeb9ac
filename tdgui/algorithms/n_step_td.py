"""TD that waits for n rewards before it bootstraps. Sutton and Barto, section 7.1."""

NAME = "n-step TD"
FORM_OF = ["td"]


def learn(V, episode, reward, next_state, terminated, truncated, alphas, gamma, n_step):
    last = reward if terminated else reward + gamma * V[next_state]
    while len(episode) >= (1 if terminated or truncated else n_step):  # an episode's end finishes all that is pending
        G = last
        for t in range(len(episode) - 2, -1, -1):
            G = episode[t].reward + gamma * G
        alpha = alphas.at(episode.visits(0))
        s = episode.pop(0).state
        delta = G - V[s]
        V[s] += alpha * delta
