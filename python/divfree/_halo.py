"""What a result holds in the halo that `crop` takes off, and the transpose of that."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from divfree import _core
from divfree._arrays import Array
from divfree._layout import Layout


def copies(halo: _core.Halo, view: Array) -> tuple[Any, Array]:
    """The index that spreads the values which count over a whole view, and where it holds."""
    sources = np.ix_(*(halo.sources(axis, n) for axis, n in enumerate(view.shape[2:])))
    return (..., *sources), (sources[0] >= 0) & (sources[1] >= 0) & (sources[2] >= 0)


def fill_halo(
    layout: Layout, results: Sequence[Array], given: Sequence[Array] = (), is_vector: bool = False
) -> None:
    """Along periodic axes the halo gets copies. Elsewhere it gets the `given` values, or NaN."""
    if layout.halo is None:
        return
    originals = layout.whole_views(given, is_vector) if given else None
    for place, view in enumerate(layout.whole_views(results, is_vector)):
        index, is_copy = copies(layout.halo, view)
        others = originals[place] if originals else np.nan
        view[...] = np.where(is_copy, layout.inside(view)[index], others)


def fold_halo(layout: Layout, gradient: Sequence[Array]) -> list[Array]:
    """The transpose of `fill_halo` for a vector: the gradient of a copy goes to its original."""
    assert layout.halo is not None
    folded = layout.empty()
    views = zip(layout.whole_views(folded, True), layout.whole_views(gradient, True), strict=True)
    for view, given in views:
        index, is_copy = copies(layout.halo, view)
        view[...] = np.where(is_copy, 0, given)
        np.add.at(layout.inside(view), index, np.where(is_copy, given, 0))
    return folded
