"""The layers for JAX: as classes like those for PyTorch, and as functions of a field and keywords.

What a class takes at its call may be traced, and other keywords are constants. The functions keep
their most recent set-ups.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import jax
import numpy as np

from divfree._arrays import Shape
from divfree._layers import public
from divfree._layers.options import CurlOptions, MassOptions, ProjectOptions, ValuesOptions
from divfree._projection import Projector
from divfree.jax._framework import Function

__all__ = [
    "Curl",
    "EnforceMass",
    "EnforceValues",
    "Project",
    "Residual",
    "curl",
    "enforce_mass",
    "enforce_values",
    "project",
    "residual",
    "wrap",
]


class Project(public.Project[jax.Array], Function):
    __doc__ = public.Project.__doc__


class Curl(public.Curl[jax.Array], Function):
    __doc__ = public.Curl.__doc__


class EnforceMass(public.EnforceMass[jax.Array], Function):
    __doc__ = public.EnforceMass.__doc__


class EnforceValues(public.EnforceValues[jax.Array], Function):
    __doc__ = public.EnforceValues.__doc__


class Residual(public.Residual[jax.Array], Function):
    __doc__ = public.Residual.__doc__


def _shapes(field: Any) -> list[Shape]:
    return [np.shape(part) for part in (field if isinstance(field, tuple) else [field])]


def _take_solids(keywords: Any, axes: str) -> dict[str, Any]:
    """A solid goes to the call if it is traced, or if it has more axes than those of space."""
    dimensions = sum(letter in "xyzp" for letter in axes)
    solids = {name: keywords[name] for name in ("solid", "solid_distance") if name in keywords}
    return {
        name: keywords.pop(name)
        for name, solid in solids.items()
        if isinstance(solid, jax.core.Tracer) or np.ndim(solid) > dimensions
    }


def project(
    u: Any, *, axes: str, boundary_values: Any = None, **keywords: Unpack[ProjectOptions]
) -> Any:
    """The nearest divergence-free field, as `Project` gives it."""
    solids = _take_solids(keywords, axes)
    return Project(_shapes(u), axes=axes, **keywords)(u, boundary_values, **solids)


def curl(potential: Any, *, axes: str, **keywords: Unpack[CurlOptions]) -> Any:
    """The flow of a potential, as `Curl` gives it."""
    return Curl(_shapes(potential), axes=axes, **keywords)(potential)


def enforce_mass(
    density: Any, *, axes: str, mass: Any = "first", **keywords: Unpack[MassOptions]
) -> Any:
    """The density with that total, as `EnforceMass` gives it."""
    solids = _take_solids(keywords, axes)
    return EnforceMass(np.shape(density), axes=axes, **keywords)(density, mass, **solids)


def enforce_values(u: Any, *, axes: str, **keywords: Unpack[ValuesOptions]) -> Any:
    """The field with its boundary and initial values, as `EnforceValues` gives it."""
    return EnforceValues(np.shape(u), axes=axes, **keywords)(u)


def residual(
    u: Any,
    *,
    equation: str | Sequence[str],
    axes: str,
    param: Mapping[str, Any] | None = None,
    **keywords: Any,
) -> Any:
    """The mean square residual, as `Residual` gives it. The values in `param` may be traced."""
    return Residual(equation, np.shape(u), axes=axes, **keywords)(u, **(param or {}))


def wrap(projector: Projector) -> Project:
    """The layer that has a projector's arguments."""
    arguments, keywords = projector._arguments
    return Project(*arguments, **keywords)
