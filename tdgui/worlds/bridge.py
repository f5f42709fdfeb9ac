"""Any Gymnasium environment, reached from the compiled loop through a callback and a mailbox."""

import ctypes
import math
import pickle
import struct
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, NoReturn
from weakref import WeakValueDictionary

import numpy as np

from tdgui.compiled.intrinsics import call_python
from tdgui.compiled.jit import Array, Record, inline
from tdgui.compiled.random import GOLDEN, mix
from tdgui.errors import EnvError, InputError
from tdgui.worlds.buckets import first_unusable, row_of
from tdgui.worlds.copying import Frozen, packed
from tdgui.worlds.world import Dynamics, World

# A letter in the mailbox: what was asked (an action, or −1 − seed for a reset), then the answer.
ASKED, REWARD, TERMINATED, TRUNCATED, OBSERVATION = range(5)
FAILED = -1  # as a state
CALLBACK = ctypes.CFUNCTYPE(None, ctypes.c_int64)
_last_driver: "WeakValueDictionary[int, Bridge]" = WeakValueDictionary()  # runs may share an environment object


@inline
def ask(data: Any, question: int) -> int:
    axes, address, mail, offer, allowed = data
    mail[REWARD] = math.nan  # stays so if Python raises
    call_python(address, question)
    observation = mail[OBSERVATION:]
    if not math.isfinite(mail[REWARD]) or first_unusable(axes, observation) >= 0:
        return FAILED
    state = row_of(axes, observation)
    for action in range(len(offer)):
        allowed[state, action] = offer[action]
    return state


@inline
def reset(data: Any, now: Record) -> int:
    seed = mix(now.key + GOLDEN * np.uint64(now.episodes)) >> np.uint64(33)
    return ask(data, -1 - int(np.int64(seed)))


@inline
def step(data: Any, now: Record, state: int, action: int) -> tuple[int, float, bool, bool]:
    after, mail = ask(data, action), data[2]
    return after, mail[REWARD], mail[TERMINATED] != 0, mail[TRUNCATED] != 0


def env_error(error: Exception) -> EnvError:
    place = traceback.extract_tb(error.__traceback__)[-1]
    if Path(place.filename).parent == Path(__file__).parent:  # it was our reading of the answer that failed
        return EnvError(
            f"The environment's answer could not be read ({error}). reset(seed=...) must return (observation, info), "
            "and step must return (observation, reward, terminated, truncated, info) with one number as the reward."
        )
    said = f": {error}" if str(error) else ""
    return EnvError(
        f"The environment raised {type(error).__name__} at {Path(place.filename).name}, line {place.lineno}{said}"
    )


@dataclass(eq=False, kw_only=True)
class Bridge(World):
    """Keeps the episode's letters on a tape, because replaying them is the only way to restore its state."""

    env: Any
    make_twin: Callable[[], Any]
    dynamics: Dynamics = field(init=False)
    in_python: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.mail = np.zeros(OBSERVATION + len(self.buckets.dimensions))
        self.offer = np.ones(0 if self.allowed is None else len(self.action_names), bool)
        self.tape: list[bytes] = []
        self.again: list[bytes] = []  # an answer to give once more, without asking the environment
        self.raised: list[BaseException] = []
        self.in_step = True  # whether the environment stands at the end of the tape
        self._twin: Bridge | None = None
        self._answer = self._answerer()
        self._callback = CALLBACK(self._answer)
        address = ctypes.cast(self._callback, ctypes.c_void_p).value
        allowed = np.ones((0, 0), bool) if self.allowed is None else self.allowed
        self.dynamics = Dynamics(reset, step, (self.buckets.axes, address, self.mail, self.offer, allowed))

    def __reduce__(self) -> tuple[Any, ...]:
        env = self.make_twin()
        parts = {f.name: getattr(self, f.name) for f in fields(self) if f.init} | {"env": env, "make_twin": None}
        return _unpacked, (packed(parts, env),)

    def _answerer(self) -> Callable[[int], None]:
        """The callback. It runs on every step, so all that it needs is a local name."""
        env_reset, env_step, actions, flatten = (self.env.reset, self.env.step, self.env_actions, self.buckets.flatten)
        tape, raised, offer, masked = self.tape, self.raised, self.offer, len(self.offer) > 0
        again = self.again
        pack, mail = struct.Struct(f"{len(self.mail)}d").pack, self.mail.data.cast("B")

        def answer(asked: int) -> None:
            try:
                if again:
                    mail[:] = letter = again.pop()
                    return tape.append(letter)
                if asked < 0:
                    observation, info = env_reset(seed=-1 - asked)
                    letter = pack(asked, 0, 0, 0, *flatten(observation))
                    tape.clear()
                else:
                    observation, reward, terminated, truncated, info = env_step(actions[asked])
                    letter = pack(asked, reward, terminated, truncated, *flatten(observation))
                if masked:
                    offer[:] = info["action_mask"]
                    if not offer.any():  # as at some tasks' ends
                        offer[:] = True
                tape.append(letter)
                mail[:] = letter
            except BaseException as error:  # Ctrl-C too: the loop must leave a whole state
                raised.append(error)

        return answer

    def stands_ready(self, mid_episode: bool) -> bool:
        """Brings the environment to the end of the tape, if anything else has moved it."""
        driver, _last_driver[id(self.env.unwrapped)] = _last_driver.get(id(self.env.unwrapped)), self
        self.in_step = (self.in_step and driver is self) or not mid_episode or self.replay(self.tape[:])
        return self.in_step

    @contextmanager
    def stepping(self, mid_episode: bool) -> Iterator[bool]:
        ready = self.stands_ready(mid_episode)
        self.in_step = True  # if it was not ready, another episode begins
        yield ready

    def restart(self) -> None:
        if self.allowed is not None:
            self.allowed[:] = True

    def snapshot(self) -> dict[str, Array]:
        tape = np.frombuffer(b"".join(self.tape)).reshape(-1, len(self.mail))
        return {"tape": tape} if self.allowed is None else {"tape": tape, "allowed": self.allowed.copy()}

    def restore(self, arrays: dict[str, Array]) -> None:
        self.tape[:] = [letter.tobytes() for letter in arrays["tape"]]
        self.in_step = False
        if self.allowed is not None:
            self.allowed[:] = arrays["allowed"]

    def repeats_itself(self) -> bool:
        try:
            twin = self.twin()
        except InputError:  # it cannot be copied
            return True
        return twin.replay(self.tape[:])

    def resume(self) -> bool:
        return self.replay(self.tape[:])

    def last_answer(self) -> bytes | None:
        return self.tape[-1] if self.tape and not self.again and self.stands_ready(True) else None

    def answer_again(self, answer: bytes) -> None:
        self.in_step = True
        self.again[:] = [answer]

    def fail(self, answers: int) -> NoReturn:
        self.in_step = False
        last = self.tape[answers:]
        del self.tape[answers:]
        if self.raised:
            error = self.raised.pop()
            if not isinstance(error, Exception):
                raise error
            if isinstance(error, KeyError) and error.args == ("action_mask",):
                raise InputError('action_mask = True: this task gives no info["action_mask"].', "action_mask")
            raise env_error(error) from error
        self.buckets.check(self.mail[OBSERVATION:])
        if last and not math.isfinite(reward := np.frombuffer(last[-1])[REWARD]):
            raise InputError(f"The environment gave a reward of {reward}. Rewards must be finite.")
        raise KeyboardInterrupt  # it came between the callback's lines

    def replay(self, tape: list[bytes]) -> bool:
        """Asks a tape's questions again. Returns whether the answers were the same."""
        self.tape.clear()
        _last_driver[id(self.env.unwrapped)] = self
        for letter in tape:
            self._answer(int(np.frombuffer(letter)[ASKED]))
            if self.raised or self.tape[-1] != letter:
                break
        self.in_step = self.tape == tape
        self.tape[:] = tape
        self.raised.clear()
        return self.in_step

    def observation(self) -> Array:
        return np.frombuffer(self.tape[-1])[OBSERVATION:] if self.tape else self.mail[OBSERVATION:].copy()

    def twin(self) -> "Bridge":
        if self._twin is None:
            self._twin = self.fresh()
        return self._twin

    def touched(self, moved: bool = False) -> None:
        self._twin, self.in_step = None, self.in_step and not moved

    def fresh(self) -> "Bridge":
        allowed = None if self.allowed is None else self.allowed.copy()
        return replace(self, env=self.make_twin(), allowed=allowed)


def _unpacked(data: bytes) -> Bridge:
    parts = pickle.loads(data)
    return Bridge(**parts | {"make_twin": Frozen(parts["env"]).thaw})
