"""Objects that can be made again from a text.

A solver cannot be pickled or put into a traced graph, but the arguments that it was made from can.
Such a recipe is complete, so a graph that is loaded in another process finds the right set-up. It
is JSON, and reading it runs no code but the constructors of these classes.

Users' files hold recipes, so the names and the arguments of these classes must stay valid.
"""

import base64
import io
import json
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, ClassVar, Self, cast
from weakref import WeakValueDictionary

import numpy as np

from divfree._arrays import real
from divfree._errors import InputError

ARRAY_KEY = "npy.zlib"


def encoded(value: Any) -> Any:
    if value is None or (isinstance(value, str | int | float) and not hasattr(value, "dtype")):
        return value
    if isinstance(value, Mapping):
        return {str(key): encoded(entry) for key, entry in value.items()}
    if not hasattr(value, "__array__"):
        if not np.iterable(value):
            raise InputError(f"a layer cannot take {value!r}. Give numbers, text or arrays")
        return [encoded(entry) for entry in value]
    if getattr(value, "requires_grad", False):
        raise InputError(
            "a layer's keywords are constants, and one requires a gradient. Detach it, or give it "
            "at the call if it is a parameter of an equation"
        )
    if hasattr(value, "cpu"):
        value = value.cpu()  # NumPy cannot read a tensor of PyTorch that is on another device.
    array = real(value, "array") if np.ma.is_masked(value) else np.asarray(value)
    if array.dtype.kind in "OU":
        return encoded(array.tolist())
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return {ARRAY_KEY: base64.b64encode(zlib.compress(file.getvalue(), 1)).decode()}


def decoded(entries: dict[str, Any]) -> Any:
    if entries.keys() != {ARRAY_KEY}:
        return entries
    return np.load(io.BytesIO(zlib.decompress(base64.b64decode(entries[ARRAY_KEY]))))[()]


class FromRecipe:
    """Make one with `of`. Equal arguments give the same object for as long as that is in use."""

    classes: ClassVar[dict[str, type["FromRecipe"]]] = {}
    in_use: ClassVar[WeakValueDictionary[str, "FromRecipe"]] = WeakValueDictionary()
    recipe: str

    def __init_subclass__(cls) -> None:
        FromRecipe.classes[cls.__name__] = cls

    @classmethod
    def of(cls, *arguments: Any) -> Self:
        return cast(Self, follow(json.dumps([cls.__name__, *encoded(arguments)])))

    def __reduce__(self) -> tuple[Any, ...]:
        return follow, (self.recipe,)


def follow(recipe: str) -> FromRecipe:
    """The object that a recipe describes."""
    if (made := FromRecipe.in_use.get(recipe)) is None:
        name, *arguments = json.loads(recipe, object_hook=decoded)
        made = FromRecipe.classes[name](*arguments)
        made.recipe = recipe
        made = FromRecipe.in_use.setdefault(recipe, made)
    return made


@lru_cache(maxsize=16)
def keep(made: FromRecipe) -> None:
    """Keeps the most recent objects that nothing else may own, so that they are not made again."""


def recall(recipe: str) -> Any:
    """The same as `follow` for a graph, which holds only the text."""
    if (made := FromRecipe.in_use.get(recipe)) is None:
        keep(made := follow(recipe))
    return made
