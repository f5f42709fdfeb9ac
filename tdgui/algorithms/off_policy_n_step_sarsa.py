"""n-step SARSA from another policy's actions. Sutton and Barto, section 7.3.

The weight W is the product of the ratios of the actions after the one that is updated, A′ included.
"""

NAME = "Off-policy n-step SARSA"
CONVERGES_TO = "on-policy"
FORM_OF = ["n-step-sarsa"]


def learn(Q, episode, reward, next_state, next_action, next_rho, terminated, truncated, alphas, gamma, n_step):
    last = reward if terminated else reward + gamma * Q[next_state, next_action]
    while len(episode) >= (1 if terminated or truncated else n_step):  # an episode's end finishes all that is pending
        G = last
        W = next_rho
        for t in range(len(episode) - 2, -1, -1):
            G = episode[t].reward + gamma * G
            W *= episode.rho(t + 1)
        alpha = alphas.at(episode.visits(0))
        s, a, _ = episode.pop(0)
        delta = G - Q[s, a]
        Q[s, a] += alpha * W * delta
