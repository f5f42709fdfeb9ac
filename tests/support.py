"""Small environments and helpers that several test files share."""

import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

ROOT = Path(__file__).parents[1]
# A task of plain functions. Its option `fault` makes it go wrong in one way or another.
WALK = """\
import numpy as np
from gymnasium.spaces import Discrete

observation_space, action_space = Discrete(7), Discrete(2)
MOVES = [-1, 1]
PRIZES = {6: 1.0}

def reset(rng):
    return 3, 0, 0, 0, 0, 0, 0, False

def observe(state):
    return state[0]

def step(state, action, rng, grip=0.8, fault=0):
    place, luck, a, b, c, d, _, _ = state
    place += MOVES[action] if rng.random() < grip else -MOVES[action]
    luck += rng.normal(0, 0.01)
    reward = PRIZES.get(place, 0.0)
    if place == 5:
        if fault == 1:
            reward = 1 // (place - 5)
        if fault == 2:
            reward = np.nan
        if fault == 3:
            place = 70
        if fault == 4:
            luck = np.inf
        if fault == 5:
            place = MOVES[place]
        while fault == 6:
            luck += 1
    return (place, luck, action, a, b, c, d, luck > 0), reward, place == 0 or place == 6

def draw(state):
    return np.eye(7)[state[0]][None]
"""
COIN_FILE = """
import gymnasium

class Coin(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fail_after=None):
        self.left = fail_after

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.side = int(self.np_random.integers(2))
        return self.side, {}

    def step(self, action):
        if self.left is not None:
            self.left -= 1
            if self.left < 0:
                raise RuntimeError("the coin rolled away")
        return self.side, float(action == self.side), True, False, {}
"""


class Scripted(gymnasium.Env):
    """Starts in state 0 and plays (next state, reward, terminated, truncated) in turn, whatever the actions."""

    def __init__(self, script, states=4, actions=2):
        self.script, self.observation_space, self.action_space = script, Discrete(states), Discrete(actions)

    def reset(self, seed=None, options=None):
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        return *self.script[min(self.t, len(self.script)) - 1], {}


def same_bits(one, other):
    return (one.q.tobytes(), one.returns.tobytes(), one.steps) == (
        other.q.tobytes(),
        other.returns.tobytes(),
        other.steps,
    )


def played(run, env, episodes):
    """The mean return of a run's greedy policy in a Gymnasium environment."""
    returns = np.zeros(episodes)
    for episode in range(episodes):
        observation, over = env.reset(seed=episode)[0], False
        while not over:
            observation, reward, terminated, truncated, _ = env.step(run.act(observation))
            returns[episode] += reward
            over = terminated or truncated
    return returns.mean()


def python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", timeout=300, **options)


def give(workspace, command, *arguments):
    """Gives a workspace a command by name, as a window would, and waits until all is done."""
    workspace.obey(lambda _: getattr(workspace, command)(*arguments))
    while workspace.goal or any(live.unmeasured for live in workspace.runs.values()):
        workspace.work()
    workspace.retitle()
    return workspace.current.frame(busy=False)


def holds_as_printed(numbers, result):
    """Whether a displayed sum, typed into a calculator, gives the displayed result to its last digit."""

    def typed(text):
        text = re.sub(r"(?<=\d),(?=\d)", "", text)
        return text.replace("−", "-").replace("×", "*").replace("^", "**").replace(" is ", " == ")

    last_digit = 10.0 ** Decimal(typed(result)).as_tuple().exponent
    return abs(eval(typed(numbers)) - float(typed(result))) <= 0.5000001 * last_digit
