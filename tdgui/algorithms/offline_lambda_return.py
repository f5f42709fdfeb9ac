"""Waits for the episode's end, then moves each state in turn towards its λ-return. Sutton and Barto, section 12.1."""

import numpy as np

NAME = "Off-line λ-return"


def learn(V, episode, reward, next_state, terminated, truncated, alphas, gamma, lambda_):
    if terminated or truncated:
        returns = np.zeros(len(episode))  # all are worked out before V changes
        G = reward if terminated else reward + gamma * V[next_state]
        returns[-1] = G
        for t in range(len(episode) - 2, -1, -1):
            r, s2 = episode[t].reward, episode[t + 1].state
            G = r + gamma * ((1 - lambda_) * V[s2] + lambda_ * G)
            returns[t] = G
        for t in range(len(episode)):
            s = episode[t].state
            delta = returns[t] - V[s]
            V[s] += alphas.at(episode.visits(t)) * delta
