"""SARSA whose every error also reaches the steps before it, through fading traces. Sutton and Barto, section 12.7."""

NAME = "SARSA(λ)"
CONVERGES_TO = "on-policy"
FORM_OF = ["sarsa"]


def learn(Q, e, state, action, reward, next_state, next_action, terminated, alphas, gamma, lambda_):
    target = reward if terminated else reward + gamma * Q[next_state, next_action]
    delta = target - Q[state, action]
    e.mark(state, action)  # accumulating, replacing or clearing, as the `trace` setting says
    Q += alphas * delta * e
    e *= gamma * lambda_
