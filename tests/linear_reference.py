"""Dense features and dense linear learners, written from Sutton and Barto's boxes. They share no code with tdgui."""

import itertools

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete


def scaled(observation, ranges):
    low, high = np.array(ranges, float).T
    return (np.asarray(observation, float) - low) / (high - low)


def tile_coding(tilings, buckets, ranges):
    """Tiling k is shifted by ((2i + 1)·k mod tilings) / tilings of a tile in dimension i, and has one more tile."""
    counts = np.array(buckets)

    def x(observation):
        place = np.clip(scaled(observation, ranges), 0, 1) * counts
        tiles = np.zeros((tilings, *(counts + 1)))
        for k in range(tilings):
            shift = (2 * np.arange(len(counts)) + 1) * k % tilings / tilings
            tiles[(k, *np.floor(place + shift + 1e-9).astype(int))] = 1
        return tiles.ravel()

    return x


def basis(kind, order, ranges):
    cs = np.array(list(itertools.product(range(order + 1), repeat=len(ranges))))

    def x(observation):
        s = np.clip(scaled(observation, ranges), 0, 1)
        return np.cos(np.pi * cs @ s) if kind == "fourier" else (s**cs).prod(axis=1)

    return x


class Drift(gymnasium.Env):
    """A point that is pushed about a square. It keeps what happened, for a reference to learn from."""

    observation_space = Box(-1, 1, (2,), np.float32)
    action_space = Discrete(3)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-0.5, 0.5, 2).astype(np.float32)
        return self.place, {}

    def step(self, action):
        push = self.np_random.normal([0.2 * (action - 1), 0], 0.25)
        self.place = np.clip(self.place + push, -1, 1).astype(np.float32)
        return self.place, float(self.place[1] - 0.3 * action), bool(self.place[0] >= 1), False, {}


class LinearReference:
    """It is told each step that the engine took, with x(S) and x(S′), and must arrive at the same weights."""

    def __init__(self, settings, weights, share=1.0, allowed=None):
        self.method = settings.algorithm
        self.settings = settings
        self.alpha = settings.alpha * share
        self.allowed = allowed
        self.w = np.array(weights, float)
        self.begin_episode()

    def begin_episode(self):
        self.z = np.zeros_like(self.w)
        self.waiting = []
        self.q_old = 0.0

    def worth(self, step, x_next):
        if step.terminated:
            return 0.0
        row = x_next @ self.w
        if self.method == "td":
            return row[0]
        if self.method == "sarsa":
            return row[step.next_action]
        offered = row if self.allowed is None else row[self.allowed[step.next_state]]
        epsilon = self.settings.epsilon if self.method == "expected-sarsa" else 0
        return (1 - epsilon) * offered.max() + epsilon * offered.mean()

    def learn(self, step, x, x_next):
        action = 0 if self.method == "td" else step.action
        over = step.terminated or step.truncated
        if self.settings.lambda_:
            self.with_traces(step, x, x_next, action)
        else:
            self.waiting.append((x, action, step.reward))
            tail = self.worth(step, x_next)
            while len(self.waiting) >= (1 if over else self.settings.n_step):
                rewards = [reward for _, _, reward in self.waiting]
                target = np.polyval([tail, *rewards[::-1]], self.settings.gamma)
                x_first, first_action, _ = self.waiting.pop(0)
                self.w[:, first_action] += self.alpha * (target - x_first @ self.w[:, first_action]) * x_first
        if over:
            self.begin_episode()

    def with_traces(self, step, x, x_next, action):
        fade = self.settings.gamma * self.settings.lambda_
        q = x @ self.w[:, action]
        q_next = self.worth(step, x_next)
        delta = step.reward + self.settings.gamma * q_next - q
        self.z *= fade
        if self.settings.trace == "dutch":
            self.z[:, action] += (1 - self.alpha * self.z[:, action] @ x) * x
            self.w += self.alpha * (delta + q - self.q_old) * self.z
            self.w[:, action] -= self.alpha * (q - self.q_old) * x
            self.q_old = q_next
            return
        if self.settings.trace == "accumulating":
            self.z[:, action] += x
        else:
            if self.settings.trace == "clearing":
                self.z[x > 0] = 0
            self.z[x > 0, action] = 1
        self.w += self.alpha * delta * self.z
