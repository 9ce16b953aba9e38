"""The layer Residual."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from divfree import _core
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._layers.axis_matrices import Matrices, dense, in_stored_order, product
from divfree._layers.channels import Channels
from divfree._layers.equation import Equation
from divfree._layers.framework import Framework
from divfree._layers.options import EquationOptions
from divfree._layers.set_up import SetUp
from divfree._native.backend import Constant, Tensor, is_double
from divfree._options import grid_keywords, refuse_scheme, times


class ResidualSetUp(SetUp):
    options = EquationOptions
    free = "n"

    def __init__(self, channels: Channels, keywords: dict[str, Any]) -> None:
        super().__init__(channels, keywords)
        refuse_scheme(keywords, "a residual has the differences of check_pde", allowed=())
        if keywords.get("geometry") == "sphere":
            raise InputError(
                'geometry="sphere" has derivatives that an equation cannot name. Drop it, and '
                "write them out in longitude x and latitude y"
            )
        equation, dt, time = (keywords.pop(name, None) for name in ("equation", "dt", "time"))
        self._param = keywords.pop("param", {})
        geometry = Geometry(
            self.layout, _core.FieldKind.any, grid_keywords(keywords, self.layout.axes)
        )
        layout = geometry.layout
        volumes = geometry.volumes()
        self._shares = Constant(volumes / volumes.mean())
        self._equations = [
            Equation(e) for e in ([equation] if isinstance(equation, str) else equation)
        ]

        lines = _core.equation_coordinates(geometry.core)
        instants = times(layout.extents("t")[0], dt, time)
        if instants is not None and len(instants) > 1:
            lines["t"] = instants.tolist()
        self._coordinates = {
            a: Constant(in_stored_order(np.array(x), a, layout)) for a, x in lines.items()
        }

        # Each component or derivative is a component with a matrix applied along some axes.
        self._unknowns: dict[str, tuple[int, Matrices]] = {}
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

    def residuals(
        self, framework: Framework, field: list[Tensor], param: Mapping[str, Any]
    ) -> list[Tensor]:
        (u,) = self.channels.physical(framework, [framework.wide(field[0], field[0])])
        axes, scalar_axes = self.layout.axes, self.layout.axes.replace("c", "")
        parameters = {**self._param, **param}
        for name in parameters.keys() ^ self._parameters_used:
            raise InputError(
                f"the equation does not use the parameter {name}. Drop it"
                if name in parameters
                else f"{name} is no component, derivative or coordinate. Give it as a parameter"
            )
        values = {"pi": framework.wide(np.pi, u)}
        for name, parameter in parameters.items():
            value = framework.wide(parameter, u)
            if value.ndim > 0 and ("n" not in axes or value.shape != (u.shape[axes.index("n")],)):
                raise InputError(
                    f"{name} has the shape {tuple(value.shape)}. Give one number, or one for each "
                    "sample"
                )
            values[name] = framework.arranged(value, "n" * value.ndim, scalar_axes)
        for letter, points in self._coordinates.items():
            values[letter] = framework.arranged(framework.constant(points, u), letter, scalar_axes)
        components = self.channels.split([u])
        for name, (component, factors) in self._unknowns.items():
            scalar = framework.arranged(components[component], axes, scalar_axes)
            values[name] = product(framework, factors, scalar, scalar_axes)
        return [equation(framework, values) for equation in self._equations]

    def loss(self, framework: Framework, field: list[Tensor], param: Mapping[str, Any]) -> Tensor:
        squares: Tensor = sum(each * each for each in self.residuals(framework, field, param))
        layout = self.layout
        shares = framework.constant(self._shares, squares)
        weighted = framework.arranged(shares, layout.space, layout.axes.replace("c", "")) * squares
        return framework.cast(weighted.mean(), squares, is_double(field[0]))
