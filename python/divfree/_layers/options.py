"""The keywords of each layer."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from numpy.typing import ArrayLike

from divfree._options import GridOptions, GridOrMeshOptions, Options
from divfree._values import Expressions


class LayerOptions(TypedDict, total=False):
    """Physical values are stored × `scale` + `offset`. `length` is the size of a grid's box."""

    channels: int | Sequence[int] | None
    scale: ArrayLike | None
    offset: ArrayLike | None
    length: ArrayLike | None


class ProjectOptions(LayerOptions, Options, total=False):
    density: ArrayLike | None
    weight: ArrayLike | None
    balance: bool
    solver_tol: float
    norm: str
    spread: str | bool
    kept_solids: int | None


class CurlOptions(LayerOptions, GridOrMeshOptions, total=False):
    pass


class MassOptions(LayerOptions, Options, total=False):
    min: float | None
    max: float | None
    method: str
    kept_solids: int | None


class TimeOptions(TypedDict, total=False):
    dt: float | None
    time: ArrayLike | None


class ValuesOptions(LayerOptions, GridOptions, TimeOptions, total=False):
    boundary: Expressions | None
    neumann: Expressions | None
    initial: Expressions | None
    blend: float | None
    blend_time: float | None


class ResidualOptions(LayerOptions, GridOptions, TimeOptions, total=False):
    param: Mapping[str, float] | None


class EquationOptions(ResidualOptions, total=False):
    equation: str | Sequence[str]
