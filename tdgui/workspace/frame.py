"""What the worker tells the window. All of it is a copy, or never changes."""

from dataclasses import dataclass, field
from pathlib import Path

from tdgui.compiled.jit import Array
from tdgui.exact.evaluation import Evaluation
from tdgui.exact.truth import Solution
from tdgui.features.features import Features
from tdgui.learning.algorithm import Algorithm
from tdgui.learning.explaining.expecting import Expected
from tdgui.learning.explaining.step import Step
from tdgui.learning.loop.rewards import RewardCurve
from tdgui.quiz.marking import Marking
from tdgui.quiz.question import Question
from tdgui.run.record import Sample
from tdgui.settings import Settings
from tdgui.worlds.outcomes import PossibleOutcome
from tdgui.worlds.world import World


@dataclass(frozen=True)
class Scene:
    """Where an agent is."""

    state: int
    pose: Array
    observation: Array | None
    photo: Array | None  # of a Python environment
    step: Step | None  # the one that led here
    caption: str
    short_caption: str  # without the return


@dataclass(frozen=True)
class Offer:
    """An action that was chosen by hand, and waits for its outcome to be chosen too."""

    action: int
    outcomes: list[PossibleOutcome]
    steps: int  # the run's count of steps when the offer was made
    revision: int  # and its timeline's count of edits


@dataclass(frozen=True)
class QuizTurn:
    """In the quiz: the last step as a question, and what became of it."""

    question: Question
    is_open: bool = True
    typed: tuple[str, str] = ("", "")  # the target and the new value
    marking: Marking | None = None


@dataclass(frozen=True)
class Frame:
    """One run, now."""

    number: int
    name: str
    task_title: str  # or the name of the task's file
    settings: Settings
    horizon: int  # the episodes of a linear schedule that does not state them: the first budget
    world: World
    algorithm: Algorithm
    steps: int
    episodes: int
    recorded_episodes: int
    recorded_steps: int
    finished: bool
    alpha: float | None  # None where it goes by visits, and the last step did not use it
    exploration: float | None  # ε, the temperature or c, likewise
    table: Array  # values by the task's rows
    features: Features | None
    weights: Array  # without features, the same as `table`
    visits: Array
    own_tables: dict[str, Array]  # the algorithm's, each with the rows of `weights`
    own_numbers: dict[str, float]
    traces: Array  # state, action and value of each that is large enough to show; empty with features
    step: Step | None
    expected: Expected | None  # the expected update that goes with it
    policy: Array | None  # the fixed policy whose values the run predicts
    scene: Scene
    tests: dict[int, Evaluation]
    errors: dict[int, float]
    weighted_errors: dict[int, float]
    samples: dict[int, Sample]
    rewards: RewardCurve  # of the whole record
    truth: Solution | None
    unsolved: str  # why the truth, or the error against it, is missing
    truth_changed: bool  # since the start, by a change of the map or of ε
    diagnoses: list[str]
    of_lesson: bool = False
    offer: Offer | None = None
    turn: QuizTurn | None = None  # while it is open, the tables are those from before the step, and `step` is None

    @property
    def task(self) -> tuple[object, ...]:
        """A key that is equal for runs whose returns can be compared. A grid stays one task while it is edited."""
        world = self.world
        variant = world.shape if world.board and world.board.grid else self.settings.env_options
        return world.name, variant, self.settings.policy


@dataclass(frozen=True)
class WorkspaceState:
    """One message from the worker to the window."""

    frames: list[Frame]  # of the runs that changed
    numbers: list[int]  # every run
    on_stage: list[int]  # the runs on stage
    current: int
    activity: str  # "", "playing", "seeking" or "watching"
    steps_per_second: float
    files: dict[Path, str] = field(default_factory=dict)  # each watched file, with its last text that could be used
    speed: float = 0.0  # the steps a second that were asked for
