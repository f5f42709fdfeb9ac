"""Plain data in, a validated model or an `InputError` out."""

from collections.abc import Mapping
from functools import cache
from os import PathLike, fspath
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tdgui.errors import InputError, bad_setting, suggest

Model = TypeVar("Model", bound=BaseModel)
PLAINER = {"Input should": "it should", "a valid integer": "a whole number", "a valid": "a"}
SIMPLE = {bool, int, float, str, type(None)}


class Strict(BaseModel):
    """A model that cannot be changed, and refuses unknown keys and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


@cache
def keys_of(model: type[BaseModel]) -> tuple[str, ...]:
    return tuple(field.alias or name for name, field in model.model_fields.items())


def key_for(written: str) -> str:
    """`lambda_`, `Max-Steps` and `max steps` all name a setting."""
    return str(written).strip().lower().replace("-", "_").replace(" ", "_").rstrip("_")


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, tuples, paths and models as TOML would hold them."""
    if type(value) in SIMPLE:  # most are, and the tests below are slow
        return value
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True, exclude_none=True)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, PathLike):
        return fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def validate(model: type[Model], values: Mapping[str, Any], prefix: str = "") -> Model:
    known = keys_of(model)
    for key, value in values.items():
        if key not in known:
            raise bad_setting(f"{prefix}{key}", value, f"there is no such setting. {suggest(key, known)}")
    try:
        return model.model_validate(values)
    except ValidationError as errors:
        error = errors.errors()[0]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        raise cause
    key = str(error["loc"][0])
    if error["type"] == "missing" and len(error["loc"]) == 1:
        raise InputError(f"{prefix}{key} is missing. Give it a value.", f"{prefix}{key}".split(".")[0])
    raise bad_setting(f"{prefix}{key}", values.get(key), _in_plain_words(error["msg"]))


def _in_plain_words(message: str) -> str:
    """One of pydantic's messages, as the end of one of ours."""
    reason = message.removeprefix("Value error, ").partition(", unable to parse")[0]
    for theirs, ours in PLAINER.items():
        reason = reason.replace(theirs, ours)
    ending = "" if reason.endswith((".", "?")) else "."
    return reason[0].lower() + reason[1:] + ending
