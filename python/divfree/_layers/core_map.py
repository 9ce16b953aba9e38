"""The maps of the core, as a framework's registered operator calls and differentiates them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from divfree._arrays import Array, Shape
from divfree._errors import InputError, SolverError
from divfree._layers.recipe import FromRecipe
from divfree._layout import Layout

Arrays = Sequence[Array]


def frames_first(axes: str) -> str:
    """The order of axes in which a CoreMap takes a field."""
    return "nt" + axes.replace("n", "").replace("t", "")


def in_frames(axes: str, shapes: Sequence[Shape]) -> Layout:
    """The layout of one frame of a field, in that order."""
    given, order = Layout.parse(axes, shapes), frames_first(axes)
    return Layout(order, tuple((1, 1, *given.extents(order[2:], shape)) for shape in shapes))


class CoreMap(FromRecipe):
    """A map u ↦ A u + b between lists of arrays, where A and b may depend on `fixed` arrays.

    Only u has derivatives, and a map without any u has none. Every array starts with the axes of
    the samples and the times, and each such frame is mapped by itself.
    """

    inputs: Sequence[Shape] = ()
    """The shape of one frame of each array that u may have."""
    outputs: Sequence[Shape]
    is_wide = False
    """Whether the results are float64. Otherwise they have the type of the first array."""

    def value(self, u: Arrays, fixed: Arrays) -> list[Array]:
        raise NotImplementedError

    def linear(self, u: Arrays, fixed: Arrays) -> list[Array]:
        """A u"""
        return self.value(u, fixed)

    def transposed(self, gradient: Arrays, fixed: Arrays, count: int) -> list[Array]:
        """Aᵀ g, for a u of `count` arrays."""
        raise NotImplementedError

    def is_spoilt(self, u: Arrays, fixed: Arrays) -> bool:
        """Whether one frame is not finite where its values count."""
        return not all(np.isfinite(array).all() for array in (*u, *fixed))


@dataclass(frozen=True)
class Call:
    """One use of a map. Its derivative and its adjoint are calls too, so every order works.

    `mode` names the map's method, and `count` is the number of arrays in u. A frame that the core
    refuses becomes NaN, unless the call `raises` and that frame is finite.
    """

    core_map: CoreMap
    mode: str
    count: int
    raises: bool

    @property
    def varying(self) -> int:
        """How many of the call's arrays come before the fixed ones."""
        return len(self.core_map.outputs) if self.mode == "transposed" else self.count

    def result_shapes(self, frames: Sequence[int]) -> list[Shape]:
        core_map = self.core_map
        own = core_map.inputs[: self.count] if self.mode == "transposed" else core_map.outputs
        return [(*frames, *shape) for shape in own]

    def derivative(self) -> "Call":
        return replace(self, mode="linear") if self.mode == "value" else self

    def adjoint(self) -> "Call":
        return replace(self, mode="linear" if self.mode == "transposed" else "transposed")

    def __call__(self, arrays: Arrays) -> list[Array]:
        frames = arrays[0].shape[:2]
        if 0 in frames:
            return [np.empty(shape) for shape in self.result_shapes(frames)]
        try:
            return self._run(arrays)
        except (InputError, SolverError):
            pass  # Some frame is at fault, and the others still get their results.
        results = [np.full(shape, np.nan) for shape in self.result_shapes(frames)]
        for n, t in np.ndindex(frames):
            frame = [array[n : n + 1, t : t + 1] for array in arrays]
            try:
                for result, own in zip(results, self._run(frame), strict=True):
                    result[n, t] = own[0, 0]
            except (InputError, SolverError) as error:
                if self.raises and not self.core_map.is_spoilt(*self._split(frame)):
                    place = "" if frames == (1, 1) else f"in sample {n}, frame {t}: "
                    raise type(error)(f"{place}{error}") from None
        return results

    def _split(self, arrays: Arrays) -> tuple[Arrays, Arrays]:
        return arrays[: self.varying], arrays[self.varying :]

    def _run(self, arrays: Arrays) -> list[Array]:
        if self.mode == "transposed":
            return self.core_map.transposed(*self._split(arrays), self.count)
        method = self.core_map.linear if self.mode == "linear" else self.core_map.value
        return method(*self._split(arrays))


def no_derivative_by_solid(remedy: str) -> InputError:
    """The layers detach every other fixed array themselves."""
    return InputError(f"a layer has no derivative with respect to its solid. Pass {remedy}")
