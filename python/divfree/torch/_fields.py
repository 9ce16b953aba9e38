"""Layers whose output is divergence-free."""

from typing import Any, TypeAlias, Unpack

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from divfree._arrays import FieldShape
from divfree._errors import InputError
from divfree._options import GridOrMeshOptions, Options
from divfree._potentials import CurlMap
from divfree._projection import Projector, as_affine
from divfree.torch._bridge import apply

Field: TypeAlias = Tensor | tuple[Tensor, ...]


def parts(field: Field) -> list[Tensor]:
    return list(field) if isinstance(field, tuple) else [field]


class Project(torch.nn.Module):
    """Gives the nearest divergence-free field. The arguments are those of `divfree.Projector`."""

    def __init__(
        self,
        shape: FieldShape,
        *,
        axes: str,
        density: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        balance: bool = False,
        solver_tol: float = 1e-10,
        norm: str = "points",
        spread: str | bool = "on",
        **geometry: Unpack[Options],
    ) -> None:
        super().__init__()
        self.projector = Projector(
            shape,
            axes=axes,
            density=density,
            weight=weight,
            balance=balance,
            solver_tol=solver_tol,
            norm=norm,
            spread=spread,
            **geometry,
        )

    def forward(self, u: Field, boundary_values: Field | None = None) -> Any:
        """Gradients reach both arguments. `boundary_values` broadcasts against `u`."""
        given = parts(u)
        held = [] if boundary_values is None else parts(boundary_values)
        if len(held) not in (0, len(given)):
            raise InputError("`boundary_values` is not laid out like the field. Give it alike")
        held = [torch.as_tensor(b).expand_as(a) for b, a in zip(held, given, strict=False)]
        v = apply(as_affine(self.projector, bool(held)), given + held)
        return v if isinstance(u, tuple) else v[0]


class Curl(torch.nn.Module):
    """Gives the flow of a stream function or a vector potential, as `divfree.curl` does."""

    def __init__(
        self, shape: FieldShape, *, axes: str, **geometry: Unpack[GridOrMeshOptions]
    ) -> None:
        super().__init__()
        self._curl = CurlMap(shape, axes, geometry)

    def forward(self, potential: Field) -> Any:
        u = apply(self._curl.as_affine(), parts(potential))
        return u if len(u) > 1 else u[0]
