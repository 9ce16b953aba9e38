"""Fields from potentials, and back."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Unpack, overload

from divfree import _core
from divfree._arrays import (
    Array,
    FieldLike,
    FieldShape,
    arrays_of,
    packed,
    require_finite,
    shapes_of,
    stored_like,
)
from divfree._errors import InputError
from divfree._geometry import Geometry
from divfree._halo import fill_halo
from divfree._labelled import Labelled, is_labelled, takes_xarray
from divfree._layout import Layout
from divfree._options import FunctionOptions, assignment_text
from divfree._reports import CurlReport, DecompositionReport, make_report

OBSTACLES = ("mask", "solid", "solid_distance")


def has_obstacles(keywords: Mapping[str, Any]) -> bool:
    return any(keywords.get(name) is not None for name in OBSTACLES)


def settings_of(keywords: Mapping[str, Any]) -> _core.PotentialSettings:
    """The keywords from which the core decides where a potential and its field sit."""
    names = ("scheme", "location", "faces", "ends", "surface")
    texts = {
        name: assignment_text(keywords[name]) for name in names if keywords.get(name) is not None
    }
    return _core.PotentialSettings(texts, has_obstacles(keywords))


class DerivativeMap:
    """The map from a potential or a vorticity to its vector field.

    If the potential's `values` are given, they are surveyed as reconstruct_curl surveys them.
    """

    def __init__(
        self,
        layout: Layout,
        kind: _core.PotentialKind,
        keywords: Mapping[str, Any],
        values: Sequence[Array] | None = None,
    ) -> None:
        settings = settings_of(keywords)
        own = {**keywords, **settings.keywords(kind)}
        self.is_vector = layout.count > 1
        field_kind = _core.FieldKind.potential if self.is_vector else _core.FieldKind.scalar
        self.geometry = Geometry(layout, field_kind, own, values=values)
        self.core = _core.Reconstruction(self.geometry.core, kind, settings)
        if layout.count != self.core.potential_components():
            raise InputError(
                f"the potential has {layout.count} component{'s' * self.is_vector} in "
                f"{self.geometry.dimension}-D. A curl takes a scalar in 2-D and a vector in 3-D, "
                "and a gradient a scalar. Check `axes`"
            )

    def require_open_sides(self, other_remedy: str = "") -> None:
        """Without a report, nothing would say that the field crosses a closed side."""
        if self.core.may_cross_sides():
            raise InputError(
                "a derivative holds no values on a side: flow crosses a wall unless the potential "
                "is constant along it. Make it so, as enforce_values does, and leave the side "
                f"open{other_remedy}"
            )

    def field_layout(self, potential: Layout) -> Layout:
        return potential.holding_inside(self.core.field_shapes(), apart=len(potential.shapes) > 1)

    def views(self, potential: Sequence[Array]) -> tuple[list[Array], list[Array], list[Array]]:
        """New arrays for the field, then the core's views of the potential and of those arrays."""
        layout = self.geometry.layout.fitted([array.shape for array in potential])
        flow = self.field_layout(layout)
        u = flow.empty()
        return u, layout.views(potential, self.is_vector), flow.views(u, True)


class CurlMap:
    """The curl as a linear map for a layer, on a geometry without obstacles or a halo."""

    def __init__(self, shape: FieldShape, axes: str, keywords: Mapping[str, Any]) -> None:
        layout = Layout.parse(axes, shapes_of(shape))
        self._derivative = DerivativeMap(layout, _core.PotentialKind.curl, keywords)
        self._derivative.require_open_sides()
        self.flow = self._derivative.field_layout(self._derivative.geometry.layout)

    def apply(self, potential: Sequence[Array]) -> list[Array]:
        u, *views = self._derivative.views(potential)
        self._derivative.core.apply(*views)
        return stored_like(u, potential)

    def transposed(self, gradient: Sequence[Array]) -> list[Array]:
        derivative = self._derivative
        flow = self.flow.fitted([array.shape for array in gradient])
        layout = derivative.geometry.layout.with_frames(*flow.extents("nt"))
        result = layout.empty()
        views = flow.views(gradient, True), layout.views(result, derivative.is_vector)
        derivative.core.transposed(*views)
        return stored_like(result, gradient)


@overload
def curl(
    potential: FieldLike,
    *,
    axes: str,
    gradient: bool = False,
    vorticity: bool = False,
    return_report: Literal[True],
    **geometry: Unpack[FunctionOptions],
) -> tuple[Any, CurlReport]: ...
@overload
def curl(
    potential: FieldLike,
    *,
    axes: str,
    gradient: bool = False,
    vorticity: bool = False,
    return_report: Literal[False] = False,
    **geometry: Unpack[FunctionOptions],
) -> Any: ...
@overload
def curl(potential: Labelled, **keywords: Any) -> Any: ...
@takes_xarray("potential")
def curl(
    potential: FieldLike,
    *,
    axes: str,
    gradient: bool = False,
    vorticity: bool = False,
    return_report: bool = False,
    **geometry: Unpack[FunctionOptions],
) -> Any:
    """(∂ψ/∂y, −∂ψ/∂x) in 2-D and ∇×A in 3-D, which the scheme's divergence annihilates.

    On a sphere the sign is that of meteorology, with u = −∂ψ/∂y.
    With `gradient` it is −∇φ, and with `vorticity` the 2-D flow that has it. The components lie
    along the axis c, or last if there is none; they are a tuple if they differ in shape. They are
    NaN outside a mask and inside a solid. With `return_report`, the result is (field, report).
    """
    kind = _core.potential_kind(bool(gradient), bool(vorticity))
    arrays = arrays_of(potential, "potential")
    layout = Layout.parse(axes, [array.shape for array in arrays])
    derivative = DerivativeMap(layout, kind, geometry, arrays)
    if not return_report:
        derivative.require_open_sides("; or pass return_report=True to learn whether it is")
    require_finite_if_all_count(arrays, "potential", derivative.geometry)
    u, given, result = derivative.views(arrays)
    data = derivative.core.rebuild(given, result, bool(return_report))
    fill_halo(derivative.field_layout(derivative.geometry.layout), u, is_vector=True)
    field = packed(stored_like(u, arrays))
    if not return_report:
        return field
    return field, make_report(CurlReport, data, layout.frames, derivative.geometry.notes)


def require_finite_if_all_count(arrays: Sequence[Array], name: str, geometry: Geometry) -> None:
    """Names the index of a bad value. Where only some values count, the core finds it instead."""
    if geometry.volumes().all():
        require_finite(arrays, name)


class PartsTuple(NamedTuple):
    solenoidal: Any
    irrotational: Any
    harmonic: Any
    potential: Any
    phi: Any


class Parts(PartsTuple):
    """Orthogonal parts that sum to a field, with solenoidal = ∇×potential, irrotational = −∇phi.

    It unpacks as those five. In 2-D, `streamfunction` is that of solenoidal + harmonic, and
    `streamfunction_misfit` the largest share of that flow, in any frame, which it misses.
    """

    streamfunction: Any = None
    streamfunction_misfit: float | None = None

    @property
    def chi(self) -> Any:
        """The velocity potential of meteorology, −phi, with irrotational = ∇chi."""
        chi = -self.phi
        return chi.rename("chi") if is_labelled(chi) else chi


def layouts_of_parts(geometry: Geometry) -> dict[str, Layout]:
    """The layout of each member of Parts that a field of this geometry has."""
    layout = geometry.layout
    shapes = _core.shapes_of_parts(geometry.core)
    is_tuple = len(layout.shapes) > 1
    phi = layout.holding_inside(shapes["phi"], apart=True)
    # Where the parts sit on other points than the field, all their components have φ's shape.
    is_moved = phi.extents(phi.space) != geometry.shape
    part = layout.holding_inside(shapes["phi"] * layout.count, is_tuple) if is_moved else layout
    potential = layout.holding_inside(
        shapes["potential"], apart=is_tuple or geometry.dimension == 2
    )
    layouts = dict(zip(Parts._fields, (part, part, part, potential, phi), strict=True))
    return layouts | {"streamfunction": potential} if geometry.dimension == 2 else layouts


@overload
def decompose(
    u: FieldLike, *, axes: str, return_report: Literal[True], **geometry: Unpack[FunctionOptions]
) -> tuple[Parts, DecompositionReport]: ...
@overload
def decompose(
    u: FieldLike,
    *,
    axes: str,
    return_report: Literal[False] = False,
    **geometry: Unpack[FunctionOptions],
) -> Parts: ...
@overload
def decompose(u: Labelled, **keywords: Any) -> Any: ...
@takes_xarray("u")
def decompose(
    u: FieldLike, *, axes: str, return_report: bool = False, **geometry: Unpack[FunctionOptions]
) -> Parts | tuple[Parts, DecompositionReport]:
    """Splits a field as decompose_field does. With `return_report`, the result is (parts, report).

    On a mesh the parts are cell values, so values on its nodes are first averaged to the cells.
    """
    arrays = arrays_of(u, "u")
    keywords = {**geometry, **settings_of(geometry).keywords(None)}
    layout = Layout.parse(axes, [array.shape for array in arrays])
    domain = Geometry(layout, _core.FieldKind.vector, keywords, values=arrays)
    require_finite_if_all_count(arrays, "u", domain)
    layouts = layouts_of_parts(domain)
    results = {name: own.empty() for name, own in layouts.items()}
    data = _core.decompose(
        domain.core,
        domain.layout.views(arrays, True),
        {name: own.views(results[name], own.count > 1) for name, own in layouts.items()},
        bool(return_report),
    )
    for name, own in layouts.items():
        fill_halo(own, results[name], is_vector=own.count > 1)
    members = {name: packed(stored_like(result, arrays)) for name, result in results.items()}
    parts = Parts(*(members[name] for name in Parts._fields))
    if "streamfunction" in members:
        figures = {tuple(path): value for path, value in data.figures}
        parts.streamfunction = members["streamfunction"]
        parts.streamfunction_misfit = figures["streamfunction", "misfit"]
    if not return_report:
        return parts
    return parts, make_report(DecompositionReport, data, layout.frames, domain.notes)
