"""Makes today's layers of those that release 0.1.0 pickled, with the results that they had.

Such a pickle names that release's private modules, and holds the attributes that its layers had.
Nothing else in the package knows either.
"""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from divfree import _mass, _potentials
from divfree._errors import InputError
from divfree._layers.channels import Channels
from divfree._layers.equation import Equation
from divfree._layers.layer import Layer
from divfree._layers.recipe import FromRecipe
from divfree._layers.residual import ResidualSetUp
from divfree._layers.set_up import SetUp
from divfree._layers.values import ValuesSetUp
from divfree._layout import Layout
from divfree._native.backend import Constant
from divfree.torch._polar import PolarForm

State = dict[str, Any]


def provide_old_names() -> None:
    """Lets pickle find the classes. Two of them are gone, and only their arguments are needed."""
    for name in "_fields", "_mass", "_residual", "_values":
        sys.modules[f"divfree.torch.{name}"] = sys.modules["divfree.torch"]
    sys.modules["divfree.torch._equation"] = sys.modules[Equation.__module__]
    for module, name in (_mass, "Density"), (_potentials, "Derivative"):
        setattr(module, name, lambda *arguments: arguments)


def constants(arrays: Any) -> dict[str, Constant]:
    return {letter: Constant(array) for letter, array in dict(arrays).items()}


class StoredValues(ValuesSetUp):
    def __init__(self, channels: Channels, stored: State) -> None:
        SetUp.__init__(self, channels, {})
        self._matrices, self._sides = constants(stored["_matrices"]), []
        self._offset = Constant(stored["_offset"])


class StoredResidual(ResidualSetUp):
    def __init__(self, channels: Channels, stored: State) -> None:
        SetUp.__init__(self, channels, {})
        self._param, self._parameters_used = stored["param"], set(stored["_parameters_used"])
        self._shares = Constant(stored["_shares"] * stored["_shares"].size)
        self._equations = [Equation(text) for text in stored["_equations"]]
        self._coordinates = constants(stored["_coordinates"])
        self._unknowns = {name: (c, constants(m)) for name, (c, m) in stored["_unknowns"].items()}


class StoredLayer(Layer):
    """EnforceValues and Residual kept their matrices, and not their arguments."""

    def __init__(self, kind: str, shape: Any, axes: str, stored: Mapping[str, Any]) -> None:
        self._kind = {"EnforceValues": StoredValues, "Residual": StoredResidual}[kind]
        self._axes, self._serves_any_resolution = axes, False
        self.first = self._kind(Channels(Layout.parse(axes, [tuple(shape)])), dict(stored))


def from_matrices(kind: str, state: State, *names: str) -> FromRecipe:
    layout = state.pop("_layout")
    return StoredLayer.of(kind, *layout.shapes, layout.axes, {n: state.pop(n) for n in names})


def project(state: State) -> FromRecipe:
    """The defaults of that release are spelt out, since the model was trained with them."""
    (shape,), keywords = state.pop("projector")._arguments
    axes = keywords.pop("axes")
    if keywords["solver_tol"] == 1e-10:  # The default was stored as if it had been asked for.
        del keywords["solver_tol"]
    keywords |= {"norm": "volume", "spread": "off", "ends": "numpy"}
    if keywords.get("mask") is not None or keywords.get("solid") is not None:
        keywords["surface"] = "staircase"
    return Layer.of("Project", shape, axes, keywords)


def curl(state: State) -> FromRecipe:
    shape, axes, _, keywords = state.pop("_derivative")
    return Layer.of("Curl", shape, axes, keywords | {"ends": "numpy"})


def enforce_mass(state: State) -> FromRecipe:
    shape, axes, keywords = state.pop("_density")
    if keywords.get("scheme") not in ("box", "staggered"):  # No other had any effect.
        keywords.pop("scheme", None)
    goal = {name: state.pop(name) for name in ("min", "max", "method")}
    return Layer.of("EnforceMass", shape, axes, keywords | goal)


def enforce_values(state: State) -> FromRecipe:
    return from_matrices("EnforceValues", state, "_matrices", "_offset")


def residual(state: State) -> FromRecipe:
    del state["_scalars"]
    state["_equations"] = [equation.text for equation in state["_equations"]]
    names = "param", "_parameters_used", "_shares", "_equations", "_coordinates", "_unknowns"
    return from_matrices("Residual", state, *names)


def polar(state: State) -> FromRecipe:
    """The weights of the quadrature sum to each time step, and only the steps matter."""
    for name in "_at_points", "_slopes", "_on_intervals", "_at_gauss_points":
        del state[name]
    steps = state.pop("_shares").sum(axis=1)
    return PolarForm.of(np.append(0, steps.cumsum()), state.pop("particle_mass"))


UPGRADES: dict[str, Callable[[State], FromRecipe]] = {
    "Curl": curl,
    "EnforceMass": enforce_mass,
    "EnforceValues": enforce_values,
    "Polar": polar,
    "Project": project,
    "Residual": residual,
}


def upgraded(layer_class: type, state: State) -> FromRecipe:
    """Takes the layer's own attributes out of `state`. Those of a user's subclass stay."""
    kind = [base.__name__ for base in layer_class.__mro__ if base.__name__ in UPGRADES][-1]
    try:
        return UPGRADES[kind](state)
    except InputError as error:
        raise InputError(
            f"this {kind} was saved by divfree 0.1.0, with an argument that is now refused: "
            f"{error}. To keep the model's weights, load it with 0.1.0 and save its state_dict"
        ) from None
