"""python tests/benchmarks/jax_peer.py WORKLOAD

The benchmark's workloads in JAX, tuned for one CPU core. It needs the `benchmark` extra, and uses nothing of tdgui.
It prints the mean length of an episode, which shows that it learns as tdgui does, and then steps per CPU second.

What makes it fast: float32, no record of episodes, one loop that XLA compiles whole, random numbers from an integer
hash, and dynamic slices in place of gathers and scatters.
"""

import math
import os
import statistics
import sys
import time
from typing import Any, NamedTuple

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from workloads import ANGLE, SPIN, WORKLOADS

XLA_FLAGS = [
    "--xla_cpu_prefer_vector_width=512",
    "--xla_backend_extra_options=xla_cpu_small_while_loop_byte_threshold=1000000000",  # one native loop
]
# This spares a copy of the table at each step. With traces, JAX 0.10.2 then computes a wrong table.
FEWER_COPIES = "--xla_cpu_copy_insertion_use_region_analysis=true"
HALF = 2**16  # each 32-bit hash gives two draws


def read(array, *index):
    """array[index], without the checks that indexing compiles."""
    rest = array.shape[len(index) :]
    start = *index, *[0] * len(rest)
    return lax.dynamic_slice(array, start, (1,) * len(index) + rest, allow_negative_indices=False).reshape(rest)


def write(array, value, *index):
    block = jnp.reshape(value, (1,) * len(index) + jnp.shape(value))
    return lax.dynamic_update_slice(array, block, (*index, *[0] * jnp.ndim(value)), allow_negative_indices=False)


def hashed(word):
    for shift, multiplier in ((16, 0x7FEB352D), (15, 0x846CA68B)):
        word = (word ^ (word >> shift)) * np.uint32(multiplier)
    return word ^ (word >> 16)


def draws_for(key, step):
    """Whole numbers below HALF. XLA leaves out those that go unused."""
    words = [hashed(key + step.astype("u4") * 4 + place) for place in range(4)]
    return [half.astype("i4") for word in words for half in (word >> 16, word & (HALF - 1))]


def one_of(count, draw):
    return (draw * count) >> 16


def between(low, high, draw):
    return low + draw * ((high - low) / HALF)


def epsilon_greedy(values, epsilon, explore_draw, action_draw):
    """Ties are broken at random."""
    explores = explore_draw < round(epsilon * HALF)
    best = values.max()
    candidates = 0
    candidates_so_far = []
    for value in values:
        candidates += (explores | (value == best)).astype("i4")
        candidates_so_far.append(candidates)
    chosen = one_of(candidates, action_draw)
    return sum((count <= chosen).astype("i4") for count in candidates_so_far[:-1])


class ToyText:
    """Gymnasium's own table of outcomes, which are equally likely. Each is packed into one integer."""

    def __init__(self, name):
        env = gymnasium.make(name)
        self.limit = env.spec.max_episode_steps
        self.shape = int(env.observation_space.n), int(env.action_space.n)
        self.starts = jnp.asarray(np.flatnonzero(env.unwrapped.initial_state_distrib), "i4")
        listed = [env.unwrapped.P[state][action] for state, action in np.ndindex(self.shape)]
        self.branches = max(map(len, listed))
        padded = [outcome for outcomes in listed for outcome in outcomes * (self.branches // len(outcomes))]
        self.outcomes = jnp.array([int(reward) * HALF + 2 * state + ends for _, state, reward, ends in padded], "i4")

    def reset(self, draws):
        return read(self.starts, one_of(len(self.starts), draws[0]))

    def step(self, state, action, draw):
        outcome = read(self.outcomes, (state * self.shape[1] + action) * self.branches + one_of(self.branches, draw))
        return (outcome & (HALF - 1)) >> 1, (outcome >> 16).astype("f4"), (outcome & 1) == 1

    def row(self, state):
        return state


class CartPole:
    limit = 500
    shape = 6 * 12, 2

    def reset(self, draws):
        return jnp.stack([between(-0.05, 0.05, draw) for draw in draws])

    def step(self, state, action, draw):
        _, speed, angle, spin = state
        mass = 1.1
        pole_mass = 0.1
        half_length = 0.5
        sin = jnp.sin(angle)
        cos = jnp.cos(angle)
        push = (20.0 * action - 10 + pole_mass * half_length * spin**2 * sin) / mass
        spin_up = (9.8 * sin - cos * push) / (half_length * (4 / 3 - pole_mass * cos**2 / mass))
        speed_up = push - pole_mass * half_length * spin_up * cos / mass
        state = state + 0.02 * jnp.stack([speed, speed_up, spin, spin_up])
        return state, 1.0, (abs(state[0]) > 2.4) | (abs(state[2]) > math.radians(12))

    def row(self, state):
        def nearest(value, most, count):
            return jnp.clip(value * ((count - 1) / (2 * most)) + count / 2, 0, count - 1).astype("i4")

        return 12 * nearest(state[2], ANGLE, 6) + nearest(state[3], SPIN, 12)


class MountainCar:
    limit = 200
    tilings = 8
    side = 9  # tiles: the eight that cover a range, and one for the tiling's shift
    shape = tilings * side**2, 3

    def reset(self, draws):
        return between(-0.6, -0.4, draws[0]), jnp.float32(0)

    def step(self, state, action, draw):
        position, speed = state
        speed = jnp.clip(speed + (action - 1) * 0.001 - jnp.cos(3 * position) * 0.0025, -0.07, 0.07)
        position = jnp.clip(position + speed, -1.2, 0.6)
        speed = jnp.where(position == -1.2, jnp.maximum(speed, 0), speed)
        return (position, speed), -1.0, position >= 0.5

    def tiles(self, state):
        """Tiling k is shifted by k eighths of a tile in position, and 3k in speed."""
        tiling = np.arange(self.tilings, dtype="i4")
        tile = tiling
        for value, low, high, shift in zip(state, (-1.2, -0.07), (0.6, 0.07), (1, 3), strict=True):
            eighths = jnp.minimum((value - low) * (64 / (high - low)), 63).astype("i4")
            tile = tile * self.side + ((eighths + tiling * shift % 8) >> 3)
        return tile


class Learner(NamedTuple):
    q: Any
    state: Any
    action: Any = 0  # SARSA's next one
    memory: Any = None
    t: Any = 0  # steps into the episode
    episodes: Any = 0


class Agent:
    def __init__(self, task, settings):
        self.task = task
        self.alpha = settings["alpha"]
        self.gamma = settings["gamma"]
        self.epsilon = settings["epsilon"]
        self.lambda_ = settings.get("lambda_")

    def first_memory(self):
        return None

    def moved_on(self, learner, next_state, terminated, draws):
        """The learner in its next state, and whether that starts a new episode."""
        over = terminated | (learner.t + 1 == self.task.limit)
        state = jax.tree.map(lambda new, old: jnp.where(over, new, old), self.task.reset(draws[3:7]), next_state)
        t = jnp.where(over, 0, learner.t + 1)
        return learner._replace(state=state, t=t, episodes=learner.episodes + over), over

    def train(self, seed, steps):
        key = hashed(seed.astype("u4") + 1)
        first_state = self.task.reset(draws_for(key, jnp.int32(steps))[:4])
        learner = Learner(jnp.zeros(self.task.shape), first_state, memory=self.first_memory())
        learner = lax.fori_loop(0, steps, lambda step, learner: self.step(learner, draws_for(key, step)), learner)
        return learner.q, learner.episodes


class QLearning(Agent):
    def step(self, learner, draws):
        row = self.task.row(learner.state)
        values = read(learner.q, row)
        action = epsilon_greedy(values, self.epsilon, *draws[:2])
        next_state, reward, terminated = self.task.step(learner.state, action, draws[2])
        best = jnp.where(terminated, 0, read(learner.q, self.task.row(next_state)).max())
        moved = values + self.alpha * (reward + self.gamma * best - values)
        q = write(learner.q, jnp.where(np.arange(len(values)) == action, moved, values), row)
        return self.moved_on(learner._replace(q=q), next_state, terminated, draws)[0]


class SarsaLambda(Agent):
    """With clearing traces, a state's one trace follows from its last visit. Only the episode's states are listed."""

    def first_memory(self):
        places = jnp.zeros(self.task.shape[0], "i4")  # of each state in the list, if it is there
        last_visits = jnp.zeros((self.task.limit, 3), "i4")  # state, action, t
        return places, last_visits, 0

    def step(self, learner, draws):
        q, state, action, (places, last_visits, listed), t, _ = learner
        next_state, reward, terminated = self.task.step(state, action, draws[2])
        next_values = read(q, next_state)
        next_action = epsilon_greedy(next_values, self.epsilon, *draws[:2])
        error = reward + self.gamma * jnp.where(terminated, 0, read(next_values, next_action)) - read(q, state, action)

        place = read(places, state)
        place = jnp.where((place < listed) & (read(last_visits, place, 0) == state), place, listed)
        places = write(places, place, state)
        last_visits = write(last_visits, jnp.stack([state, action, t]), place)
        listed = jnp.maximum(listed, place + 1)
        by_age = jnp.array([self.alpha * (self.gamma * self.lambda_) ** age for age in range(self.task.limit)])

        def credit(place, q):
            state, action, then = read(last_visits, place)
            return write(q, read(q, state, action) + error * read(by_age, t - then), state, action)

        q = lax.fori_loop(0, listed, credit, q)
        learner, over = self.moved_on(learner, next_state, terminated, draws)
        first_action = epsilon_greedy(read(q, learner.state), self.epsilon, *draws[4:6])
        memory = places, last_visits, jnp.where(over, 0, listed)
        return learner._replace(q=q, action=jnp.where(over, first_action, next_action), memory=memory)


class TiledSarsa(Agent):
    """Each update is written at the start of the next step. Written after the reads, it makes XLA copy the weights.

    An episode's first action is the one chosen at the last one's end, which saves choosing twice in every step.
    """

    def first_memory(self):
        return jnp.zeros(self.task.tilings, "i4"), 0, jnp.float32(0)

    def step(self, learner, draws):
        weights = learner.q
        tiles, action, change = learner.memory
        for tile in tiles:
            weights = write(weights, read(weights, tile, action) + change, tile, action)

        tiles = self.task.tiles(learner.state)
        action = learner.action
        next_state, reward, terminated = self.task.step(learner.state, action, draws[2])
        next_values = sum(read(weights, tile) for tile in self.task.tiles(next_state))
        next_action = epsilon_greedy(next_values, self.epsilon, *draws[:2])
        target = reward + self.gamma * jnp.where(terminated, 0, read(next_values, next_action))
        change = self.alpha / self.task.tilings * (target - sum(read(weights, tile, action) for tile in tiles))
        learner = learner._replace(q=weights, action=next_action, memory=(tiles, action, change))
        return self.moved_on(learner, next_state, terminated, draws)[0]


def agent_for(settings):
    env = settings["env"]
    if env == "MountainCar-v0":
        return TiledSarsa(MountainCar(), settings)
    task = CartPole() if env == "CartPole-v1" else ToyText(env)
    return SarsaLambda(task, settings) if "lambda_" in settings else QLearning(task, settings)


def main(name):
    settings, steps, seeds = WORKLOADS[name]
    if hasattr(os, "sched_setaffinity"):  # XLA is quickest when it has no other core to hand work to
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ.setdefault("XLA_FLAGS", " ".join([*XLA_FLAGS, *([FEWER_COPIES] if name == "frozenlake" else [])]))
    agent = agent_for(settings)

    def train(seed):
        return agent.train(seed, steps)

    @jax.jit
    def train_all(seeds):
        if len(seeds) > 1 and isinstance(agent, QLearning):
            return jax.vmap(train)(seeds)
        return lax.map(train, seeds)  # with tiles, one seed after another is quicker

    compiled = train_all.lower(np.arange(seeds)).compile()
    times = []
    episodes = []
    for repeat in range(3):
        began = time.process_time()
        _, counts = jax.block_until_ready(compiled(np.arange(seeds) + repeat * seeds))
        times.append(time.process_time() - began)
        episodes.append(int(counts.sum()))
    print(f"episodes of {steps * seeds / statistics.mean(episodes):.1f} steps")
    print(round(steps * seeds / statistics.median(times)))


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in WORKLOADS:
        sys.exit(f"{__doc__}\nThe workloads are {', '.join(WORKLOADS)}.")
    main(sys.argv[1])
