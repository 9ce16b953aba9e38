"""What each axis of a field's arrays means, and how the core wants them arranged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape, double
from divfree._errors import InputError


@dataclass(frozen=True)
class Layout:
    """The axes and shapes of a field: of its one array, or of an array for each component.

    The core takes each component as a view with five axes: sample, time, and three of space along
    which the coordinates rise. A Geometry fills in the members after `shapes`, which say how to
    make those views.
    """

    axes: str
    shapes: tuple[Shape, ...]
    # If the points along p form a rectilinear grid, the letter and the length of each of its axes.
    lattice: tuple[tuple[str, int], ...] = ()
    # The letters of the axes whose coordinates descend.
    descending: str = ""
    # For each of the core's components of a vector, its place in x, y, z order.
    places: tuple[int, ...] = ()
    # Of three components in 2-D, the place of the one that points along no axis.
    third: int | None = None
    # The stored points that the views leave out.
    halo: _core.Halo | None = None

    @staticmethod
    def parse(axes: str, shapes: Sequence[Shape]) -> "Layout":
        letters = re.sub(r"[,\s]", "", axes)
        layout = Layout(letters, tuple(shapes))
        if not re.fullmatch("[ntcxyz]+|[ntcp]+", letters) or len(set(letters)) < len(letters):
            raise InputError(
                f"axes={axes!r} is not a list of distinct axes. Use n (sample), t (time), "
                "c (component), and x, y, z or else p (a list of points or cells)"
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
        if any(layout.extents("nt", shape) != layout.extents("nt") for shape in shapes[1:]):
            raise InputError(f"the components {shapes} differ in samples or times. Match them")
        return layout

    @property
    def space(self) -> str:
        """The letters of the spatial axes, in the order of the arrays."""
        return "".join(letter for letter in self.axes if letter not in "ntc")

    @property
    def count(self) -> int:
        """The number of components."""
        return len(self.shapes) * self.extents("c")[0]

    @property
    def frames(self) -> Shape:
        """The numbers of samples and of times, as far as the field has those axes."""
        return self.extents("".join(a for a in "nt" if a in self.axes))

    def extents(self, letters: str, shape: Shape | None = None) -> Shape:
        """The lengths of some axes in `shape` or the first array. A missing axis counts as 1."""
        sizes = dict(zip(self.axes, shape or self.shapes[0], strict=True))
        return tuple(sizes.get(letter, 1) for letter in letters)

    def label(self, place: int) -> str:
        """What messages call the array that holds one of the user's components."""
        if len(self.shapes) == 1:
            return f"the field {self.shapes[0]}"
        return f"component {place} {self.shapes[place]}"

    def order(self, is_vector: bool) -> list[int]:
        """For each of the core's components, its place among the user's. Any third comes last."""
        if not is_vector:
            return list(range(self.count))
        if self.third is None:
            return list(self.places)
        return [*(place + (place >= self.third) for place in self.places), self.third]

    def component_shapes(self) -> list[Shape]:
        """The shape in space of each of the user's components."""
        return [self.extents(self.space, shape) for shape in self.shapes] * self.extents("c")[0]

    def holding(self, shapes: Sequence[Sequence[int]], apart: bool = False) -> "Layout":
        """The layout of another field with the same frames, given its components' shapes in space.

        One shape makes a scalar, and several make a vector in the core's order. The components lie
        along the axis c, which comes last if it is new. They are a tuple instead if they differ in
        shape, or if `apart` asks for that.
        """
        vector = self if len(shapes) > len(self.places) else replace(self, third=None)
        if len(shapes) > 1:
            shapes = [shapes[vector.order(True).index(place)] for place in range(len(shapes))]
        if self.lattice:
            shapes = [self._flattened(shape) for shape in shapes]
        axes = self.axes.replace("c", "")
        sizes = dict(zip("ntc", (*self.extents("nt"), len(shapes)), strict=True))
        if not apart and all(shape == shapes[0] for shape in shapes):
            axes = self.axes if "c" in self.axes or len(shapes) == 1 else axes + "c"
            shapes = shapes[:1]
        tables = [sizes | dict(zip(self.space, shape, strict=False)) for shape in shapes]
        whole = tuple(tuple(table[letter] for letter in axes) for table in tables)
        return replace(vector, axes=axes, shapes=whole)

    def holding_inside(self, shapes: Sequence[Sequence[int]], apart: bool = False) -> "Layout":
        """The same from the core's shapes, which lack the halo."""
        if self.halo is None:
            return self.holding(shapes, apart)
        halo = self.halo.round_field(shapes)
        return replace(self, halo=halo).holding([halo.around(shape) for shape in shapes], apart)

    def _flattened(self, shape: Sequence[int]) -> Shape:
        """The length of p, for values that must have the lattice's shape or be flat already."""
        lengths = tuple(length for _, length in self.lattice)
        if tuple(shape)[: len(lengths)] not in (lengths, self.extents("p")):
            raise InputError(
                "this scheme moves values to other points, which a flattened grid does not have. "
                'Use scheme="spectral" or scheme="central2"'
            )
        return self.extents("p")

    def with_frames(self, samples: int, times: int) -> "Layout":
        sizes = {"n": samples, "t": times}
        shapes = [
            tuple(sizes.get(a, n) for a, n in zip(self.axes, shape, strict=True))
            for shape in self.shapes
        ]
        return replace(self, shapes=tuple(shapes))

    def fitted(self, shapes: Sequence[Shape], free: str = "nt") -> "Layout":
        """The layout of arrays that differ from these only in the lengths of the `free` axes."""
        if tuple(shapes) == self.shapes:
            return self
        kept = "".join(letter for letter in self.axes if letter not in free)
        other = Layout.parse(self.axes, shapes)
        if [self.extents(kept, s) for s in shapes] != [self.extents(kept, s) for s in self.shapes]:
            raise InputError(
                f"the field has the shape {', '.join(map(str, shapes))}, and this was set up for "
                f"{', '.join(map(str, self.shapes))} with the axes {','.join(self.axes)}. Only "
                f"{' and '.join(free)} may differ: set up another"
            )
        return replace(self, shapes=other.shapes)

    def empty(self) -> list[Array]:
        """New float64 arrays of this layout."""
        return [np.empty(shape) for shape in self.shapes]

    def views(self, arrays: Sequence[Array], is_vector: bool = False) -> list[Array]:
        """The core's components. They share the memory of arrays that are float64."""
        return self.stored_views([double(array) for array in arrays], is_vector)

    def stored_views(self, arrays: Sequence[Array], is_vector: bool) -> list[Array]:
        """The same views in the arrays' own type, so that nothing is copied."""
        return [self.inside(view) for view in self.whole_views(arrays, is_vector)]

    def inside(self, view: Array) -> Array:
        """The part of a whole view that is no halo."""
        if self.halo is None:
            return view
        return view[:, :, *(slice(*self.halo.kept(a, n)) for a, n in enumerate(view.shape[2:]))]

    def whole_views(self, arrays: Sequence[Array], is_vector: bool) -> list[Array]:
        """The stored views with their halo."""
        space = [letter for letter, _ in self.lattice] or list(self.space)
        transposition = [self.axes.index(a) for a in "cnt" + self.space if a in self.axes]
        index = [slice(None) if letter in self.axes else None for letter in "cnt"]
        rising = [slice(None, None, -1 if letter in self.descending else 1) for letter in space]
        padding = [None] * (3 - len(space))
        components: list[Array] = []
        for array in arrays:
            view = array.transpose(transposition)
            if self.lattice:
                # Splitting one axis into several never needs a copy, whatever the strides.
                view = view.reshape(*view.shape[:-1], *(length for _, length in self.lattice))
            components.extend(view[*index, *rising, *padding])
        return [components[place] for place in self.order(is_vector)]

    def spatial_view(self, array: Array) -> Array:
        """The core's view of a scalar that has the spatial axes alone."""
        return replace(self, axes=self.space, shapes=(array.shape,)).views([array])[0]
