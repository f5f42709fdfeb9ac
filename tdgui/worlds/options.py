"""The base of a known task's options. They are checked here because Gymnasium accepts many that make no sense."""

from typing import Annotated, Any, ClassVar

from pydantic import Field

from tdgui.settings.schedules import Strict
from tdgui.settings.validation import plain, validate

Reward = Annotated[float, Field(gt=-1e15, lt=1e15)]


class Options(Strict):
    hidden: ClassVar[tuple[str, ...]] = ()  # the options that no form offers
    needs: ClassVar[dict[str, str]] = {}  # an option, and the one without which it means nothing
    replaces: ClassVar[dict[str, str]] = {}  # an option, and the one whose place it takes

    @classmethod
    def check(cls, **given: Any) -> None:
        """For an environment of ours, which `gymnasium.make` can be asked for too."""
        validate(cls, plain(given), "env_options.")

    @classmethod
    def ignored(cls, given: dict[str, Any]) -> dict[str, str]:
        """The options with which the task would differ each time that it is made, each with what to do instead."""
        return {}

    @classmethod
    def in_course_pickle(cls, options: dict[str, Any]) -> dict[str, Any]:
        """The keys under which the Hugging Face course's pickle holds these options."""
        return {}
