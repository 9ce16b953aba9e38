"""The residual of a differential equation as a loss."""

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree import _core
from divfree._arrays import Array
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._layout import Layout
from divfree._options import GridOptions, grid_keywords, times
from divfree.torch._axis_matrices import dense, in_stored_order
from divfree.torch._bridge import along, double, placed, result_type
from divfree.torch._equation import Equation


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
        geometry = Geometry(
            Layout.parse(axes, [tuple(shape)]), _core.FieldKind.any, grid_keywords(grid, axes)
        )
        self._layout = layout = geometry.layout
        self._scalars = layout.holding([geometry.shape], apart=True)
        volumes = geometry.volumes()
        self._shares = volumes / volumes.sum()
        self._equations = [
            Equation(e) for e in ([equation] if isinstance(equation, str) else equation)
        ]
        self.param = dict(param or {})

        lines = _core.equation_coordinates(geometry.core)
        instants = times(layout.extents("t")[0], dt, time)
        if instants is not None and len(instants) > 1:
            lines["t"] = instants.tolist()
        self._coordinates = {a: in_stored_order(np.array(x), a, layout) for a, x in lines.items()}

        # Each component or derivative is a component with a matrix applied along some axes.
        self._unknowns: dict[str, tuple[int, dict[str, Array]]] = {}
        self._parameters_used = set()
        words = _core.Vocabulary(geometry.core, layout.count)
        for name in set().union(*(equation.names for equation in self._equations)):
            unknown = words.unknown(name)
            for letter in {*(unknown.letters if unknown else [name])} & {*"xyzt"} - lines.keys():
                remedy = (
                    "Pass `dt` or `time`, with an axis t"
                    if letter == "t"
                    else "Check `axes`, and that the grid is rectilinear"
                )
                raise InputError(f"the equation uses {name}, and {letter} is unknown. {remedy}")
            if unknown:
                matrices = _core.derivative_matrices(geometry.core, unknown, lines.get("t", []))
                self._unknowns[name] = unknown.component, dense(matrices, layout)
            elif name not in (*lines, "pi"):
                self._parameters_used.add(name)
        for each in self._equations or [Equation("0")]:
            if not each.names & self._unknowns.keys():
                raise InputError(
                    f"the equation {each.text!r} names no component. Write it out in "
                    f"{', '.join(words.labels)}, as in 'u_t - alpha*u_xx'"
                )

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
        for name, parameter in parameters.items():
            value = double(parameter, u)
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
            for letter, matrix in factors.items():
                values[name] = along(matrix, values[name], layout.axes.index(letter))
        return [equation(values) for equation in self._equations]

    def forward(self, u: Tensor, /, **param: Tensor | float) -> Tensor:
        """The sum over the equations of the mean square, weighted by volume, over all frames."""
        squares = torch.stack(self.residuals(u, **param)).square().sum(0)
        shares = placed(double(self._shares, u), self._layout.space, self._scalars)
        return ((shares * squares).mean() * shares.numel()).to(result_type(u))
