"""What each axis of a field's arrays is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from divfree._arrays import Array, Shape, double
from divfree._errors import InputError


@dataclass(frozen=True)
class Layout:
    """The axes and shapes of one array, or of one for each component.

    The library takes each component with the axes sample, time and three of space, with rising
    coordinates. It takes those of a vector in the order of the spatial axes, not that of x, y, z.
    """

    axes: str
    shapes: tuple[Shape, ...]
    descending: str = ""

    @staticmethod
    def parse(axes: str, shapes: Sequence[Shape]) -> "Layout":
        letters = re.sub(r"[,\s]", "", axes)
        layout = Layout(letters, tuple(shapes))
        if not re.fullmatch("[ntcxyz]+|[ntcp]+", letters) or len(set(letters)) < len(letters):
            raise InputError(
                f"axes={axes!r} is not a list of distinct axes. Use n (sample), t (time), "
                "c (component), and x, y, z or else p (the nodes or cells of a mesh)"
            )
        if not layout.space:
            raise InputError(f"axes={axes!r} has no axis of space. Name x, y, z or p")
        if not shapes or (len(shapes) > 1 and "c" in letters):
            raise InputError("give one array with an axis c, or a tuple of components without it")
        for shape in shapes:
            if len(shape) != len(letters):
                raise InputError(
                    f"axes={axes!r} names {len(letters)} axes, and the shape {shape} has "
                    f"{len(shape)}. Name each axis"
                )
        if len({layout.extents("nt", shape) for shape in shapes}) > 1:
            raise InputError(f"the components {shapes} differ in samples or times. Match them")
        return layout

    @property
    def space(self) -> str:
        return re.sub("[ntc]", "", self.axes)

    @property
    def count(self) -> int:
        """The number of components."""
        return len(self.shapes) * self.extents("c")[0]

    @property
    def frames(self) -> Shape:
        """The numbers of samples and times, of those axes that there are."""
        return self.extents("".join(a for a in "nt" if a in self.axes))

    def extents(self, letters: str, shape: Shape | None = None) -> Shape:
        sizes = dict(zip(self.axes, shape or self.shapes[0], strict=True))
        return tuple(sizes.get(letter, 1) for letter in letters)

    def order(self, is_vector: bool) -> list[int]:
        """For each of the library's components, its place among the user's."""
        if is_vector and self.space != "p":
            return [sorted(self.space).index(letter) for letter in self.space]
        return list(range(self.count))

    def component_shapes(self, is_vector: bool) -> list[Shape]:
        return [
            self.extents(self.space, self.shapes[place % len(self.shapes)])
            for place in self.order(is_vector)
        ]

    def holding(self, shapes: Sequence[Sequence[int]], apart: bool = False) -> "Layout":
        """The same frames, with the library's components of these shapes: a scalar or a vector.

        They lie along c, which comes last if it is new. They are a tuple if they differ in shape.
        """
        if len(shapes) > 1 and self.space != "p":
            shapes = [shapes[self.space.index(letter)] for letter in sorted(self.space)]
        axes = self.axes.replace("c", "")
        sizes = dict(zip("ntc", (*self.extents("nt"), len(shapes)), strict=True))
        if not apart and all(shape == shapes[0] for shape in shapes):
            axes = self.axes if "c" in self.axes or len(shapes) == 1 else axes + "c"
            shapes = shapes[:1]
        tables = [sizes | dict(zip(self.space, shape, strict=False)) for shape in shapes]
        return replace(self, axes=axes, shapes=tuple(tuple(t[a] for a in axes) for t in tables))

    def with_frames(self, samples: int, times: int) -> "Layout":
        sizes = {"n": samples, "t": times}
        shapes = [
            tuple(sizes.get(a, n) for a, n in zip(self.axes, shape, strict=True))
            for shape in self.shapes
        ]
        return replace(self, shapes=tuple(shapes))

    def fitted(self, shapes: Sequence[Shape], free: str = "nt") -> "Layout":
        """The layout of arrays that differ from these only in the lengths of the `free` axes."""
        kept = "".join(letter for letter in self.axes if letter not in free)
        other = Layout.parse(self.axes, shapes)
        if [self.extents(kept, s) for s in shapes] != [self.extents(kept, s) for s in self.shapes]:
            raise InputError(
                f"the field has the shape {', '.join(map(str, shapes))}, and this was set up for "
                f"{', '.join(map(str, self.shapes))} with the axes {','.join(self.axes)}. Only "
                f"{' and '.join(free)} may differ: set up another"
            )
        return replace(other, descending=self.descending)

    def empty(self) -> list[Array]:
        return [np.empty(shape) for shape in self.shapes]

    def views(self, arrays: Sequence[Array], is_vector: bool = False) -> list[Array]:
        """The library's components. They share the memory of arrays that are float64."""
        components: list[Array] = []
        for array in arrays:
            view = np.flip(double(array), tuple(map(self.axes.index, self.descending)))
            view = view.transpose(
                [self.axes.index(a) for a in "cnt" + self.space if a in self.axes]
            )
            missing = [k for k, letter in enumerate("cnt") if letter not in self.axes]
            components.extend(np.expand_dims(view, [*missing, *range(3 + len(self.space), 6)]))
        return [components[place] for place in self.order(is_vector)]

    def spatial_view(self, array: Array) -> Array:
        """That of a scalar with the spatial axes alone."""
        return Layout(self.space, (array.shape,), self.descending).views([array])[0]
