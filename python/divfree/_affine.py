"""What a framework needs in order to differentiate a map of the library."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from divfree._arrays import Array

Map: TypeAlias = Callable[[Sequence[Array]], list[Array]]


class Affine(NamedTuple):
    """The map itself, which checks its input; its linear part; and the transpose of that."""

    value: Map
    linear: Map
    transposed: Map

    def derivative(self) -> "Affine":
        return Affine(self.linear, self.linear, self.transposed)

    def adjoint(self) -> "Affine":
        return Affine(self.transposed, self.transposed, self.linear)
