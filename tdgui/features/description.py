"""Features as plain data, from which another program can compute them. `docs/features.md` lists the keys."""

from typing import Any

from gymnasium.spaces import Box

from tdgui.features import encoding
from tdgui.features.features import Features

BASES = {encoding.FOURIER: "fourier", encoding.POLYNOMIAL: "polynomial"}


def described(features: Features) -> dict[str, Any]:
    about = {"name": features.name, "count": features.count, "digest": features.digest}
    if features.listed:
        return {"kind": "listed"} | about | {"active": _active(features)}
    assert features.encoding
    method, axes, terms = features.encoding
    kind = int(method[0]["kind"])
    if features.function:
        return {"kind": "function"} | about | _function(features, "indices" if kind == encoding.INDICES else "values")
    about |= {name: axes[name].tolist() for name in ("scale", "offset", "top")}
    if kind == encoding.TILES:
        strides = [int(axes["tiles"][i + 1 :].prod()) for i in range(len(axes))]
        return {"kind": "tiles"} | about | {"stride": strides, "shifts": terms.T.tolist()}
    return {"kind": BASES[kind]} | about | {"c": terms.T.astype(int).tolist()}


def _active(features: Features) -> list[list[tuple[int, float]]]:
    assert features.listed
    states = zip(*(part.tolist() for part in features.listed), strict=True)
    return [list(zip(indices[:count], values[:count], strict=True)) for count, indices, values in states]


def _function(features: Features, returns: str) -> dict[str, Any]:
    function = features.function
    assert function
    return {
        "function": function.entry,
        "returns": returns,
        "dtype": features.space.dtype.name if isinstance(features.space, Box) else None,
        "source": function.code.source,
        "modules": function.code.siblings,
    }
