"""What the layers need of PyTorch or JAX."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from divfree._layers.core_map import Call, CoreMap
from divfree._native.backend import Backend, Tensor, working


class Framework(Backend):
    """Adds the registered operator, and a few conveniences, to the framework's own operations."""

    @abstractmethod
    def array(self, values: Any, like: Tensor = None) -> Tensor:
        """An array of the framework stays as it is. Plain numbers take the type of `like`."""

    @abstractmethod
    def bind(self, call: Call, tensors: Sequence[Tensor]) -> list[Tensor]:
        """Applies the registered operator."""

    def core(
        self, core_map: CoreMap, u: Sequence[Tensor], fixed: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        tensors = [*u, *fixed]
        return self.bind(Call(core_map, "value", len(u), not self.is_traced(*tensors)), tensors)

    def floats(self, values: Any, like: Tensor = None) -> Tensor:
        """The values in float32 or a finer type, since half precision cannot hold a constraint."""
        return working(self, [self.array(values, like)])[0]

    def wide(self, values: Any, like: Tensor) -> Tensor:
        """The values on the device of `like`, in float64 if that is to be had."""
        return self.cast(values, like, True)

    def arranged(self, values: Tensor, letters: str, axes: str) -> Tensor:
        """Gives an array whose axes are `letters` the order of `axes`.

        Axes that it lacks are added, and those that `axes` lacks are dropped. Both have length 1.
        """
        if letters == axes:
            return values
        if dropped := tuple(k for k, letter in enumerate(letters) if letter not in axes):
            values = self.np.squeeze(values, dropped)
        kept = [letter for letter in letters if letter in axes]
        order = tuple(kept.index(letter) for letter in axes if letter in kept)
        values = self.np.moveaxis(values, order, tuple(range(len(order))))
        return values[tuple(slice(None) if letter in kept else None for letter in axes)]
