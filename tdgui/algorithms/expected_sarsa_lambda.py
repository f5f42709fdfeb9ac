"""Expected SARSA's error, spread over fading traces as in SARSA(λ)."""

from tdgui import expected

NAME = "Expected SARSA(λ)"
CONVERGES_TO = "on-policy"
FORM_OF = ["expected-sarsa"]


def learn(Q, e, state, action, reward, next_state, next_policy, terminated, alphas, gamma, lambda_):
    target = reward if terminated else reward + gamma * expected(next_policy, Q[next_state])
    delta = target - Q[state, action]
    e.mark(state, action)  # accumulating, replacing or clearing, as the `trace` setting says
    Q += alphas * delta * e
    e *= gamma * lambda_
