"""Any Python environment, reached from the compiled loop through a callback."""

import ctypes
import math
import pickle
import secrets
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, ClassVar, NoReturn

import numpy as np

from tdgui.compiled.intrinsics import CALLBACK
from tdgui.compiled.jit import Array, Record
from tdgui.errors import InputError
from tdgui.worlds.buckets import row_of
from tdgui.worlds.model import Model
from tdgui.worlds.python_envs import callback
from tdgui.worlds.python_envs.adapter import Adapter, env_error, five_values
from tdgui.worlds.python_envs.answers import ASKED, OBSERVATION, REWARD, TERMINATED, AnswerPacker, mask_in
from tdgui.worlds.python_envs.copying import CannotCopy, Frozen, packed
from tdgui.worlds.python_envs.generators import Generators
from tdgui.worlds.python_envs.objects import close, innermost
from tdgui.worlds.python_envs.origin import Origin
from tdgui.worlds.python_envs.trust import Trust
from tdgui.worlds.world import ChosenOutcome, Dynamics, World

# By an environment's id, the world that last stepped it. Several runs may share one object.
_last_stepper: "weakref.WeakValueDictionary[int, Bridge]" = weakref.WeakValueDictionary()
_sent: "weakref.WeakValueDictionary[str, Bridge]" = weakref.WeakValueDictionary()  # the worlds that were pickled here


@dataclass(eq=False, kw_only=True)
class Bridge(World):
    """The world of a Python environment.

    An environment's state cannot be saved. So this records the current episode, and restores the state by playing the
    same seed and actions again.
    """

    env: Any
    origin: Origin
    trust: Trust  # shared with its twins
    dynamics: Dynamics = field(init=False)
    is_all_in_cursor: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self.adapter = Adapter(self.env, self.limit)
        self.answer = np.zeros(OBSERVATION + len(self.buckets.dimensions))  # the latest, for the loop to read
        self.mask = np.ones(0 if self.allowed is None else len(self.action_names), bool)  # the latest action mask
        self.episode: list[bytes] = []  # the answers of the episode under way
        self.repeated_answer: list[bytes] = []  # at most one, to give without asking the environment
        self.reseeds: dict[int, int] = {}  # the seeds of outcomes chosen by hand, by their place in `episode`
        self.raised: list[BaseException] = []  # caught in the callback, to be raised once the loop has left
        self.in_sync = True  # whether the environment stands at the end of `episode`
        self._twin: Bridge | None = None
        self._ask = self._make_ask()
        self._callback = CALLBACK(self._ask)
        address = ctypes.cast(self._callback, ctypes.c_void_p).value
        allowed = np.ones((0, 0), bool) if self.allowed is None else self.allowed
        data = self.buckets.axes, address, self.answer, self.mask, allowed
        self.dynamics = Dynamics(callback.reset, callback.step, data, callback.observe, can_fail=True)
        if self.env is not self.origin.users_object:
            weakref.finalize(self, close, self.env)

    @property
    def model(self) -> Model | None:
        return self.trust.model

    @property
    def in_python(self) -> bool:
        return True

    @property
    def why_unrepeatable(self) -> str:
        return (
            "This environment does not repeat itself when it is reset with the same seed and given the same "
            "actions, or it has changed since. Draw all of its randomness from self.np_random."
        )

    def _make_ask(self) -> Callable[[int], None]:
        """The callback. It runs on every step, so all that it needs is a local name."""
        env_reset = self.adapter.reset
        env_step = self.adapter.step
        actions = self.env_actions
        packer = AnswerPacker(self.space)
        pack = packer.pack
        flatten = packer.flatten
        trust = self.trust
        episode = self.episode
        repeated_answer = self.repeated_answer
        reseeds = self.reseeds
        raised = self.raised
        mask = self.mask
        masked = len(mask) > 0
        latest = self.answer.data.cast("B")

        def ask(asked: int) -> None:
            try:
                if repeated_answer:
                    row = repeated_answer.pop()
                    episode.append(row)
                    latest[:] = row
                    return
                if asked < 0:  # a reset, with the seed −1 − asked
                    observation, info = env_reset(-1 - asked)
                    reward = 0.0
                    terminated = False
                    truncated = False
                else:
                    answer = env_step(actions[asked])
                    if type(answer) is not tuple or len(answer) != 5:
                        answer = five_values(answer)
                    observation, reward, terminated, truncated, info = answer
                try:
                    row = pack(asked, reward, terminated, truncated, *flatten(observation))
                except Exception:
                    row = packer.row(asked, observation, reward, terminated, truncated)
                if masked:
                    mask[:] = mask_in(info, asked, len(mask), terminated or truncated)
                if asked < 0:
                    if trust.holds and not reseeds:
                        trust.add_episode(episode)
                    reseeds.clear()
                    episode.clear()
                episode.append(row)
                latest[:] = row
            except BaseException as error:  # Ctrl-C too, so that the loop can stop in a consistent state
                raised.append(error)

        return ask

    @contextmanager
    def stepping(self, mid_episode: bool) -> Iterator[bool]:
        ready = self._synchronise(mid_episode)
        self.in_sync = True  # if it was not ready, another episode begins
        self._twin = None  # the environment may change as it is played
        with self.adapter.in_use():
            if not self.repeated_answer:
                self._reseed_if_due()
            yield ready
        self.trust.follow_episode([] if self.reseeds else self.episode)  # chosen outcomes say nothing about P

    def _reseed_if_due(self) -> None:
        seed = self.reseeds.get(len(self.episode))
        if seed is not None:
            self.adapter.reseed(seed)

    def _synchronise(self, mid_episode: bool) -> bool:
        """Replays the episode so far, if anything else has moved the environment. Returns whether it is in sync."""
        undisturbed = self.in_sync and _last_stepper.get(id(innermost(self.env))) is self
        _last_stepper[id(innermost(self.env))] = self
        self.in_sync = undisturbed or not mid_episode or self._replay(self.episode[:], self.reseeds)
        return self.in_sync

    def _replay(self, episode: list[bytes], reseeds: dict[int, int]) -> bool:
        """Plays an episode's seed and actions again. Returns whether the answers were the same."""
        reseeds = dict(reseeds)
        self.episode.clear()
        _last_stepper[id(innermost(self.env))] = self
        with self.adapter.in_use():
            for place, row in enumerate(episode):
                if place in reseeds:
                    self.adapter.reseed(reseeds[place])
                self._ask(int(np.frombuffer(row)[ASKED]))
                if self.raised or self.episode[-1] != row:
                    break
        self.in_sync = self.episode == episode
        self.episode[:] = episode
        self._set_reseeds(reseeds)
        self.raised.clear()
        return self.in_sync

    def _set_reseeds(self, reseeds: dict[int, int]) -> None:
        self.reseeds.clear()  # the callback holds this very dict
        self.reseeds.update(reseeds)

    def fail(self, now: Record, seed: int) -> NoReturn:
        self._fail_after(0 if now.over else int(now.t) + 1)

    def _fail_after(self, answers: int) -> NoReturn:
        """Raises what went wrong after so many good answers in this episode."""
        self.in_sync = False
        unusable = self.episode[answers:]
        del self.episode[answers:]
        if self.raised:
            error = self.raised.pop()
            is_about_a_setting = isinstance(error, InputError) and error.setting == "action_mask"
            if is_about_a_setting or not isinstance(error, Exception):
                raise error
            explained = env_error(error)
            raise explained from (None if explained is error else error)
        self.buckets.check(self.answer[OBSERVATION:])
        reward = np.frombuffer(unusable[-1])[REWARD] if unusable else 0.0
        if not math.isfinite(reward):
            raise InputError(f"The environment gave a reward of {reward}. Rewards must be finite.")
        raise KeyboardInterrupt  # the only cause left is a Ctrl-C outside the callback's `try`

    def restart(self) -> None:
        if self.allowed is not None:
            self.allowed[:] = True

    def snapshot(self) -> dict[str, Array]:
        answers = np.frombuffer(b"".join(self.episode)).reshape(-1, len(self.answer))
        arrays = {"tape": answers}  # run files store these keys
        if self.reseeds:
            arrays["reseeds"] = np.array(list(self.reseeds.items()))
        return arrays if self.allowed is None else arrays | {"allowed": self.allowed.copy()}

    def restore(self, arrays: dict[str, Array]) -> None:
        self.episode[:] = [row.tobytes() for row in arrays["tape"]]
        self._set_reseeds({int(place): int(seed) % 2**31 for place, seed in arrays.get("reseeds", ())})
        self.in_sync = False
        if self.allowed is not None:
            self.allowed[:] = arrays["allowed"]

    def repeats_itself(self) -> bool:
        try:
            twin = self.twin()
        except CannotCopy:
            return True
        return twin._replay(self.episode[:], self.reseeds)

    def resume(self) -> bool:
        return self._replay(self.episode[:], self.reseeds)

    def last_answer(self) -> bytes | None:
        if not self.episode or self.repeated_answer:
            return None
        return self.episode[-1] if self._synchronise(mid_episode=True) else None

    def answer_again(self, answer: bytes) -> None:
        self.in_sync = True
        self.repeated_answer[:] = [answer]

    def can_follow(self, now: Record, action: int, outcome: ChosenOutcome) -> bool:
        twin = self.twin()
        if not twin._replay(self.episode[:], self.reseeds):
            raise InputError("This environment does not repeat itself, so its outcomes cannot be chosen.", "next_state")
        twin.reseed(outcome.seed)
        with twin.stepping(mid_episode=True):
            twin._ask(action)
        if twin.raised:
            twin._fail_after(len(self.episode))
        answer = np.frombuffer(twin.episode[-1])
        arrived = row_of(self.buckets.axes, answer[OBSERVATION:]) == outcome.next_state
        return bool(arrived and bool(answer[TERMINATED]) == outcome.terminated)

    def reseed(self, seed: int) -> None:
        self.reseeds[len(self.episode)] = seed

    def observation(self, now: Record) -> Array:
        return np.frombuffer(self.episode[-1])[OBSERVATION:] if self.episode else self.answer[OBSERVATION:].copy()

    def photograph(self) -> Array | None:
        env = self.env
        try:
            old_style = "rgb_array" in getattr(env, "metadata", {}).get("render.modes", ())
            if not old_style and getattr(env, "render_mode", None) != "rgb_array":
                return None
            with Generators().borrowed():  # a picture's draws are neither the run's nor the caller's
                frame = np.array(env.render(mode="rgb_array") if old_style else env.render(), np.uint8)
        except Exception:  # one that cannot render still trains
            return None
        return frame if frame.ndim == 3 and frame.shape[2] == 3 and frame.size else None

    def origin_if_made_from(self, made_from: Any) -> Origin | None:
        own = self.origin.made_from
        if own is None or own.spec is not made_from.spec:
            return None
        return self.origin if (own.name, own.options) == (made_from.name, made_from.options) else None

    def touched(self, moved: bool = False) -> None:
        self._twin = None
        self.in_sync = self.in_sync and not moved
        if self.env is self.origin.users_object:
            self.trust.may_have_changed(self.env)

    def twin(self) -> "Bridge":
        if self._twin is None:
            self._twin = self._with_env(Frozen(self.env, self.origin.make).thaw())
        return self._twin

    def fresh(self) -> "Bridge":
        return self._with_env(self.origin.frozen().thaw())

    def _with_env(self, env: Any) -> "Bridge":
        return replace(self, env=env, allowed=None if self.allowed is None else self.allowed.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        token = secrets.token_hex()
        _sent[token] = self
        left_out = ("env", "origin", "trust", "dynamics")
        parts = {each.name: getattr(self, each.name) for each in fields(self) if each.name not in left_out}
        return _unpickled, (token, self.origin.frozen().packed(), packed(parts), self.model)


def _unpickled(token: str, env_data: bytes, parts_data: bytes, model: Model | None) -> Bridge:
    if sender := _sent.get(token):
        return sender.fresh()  # unpickling the user's classes where they live would replace their methods
    env = pickle.loads(env_data)
    parts = pickle.loads(parts_data)
    origin = Origin(env, partial(pickle.loads, env_data))
    return Bridge(env=env, origin=origin, trust=Trust(model, parts["limit"]), **parts)
