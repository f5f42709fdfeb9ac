"""The base of a known task's options. They are checked here because Gymnasium accepts many that make no sense."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from tdgui.settings.validation import Strict, plain, validate
from tdgui.worlds.model import LARGEST_REWARD

Reward = Annotated[float, Field(gt=-LARGEST_REWARD, lt=LARGEST_REWARD)]


class Options(Strict):
    hidden: ClassVar[tuple[str, ...]] = ()  # the options that no form offers
    needs: ClassVar[dict[str, str]] = {}  # an option, and the one without which it means nothing
    replaces: ClassVar[dict[str, str]] = {}  # an option, and the one whose place it takes

    @classmethod
    def check(cls, **given: Any) -> None:
        """Refuses bad values. Our environments call this, since `gymnasium.make` can make them without a run."""
        validate(cls, plain(given), "env_options.")

    @classmethod
    def ignored(cls, given: dict[str, Any]) -> dict[str, str]:
        """The options with which the task would differ each time that it is made, each with what to do instead."""
        return {}

    @classmethod
    def in_course_pickle(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The keys under which the Hugging Face course's pickle holds these options."""
        return {}
