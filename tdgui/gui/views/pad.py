"""Drive's buttons: one for each action and then, if the user wants to choose it, one for each outcome."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QWidget

from tdgui.charts.graph.of_world import has_graph
from tdgui.charts.graph.outline import chance_text, reward_text, shortened
from tdgui.gui.controls.fields import Entry, Tick
from tdgui.gui.training.session import Session
from tdgui.gui.views.canvas import KEYS
from tdgui.gui.widgets import Choice, button, column, discard, framed, label, row
from tdgui.workspace.frame import Frame, Offer
from tdgui.worlds.outcomes import PossibleOutcome, WantedOutcome, action_name, state_name
from tdgui.worlds.world import World

ACTION_FIRST = "Choose an action, and then where it leads."
KEYED_ACTIONS = 10
KEYED_OUTCOMES = 9
BUTTON_LETTERS = 84  # buttons whose texts take more than this in all become a list
LISTED_OUTCOMES = 2000  # the likeliest


class Options(QFrame):
    """A row of buttons, or a list where they would not fit."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name
        self.buttons: list[QPushButton] = []
        self.list: Choice | None = None
        self._page: QWidget | None = None
        self._box = row()
        self.setLayout(self._box)

    def offer(self, texts: list[str], keys: list[list[QKeySequence]], choose: Callable[[int], None]) -> None:
        """`keys` has the shortcuts of each of the first few options."""
        if self._page:
            discard(self._page)
        self.buttons = []
        self.list = None
        if len(texts) > len(keys) or sum(len(text) + 3 for text in texts) > BUTTON_LETTERS:
            self.list = Choice(self.name, f"Choose the {self.name.lower()}.", dict(enumerate(texts)), letters=18)
            self.list.setPlaceholderText(f"{self.name}…")
            self.list.setCurrentIndex(-1)
            self.list.chosen.connect(choose)
            self._page = framed(row(self.list))
        else:
            for place, (text, own_keys) in enumerate(zip(texts, keys, strict=False)):
                tip = f"Choose this {self.name.lower()} ({' or '.join(key.toString() for key in own_keys)})."
                self.buttons.append(button(text, tip, partial(choose, place)))
            self._page = framed(row(*self.buttons))
        for place, own_keys in enumerate(keys[: len(texts)]):
            for key in own_keys:
                QShortcut(key, self._page, partial(choose, place))
        self._box.addWidget(self._page)
        self._page.show()

    def allow(self, allowed: list[bool]) -> None:
        for part, is_allowed in zip(self.buttons, allowed, strict=False):
            part.setEnabled(is_allowed)
        if self.list:
            self.list.enable(allowed)


class Pad(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.action_options = Options("Action")
        self.outcome_options = Options("Outcome")
        self.asks = Tick("Choose the outcome", "After each action, say where it leads.", "Choose the outcome")
        self.question = label()
        self.reward = Entry(
            "Reward", "This reward is noisy. Type the one that it gives, or leave it to chance.", "reward"
        )
        self.reward.setMaximumWidth(80)
        self.asking = framed(row(self.question, self.outcome_options, self.reward, None))
        self.setLayout(
            column(row(label("DRIVE", "heading"), self.action_options, None, self.asks), self.asking, spacing=4)
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)  # long names must not widen the window
        self._task: object = None
        self._offer: Offer | None = None
        self.asks.chosen.connect(session.changed)

    def put(self, frame: Frame) -> None:
        world = frame.world
        task = world.name, world.action_names
        if task != self._task:
            self._task = task
            self._offer_actions(world)
            self.asks.setChecked(has_graph(world))
        model = world.model
        has_chance = model is not None and (len(model.chance) > world.shape[0] * world.shape[1] or model.noise.any())
        self.asks.setVisible(bool(has_chance))
        ended = frame.scene.step and (frame.scene.step.terminated or frame.scene.step.truncated)
        if world.allowed is None or ended:
            self.action_options.allow([True] * world.shape[1])
        else:
            self.action_options.allow(world.allowed[frame.scene.state].tolist())

        offer = frame.offer if self.asks.isChecked() else None
        if offer and offer is not self._offer:
            self._offer_outcomes(world, offer)
        self._offer = offer
        self.asking.setVisible(bool(has_chance) and self.asks.isChecked())  # it keeps its room, so that nothing jumps
        self.asking.setMinimumHeight(self.action_options.sizeHint().height())
        self.outcome_options.setVisible(offer is not None)
        self.reward.setVisible(offer is not None and any(each.noise for each in offer.outcomes))
        self.question.setText(f"{shortened(world.action_names[offer.action])} leads to" if offer else ACTION_FIRST)
        self.question.setEnabled(offer is not None)

    def _offer_actions(self, world: World) -> None:
        """Each action is on a number key and, where it has a direction, an arrow key."""
        moves = dict(enumerate(world.board.moves if world.board else world.task.arrows))
        keys = []
        for action in range(KEYED_ACTIONS):
            digit = QKeySequence(str((action + 1) % 10))  # the tenth is on 0
            arrows = [QKeySequence(key) for key, move in KEYS.items() if move == moves.get(action)]
            keys.append([digit, *arrows])
        texts = [shortened(action_name(world, action)) for action in range(world.shape[1])]
        self.action_options.offer(texts, keys, self._act)

    def _act(self, action: int) -> None:
        asks = self.asks.isVisibleTo(self) and self.asks.isChecked()
        self.session.do(lambda workspace: workspace.drive(action, asks))

    def _offer_outcomes(self, world: World, offer: Offer) -> None:
        outcomes = offer.outcomes
        if len(outcomes) > LISTED_OUTCOMES:
            outcomes = sorted(outcomes, key=lambda each: -each.chance)[:LISTED_OUTCOMES]
        texts = [_outcome_text(world, each) for each in outcomes]
        keys = [[QKeySequence(f"Alt+{place + 1}")] for place in range(KEYED_OUTCOMES)]
        self.outcome_options.offer(texts, keys, lambda place: self._conclude(offer, outcomes[place]))
        self.reward.clear()

    def _conclude(self, offer: Offer, outcome: PossibleOutcome) -> None:
        reward = self.reward.value() if outcome.noise else outcome.reward
        wanted = WantedOutcome(outcome.next_state, reward, outcome.terminated)
        self.session.do(lambda workspace: workspace.choose_outcome(offer, wanted))


def _outcome_text(world: World, outcome: PossibleOutcome) -> str:
    name = shortened(state_name(world, outcome.next_state))
    ending = ", ends" * outcome.terminated
    return f"{name}: p {chance_text(outcome.chance)}, r {reward_text(outcome.reward, outcome.noise)}{ending}"
