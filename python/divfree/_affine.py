"""What a framework needs in order to differentiate a map of the core."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from divfree._arrays import Array

Map: TypeAlias = Callable[[Sequence[Array]], list[Array]]


class Affine(NamedTuple):
    """A map u ↦ A u + b between lists of arrays.

    `value` is the map itself, and checks its input. `linear` is u ↦ A u, and `transposed` is
    u ↦ Aᵀ u. The derivative and the adjoint are such maps too, so they can be differentiated again.
    """

    value: Map
    linear: Map
    transposed: Map

    def derivative(self) -> "Affine":
        return Affine(self.linear, self.linear, self.transposed)

    def adjoint(self) -> "Affine":
        return Affine(self.transposed, self.transposed, self.linear)
