"""The residual of a differential equation as a loss."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Unpack, cast

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._grid import Grid
from divfree._layout import Layout
from divfree._options import GridOptions, times
from divfree.torch._bridge import along, double, placed, result_type
from divfree.torch._equation import Equation


def derivative_matrix(axis: _core.Axis, letter: str, order: int) -> Array:
    """check_pde's rule along one axis, applied to the unit vectors."""
    count = len(axis.points)
    if order > 4 or count <= order:
        raise InputError(
            f"a derivative of order {order} cannot be had from the {count} points along {letter}. "
            "Give more points than the order, which is at most 4"
        )
    units = np.eye(count)[:, None, :, None, None]
    images = np.empty_like(units)
    orders = [order * (direction == axis.direction) for direction in range(3)]
    _core.Geometry.grid("nodes", [axis], None, None).differentiate(orders, units, images)
    return images[:, 0, :, 0, 0].T


class Residual(torch.nn.Module):
    """The mean square residual of equations on a grid, by the differences of check_pde.

    Components are u, v, w, p or u1, u2, ...; the third of three in 2-D is also p. Derivatives are
    written u_t or v_xy. Any other name but x, y, z, t and pi is a parameter, given in `param` or at
    each call. Only the number of samples may differ from `shape`.
    """

    def __init__(
        self,
        equation: str | Sequence[str],
        shape: Sequence[int],
        *,
        axes: str,
        param: Mapping[str, float] | None = None,
        dt: float | None = None,
        time: ArrayLike | None = None,
        **grid: Unpack[GridOptions],
    ) -> None:
        super().__init__()
        geometry = Geometry(Layout.parse(axes, [tuple(shape)]), False, grid, GridOptions)
        place = cast(Grid, geometry.place)
        if place.location == "faces":
            raise InputError("a residual needs values at common points. Average faces to centres")
        self._layout = layout = geometry.layout
        self._scalars = layout.holding([geometry.shape], apart=True)
        volumes = geometry.volumes()
        self._shares = volumes / volumes.sum()
        self._equations = [
            Equation(e) for e in ([equation] if isinstance(equation, str) else equation)
        ]
        self.param = dict(param or {})

        lines = dict(zip(layout.space, place.axes, strict=True))
        instants = times(layout.extents("t")[0], dt, time)
        if instants is not None and len(instants) > 1:
            lines["t"] = _core.Axis.from_points(0, instants.tolist(), 0)
        self._coordinates = {a: self._stored(a, np.array(line.points)) for a, line in lines.items()}
        components = {f"u{c + 1}": c for c in range(layout.count)}
        components |= dict(zip("uvwp", range(layout.count), strict=False))
        if (layout.count, geometry.dimension) == (3, 2):
            components["p"] = 2

        self._unknowns: dict[str, tuple[int, list[tuple[str, Array]]]] = {}
        self._parameters_used = set()
        for name in set().union(*(equation.names for equation in self._equations)):
            parts = re.fullmatch(r"(\w+?)(?:_([xyzt]+))?", name)
            stem, letters = parts.groups("") if parts else (name, "")
            for letter in set(name if name in tuple("xyzt") else letters * (stem in components)):
                if letter not in lines:
                    remedy = (
                        "Pass `dt` or `time`, with an axis t" if letter == "t" else "Check `axes`"
                    )
                    raise InputError(f"the equation uses {name}, and {letter} is unknown. {remedy}")
            if stem in components:
                self._unknowns[name] = (
                    components[stem],
                    [
                        (a, self._stored(a, derivative_matrix(lines[a], a, order)))
                        for a, order in Counter(letters).items()
                    ],
                )
            elif name not in (*lines, "pi"):
                self._parameters_used.add(name)
        for each in self._equations or [Equation("0")]:
            if not each.names & self._unknowns.keys():
                raise InputError(
                    f"the equation {each.text!r} names no component. Write it out in "
                    f"{', '.join(components)}, as in 'u_t - alpha*u_xx'"
                )

    def _stored(self, letter: str, array: Array) -> Array:
        """A vector or matrix along an axis, in the order of the user's points."""
        return np.ascontiguousarray(np.flip(array) if letter in self._layout.descending else array)

    def residuals(self, u: Tensor, /, **param: Tensor | float) -> list[Tensor]:
        """Each equation's residual in float64, with the axes of `u` less c.

        A parameter is one number, or one for each sample.
        """
        samples = self._layout.fitted([tuple(u.shape)], free="n").extents("n")[0]
        layout = self._scalars
        parameters = {**self.param, **param}
        for name in parameters.keys() ^ self._parameters_used:
            raise InputError(
                f"the equation does not use the parameter {name}. Drop it"
                if name in parameters
                else f"{name} is no component, derivative or coordinate. Give it as a parameter"
            )
        values = {"pi": double(np.pi, u)}
        for name, given in parameters.items():
            value = double(given, u)
            if value.ndim > 0 and (value.shape != (samples,) or "n" not in layout.axes):
                raise InputError(
                    f"{name} has the shape {tuple(value.shape)}. Give one number, or one for each "
                    "sample"
                )
            values[name] = placed(value, "n" * value.ndim, layout)
        for letter, points in self._coordinates.items():
            values[letter] = placed(double(points, u), letter, layout)
        field = double(u, u)
        axes = self._layout.axes
        components = field.unbind(axes.index("c")) if "c" in axes else [field]
        for name, (component, factors) in self._unknowns.items():
            values[name] = components[component]
            for letter, matrix in factors:
                values[name] = along(matrix, values[name], layout.axes.index(letter))
        return [equation(values) for equation in self._equations]

    def forward(self, u: Tensor, /, **param: Tensor | float) -> Tensor:
        """The sum over the equations of the mean square, weighted by volume, over all frames."""
        squares = torch.stack(self.residuals(u, **param)).square().sum(0)
        shares = placed(double(self._shares, u), self._layout.space, self._scalars)
        return ((shares * squares).mean() * shares.numel()).to(result_type(u))
