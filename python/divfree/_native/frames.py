"""Takes a framework's arrays apart into the core's components, as Layout.views does, and back."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from divfree._arrays import Array
from divfree._errors import InputError, SolverError
from divfree._layout import Layout
from divfree._native.backend import Backend, Constant, Tensor


class Arrangement:
    """A component has those of the axes n and t that the layout has, and then the axes of space."""

    def __init__(self, layout: Layout, is_vector: bool) -> None:
        self.layout = layout
        self._order = layout.order(is_vector)
        self._own_axes = layout.axes.replace("c", "")
        self._frame_axes = "".join(letter for letter in "nt" if letter in layout.axes)
        self._lattice = tuple(length for _, length in layout.lattice)
        space = [letter for letter, _ in layout.lattice] or layout.space
        self._descending = [a for a, x in enumerate(space, -len(space)) if x in layout.descending]
        self._stored = [self._lattice or layout.component_shapes()[c] for c in self._order]
        # The shapes in space, without the halo.
        self.shapes = [
            tuple(part.stop - part.start for part in self._inside(shape)) for shape in self._stored
        ]
        self._halos = [self._halo(shape) for shape in self._stored if layout.halo is not None]

    def _inside(self, shape: Sequence[int]) -> list[slice]:
        halo = self.layout.halo
        return [slice(*halo.kept(a, n)) if halo else slice(0, n) for a, n in enumerate(shape)]

    def _halo(self, shape: Sequence[int]) -> tuple[list[Constant], Constant]:
        """Along each axis, the value that a stored one is a copy of; and which are such copies."""
        assert self.layout.halo is not None
        sources = [np.array(self.layout.halo.sources(a, n)) for a, n in enumerate(shape)]
        is_copy = np.min(np.meshgrid(*sources, indexing="ij"), axis=0) >= 0
        return [Constant(np.maximum(line, 0)) for line in sources], Constant(is_copy)

    def check(self, arrays: Sequence[Tensor]) -> None:
        """Refuses other shapes than the layout's. The numbers of frames may be symbolic."""
        layout, shapes = self.layout, [tuple(array.shape) for array in arrays]
        fits = [len(shape) for shape in shapes] == [len(shape) for shape in layout.shapes] and all(
            shape[a] == (shapes[0] if letter in "nt" else own)[a]
            for shape, own in zip(shapes, layout.shapes, strict=True)
            for a, letter in enumerate(layout.axes)
        )
        if not fits:
            layout.fitted(shapes)

    def _permuted(self, xp: Backend, array: Tensor, axes: str, wanted: str) -> Tensor:
        if axes == wanted:
            return array
        return xp.np.moveaxis(array, tuple(range(len(axes))), tuple(map(wanted.index, axes)))

    def _whole(self, xp: Backend, arrays: Sequence[Tensor]) -> list[Tensor]:
        layout = self.layout
        parts = xp.unstack(arrays[0], layout.axes.index("c")) if "c" in layout.axes else arrays
        components = []
        for place in self._order:
            x = self._permuted(xp, parts[place], self._own_axes, self._frame_axes + layout.space)
            x = x.reshape(*x.shape[:-1], *self._lattice) if self._lattice else x
            components.append(xp.np.flip(x, self._descending) if self._descending else x)
        return components

    def components(self, xp: Backend, arrays: Sequence[Tensor]) -> list[Tensor]:
        whole = self._whole(xp, arrays)
        if not self._halos:
            return whole
        return [x[..., *self._inside(shape)] for x, shape in zip(whole, self._stored, strict=True)]

    def arrays(
        self, xp: Backend, components: Sequence[Tensor], given: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        """Undoes `components`. A halo gets periodic copies, or else the `given` values."""
        layout, parts = self.layout, list(components)
        originals = self._whole(xp, given) if self._halos else []
        for c, x in enumerate(components):
            if self._halos:
                sources, is_copy = self._halos[c]
                for axis, line in enumerate(sources, -len(sources)):
                    x = x[..., xp.constant(line, x), *[slice(None)] * (-1 - axis)]
                x = xp.np.where(xp.constant(is_copy, x), x, originals[c])
            x = xp.np.flip(x, self._descending) if self._descending else x
            if self._lattice:
                x = x.reshape(*x.shape[: -len(self._lattice)], *layout.extents("p"))
            order = self._frame_axes + layout.space
            parts[self._order[c]] = self._permuted(xp, x, order, self._own_axes)
        return [xp.np.stack(parts, layout.axes.index("c"))] if "c" in layout.axes else parts

    def refuse_first(
        self,
        xp: Backend,
        is_bad: Tensor,
        arrays: Sequence[Tensor],
        core: Callable[[list[Array], tuple[int, int]], object],
    ) -> None:
        """If any frame `is_bad`, has the core say what is wrong with the first.

        `core` gets that frame of the user's arrays, and its sample and time.
        """
        if not is_bad.any():
            return
        counts = self.layout.extents("nt", arrays[0].shape)
        frames = product(*map(range, counts))
        n, t = next(f for f, bad in zip(frames, xp.to_numpy(is_bad).flat, strict=True) if bad)
        parts = {"n": slice(n, n + 1), "t": slice(t, t + 1)}
        index = tuple(parts.get(letter, slice(None)) for letter in self.layout.axes)
        place = f"in sample {n}, frame {t}: " if counts != (1, 1) else ""
        try:
            core([xp.to_numpy(array[index]) for array in arrays], (n, t))
        except InputError as error:
            raise InputError(place + str(error)) from None
        raise SolverError(f"{place}the layer found no result. Try float64, or the NumPy function")


def spoilt(xp: Backend, x: Tensor, is_bad: Tensor) -> Tensor:
    """Makes the bad frames NaN, and their gradients too. A traced call cannot raise an error."""
    return x * xp.np.where(is_bad, np.nan, xp.np.ones_like(is_bad, dtype=x.dtype))
