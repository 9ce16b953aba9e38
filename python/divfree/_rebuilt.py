"""Copying and pickling of objects that hold a set-up of the core."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np


def snapshot(value: Any) -> Any:
    """Copies an argument, so that it stays the same if the caller changes it or closes its file."""
    if isinstance(value, Mapping):
        return {key: snapshot(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return tuple(map(snapshot, value))
    is_array = hasattr(value, "__array__") and not np.isscalar(value)
    return np.asanyarray(value).copy() if is_array else value


class Rebuilt:
    """An object that is copied or unpickled by calling its constructor again.

    A solver cannot be stored, so the object remembers the arguments that it was made from.
    """

    _arguments: tuple[tuple[Any, ...], dict[str, Any]]

    def __new__(cls, *args: Any, **keywords: Any) -> Self:
        made = super().__new__(cls)
        made._arguments = snapshot((args, keywords))
        return made

    def __getstate__(self) -> dict[str, Any]:
        return {"arguments": self._arguments}

    def __setstate__(self, state: dict[str, Any]) -> None:
        args, keywords = self._arguments = state["arguments"]
        type(self).__init__(self, *args, **keywords)
