"""The layers as users see them. Each framework derives its classes from these."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar, Unpack

from numpy.typing import ArrayLike

from divfree._arrays import FieldShape
from divfree._layers.layer import Layer
from divfree._layers.options import (
    CurlOptions,
    MassOptions,
    ProjectOptions,
    ResidualOptions,
    ValuesOptions,
)

T = TypeVar("T")


class Public:
    """A layer is made for a `shape`. One that is given its `length` serves any resolution."""

    # The framework's class has these two. `_run` calls a method of the set-up that fits the field.
    _hold: Callable[..., None]
    _run: Callable[..., Any]

    def __init__(
        self, kind: str, shape: FieldShape | None, axes: str, keywords: Mapping[str, Any]
    ) -> None:
        super().__init__()
        self._hold(Layer.of(kind, shape, axes, keywords))


class Project(Public, Generic[T]):
    """Gives the nearest divergence-free field, as a `divfree.Projector` does."""

    def __init__(
        self, shape: FieldShape | None = None, *, axes: str, **keywords: Unpack[ProjectOptions]
    ) -> None:
        super().__init__("Project", shape, axes, keywords)

    def forward(
        self,
        u: T | tuple[T, ...],
        boundary_values: T | tuple[T, ...] | None = None,
        *,
        solid: T | ArrayLike | None = None,
        solid_distance: T | ArrayLike | None = None,
    ) -> Any:
        """`boundary_values` broadcasts against `u`, and gradients reach both.

        A solid has the axes of `u` less c. It may lack t, or both n and t.
        """
        return self._run("project", u, boundary_values, solid, solid_distance)


class Curl(Public, Generic[T]):
    """Gives the flow of a stream function or a vector potential, as `divfree.curl` does.

    The flow is in physical units. Any channels that are not the potential's follow it.
    """

    def __init__(
        self, shape: FieldShape | None = None, *, axes: str, **keywords: Unpack[CurlOptions]
    ) -> None:
        super().__init__("Curl", shape, axes, keywords)

    def forward(self, potential: T | tuple[T, ...]) -> Any:
        return self._run("curl", potential)


class EnforceMass(Public, Generic[T]):
    """Gives a density a total, within bounds, as `divfree.enforce_mass` does.

    Totals and bounds are in physical units.
    """

    def __init__(
        self, shape: Sequence[int] | None = None, *, axes: str, **keywords: Unpack[MassOptions]
    ) -> None:
        super().__init__("EnforceMass", shape, axes, keywords)

    def total(
        self,
        density: T,
        *,
        solid: T | ArrayLike | None = None,
        solid_distance: T | ArrayLike | None = None,
    ) -> T:
        """Returns the total ∫ ρ of each sample and time, in float64."""
        totals: T = self._run("total", density, solid, solid_distance)
        return totals

    def forward(
        self,
        density: T,
        mass: T | float | str = "first",
        *,
        solid: T | ArrayLike | None = None,
        solid_distance: T | ArrayLike | None = None,
    ) -> T:
        """Gradients reach `density` and `mass`. With "first", they reach the first total too."""
        result: T = self._run("repair", density, mass, solid, solid_distance)
        return result


class EnforceValues(Public, Generic[T]):
    """Makes boundary values, initial values and ends exact, as `divfree.enforce_values` does.

    The values must be on the nodes or centres of a whole grid.
    """

    def __init__(
        self, shape: Sequence[int] | None = None, *, axes: str, **keywords: Unpack[ValuesOptions]
    ) -> None:
        super().__init__("EnforceValues", shape, axes, keywords)

    def forward(self, u: T) -> T:
        result: T = self._run("enforce", u)
        return result


class Residual(Public, Generic[T]):
    """The mean square residual of equations on a grid, by the differences of check_pde.

    Components are u, v, w, p or u1, u2, ...; the third of three in 2-D is also p. Derivatives are
    written u_t or v_xy. Any other name but x, y, z, t and pi is a parameter, given in `param` or at
    each call.
    """

    def __init__(
        self,
        equation: str | Sequence[str],
        shape: Sequence[int] | None = None,
        *,
        axes: str,
        **keywords: Unpack[ResidualOptions],
    ) -> None:
        super().__init__("Residual", shape, axes, {"equation": equation, **keywords})

    def residuals(self, u: T, /, **param: T | float) -> list[T]:
        """Each equation's residual in float64, with the axes of `u` less c.

        A parameter is one number, or one for each sample.
        """
        return list(self._run("residuals", u, param))

    def forward(self, u: T, /, **param: T | float) -> T:
        """The sum over the equations of the mean square, weighted by volume, over all frames."""
        loss: T = self._run("loss", u, param)
        return loss
