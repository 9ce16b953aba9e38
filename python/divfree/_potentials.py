"""Fields from potentials, and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Unpack

from divfree import _core
from divfree._affine import Affine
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
from divfree._geometry import Geometry, surveyed
from divfree._grid import WALLS, Grid
from divfree._layout import Layout
from divfree._mesh import Mesh
from divfree._options import GridOrMeshOptions, Options, choice
from divfree._rebuilt import Rebuilt


def cells_between(nodes: _core.Axis, location: str, lone_face: _core.Faces) -> _core.Axis:
    edges = nodes.points
    first, last = edges[1] - edges[0], edges[-1] - edges[-2]
    closes = nodes.is_periodic and not nodes.repeated_end
    if closes:
        edges.append(edges[-1] + (first + last) / 2)
    if nodes.repeated_end and location == "centres":
        raise InputError("scheme box takes a periodic potential without its repeated end. Drop it")
    axis = _core.Axis.from_edges(nodes.direction, edges, first if nodes.is_uniform else 0)
    axis.sides = nodes.sides
    if closes and location == "faces":
        axis.faces = lone_face
    return axis


def is_staggered(options: GridOrMeshOptions) -> bool:
    return options.get("scheme") == "staggered" or options.get("location") == "faces"


def as_stored(options: GridOrMeshOptions, gradient: bool) -> GridOrMeshOptions:
    """The keywords of the potential's own points. Corners of cells are read as nodes."""
    if options.get("scheme") == "box" or (is_staggered(options) and not gradient):
        return {**options, "location": "nodes", "faces": None, "scheme": None}
    if is_staggered(options):
        return {**options, "location": "centres", "faces": None, "scheme": None}
    return options


class Derivative(Rebuilt):
    """The map from a potential or a vorticity to its vector field."""

    def __init__(self, shape: FieldShape, axes: str, kind: str, options: GridOrMeshOptions) -> None:
        layout = Layout.parse(axes, shapes_of(shape))
        self.kind = kind
        self.is_vector = layout.count > 1
        own = as_stored(options, kind == "gradient")
        source = Geometry(layout, self.is_vector, own, GridOrMeshOptions)
        count = 3 if kind == "curl" and source.dimension == 3 else 1
        if layout.count != count or (source.dimension == 1 and kind != "gradient"):
            raise InputError(
                f"the potential has {layout.count} component{'s' * self.is_vector} in "
                f"{source.dimension}-D. A curl takes a scalar in 2-D and a vector in 3-D, and a "
                "gradient a scalar. Check `axes`"
            )
        self._require_sides(source)
        self.layout = source.layout
        place = source.place
        if isinstance(place, Grid):
            self.target = self._open_grid(place, options)
        elif place.location == "nodes":
            self.target = place.build("centres", {})
        else:
            raise InputError("on a mesh a potential sits on the nodes. Give a value for each")
        self.core = _core.Potentials(self.target)

    def _require_sides(self, source: Geometry) -> None:
        place = source.place
        if isinstance(place, Mesh):
            kinds = {place.sides.get("", "open"), *place.sides.values()}
        else:
            kinds = {side for axis in place.axes for side in axis.sides}
        if self.kind != "vorticity" and kinds - {"open", "periodic"}:
            raise InputError(
                "a derivative holds no values on a side: flow crosses a wall unless the potential "
                "is constant along it. Make it so, as enforce_values does, and leave the side open"
            )
        if self.kind == "vorticity" and (source.dimension != 2 or kinds - {"periodic", *WALLS}):
            raise InputError(
                "vorticity determines a flow only in 2-D, with every side periodic or a wall. Pass "
                'bc="periodic" or bc="wall"'
            )

    def _open_grid(self, grid: Grid, options: GridOrMeshOptions) -> _core.Geometry:
        lone_face = _core.Faces[choice(options.get("faces") or "low", "faces", ("low", "high"))]
        axes, location = grid.axes, grid.location
        if is_staggered(options) and self.kind == "gradient":
            location = "faces"
            for axis in axes:
                axis.faces = lone_face if axis.is_periodic else axis.faces
        elif is_staggered(options) or options.get("scheme") == "box":
            location = "faces" if is_staggered(options) else "centres"
            axes = [cells_between(axis, location, lone_face) for axis in axes]
        opened = [axis.opened() for axis in axes]
        return _core.Geometry.grid(location, opened, options.get("scheme"), None)

    def _result_layout(self, layout: Layout) -> Layout:
        return layout.holding(self.target.component_shapes(), apart=len(layout.shapes) > 1)

    def apply(self, potential: Sequence[Array]) -> list[Array]:
        layout = self.layout.fitted([array.shape for array in potential])
        flow = self._result_layout(layout)
        result = flow.empty()
        views = layout.views(potential, self.is_vector), flow.views(result, True)
        if self.kind == "vorticity":
            self.core.from_vorticity(self.target, *views)
        else:
            self.core.apply(*views, self.kind == "gradient", False)
        return stored_like(result, potential)

    def transposed(self, gradient: Sequence[Array]) -> list[Array]:
        flow = self._result_layout(self.layout).fitted([array.shape for array in gradient])
        layout = self.layout.with_frames(*flow.extents("nt"))
        result = layout.empty()
        views = flow.views(gradient, True), layout.views(result, self.is_vector)
        self.core.apply(*views, self.kind == "gradient", True)
        return stored_like(result, gradient)

    def as_affine(self) -> Affine:
        return Affine(self.apply, self.apply, self.transposed)


def curl(
    potential: FieldLike,
    *,
    axes: str,
    gradient: bool = False,
    vorticity: bool = False,
    **geometry: Unpack[GridOrMeshOptions],
) -> Any:
    """(∂ψ/∂y, −∂ψ/∂x) in 2-D and ∇×A in 3-D, which the scheme's divergence annihilates.

    With `gradient` it is −∇φ, and with `vorticity` the 2-D flow that has it. The components lie
    along the axis c, or last if there is none; they are a tuple if they differ in shape.
    """
    if gradient and vorticity:
        raise InputError("`gradient` and `vorticity` each say what the field is. Drop one")
    arrays = arrays_of(potential, "potential")
    require_finite(arrays, "potential")
    geometry["endpoint"] = surveyed(arrays, axes, as_stored(geometry, gradient), False).get(
        "endpoint"
    )
    kind = "gradient" if gradient else "vorticity" if vorticity else "curl"
    return packed(Derivative([a.shape for a in arrays], axes, kind, geometry).apply(arrays))


class PartsTuple(NamedTuple):
    solenoidal: Any
    irrotational: Any
    harmonic: Any
    potential: Any
    phi: Array


class Parts(PartsTuple):
    """Orthogonal parts that sum to a field, with solenoidal = ∇×potential, irrotational = −∇phi.

    It unpacks as those five. In 2-D, `streamfunction` is that of solenoidal + harmonic, and
    `streamfunction_misfit` the largest share of that flow, in any frame, which it misses.
    """

    streamfunction: Array | None = None
    streamfunction_misfit: float | None = None


def decompose(u: FieldLike, *, axes: str, **geometry: Unpack[Options]) -> Parts:
    """Splits a field as decompose_field does. On a mesh, its values must be on the cells."""
    arrays = arrays_of(u, "u")
    if all(geometry.get(name) is None for name in ("mask", "solid", "solid_distance")):
        require_finite(arrays, "u")
    elif geometry.get("ends") == "smooth" or geometry.get("surface") == "cut":
        raise InputError(
            "beside a mask or a solid, only the staircase with one-sided ends has an exact curl. "
            "Drop `ends` and `surface`"
        )
    else:
        geometry["ends"] = geometry.get("ends") or "numpy"
        geometry["surface"] = geometry.get("surface") or "staircase"
    layout = Layout.parse(axes, [array.shape for array in arrays])
    domain = Geometry(layout, True, surveyed(arrays, axes, geometry, True))
    if domain.has_side("fixed") or domain.has_side("noslip"):
        raise InputError("a decomposition holds no values. Make each side a wall or open")
    if domain.dimension < 2:
        raise InputError("a decomposition needs 2 or 3 axes of space. Check `axes`")
    if isinstance(domain.place, Mesh) and domain.place.location == "nodes":
        raise InputError("on a mesh the parts are cell values. Give u[cells].mean(axis=1)")
    layout = domain.layout
    core = _core.Potentials(domain.core)
    is_vector = domain.dimension == 3
    shapes = core.shapes()
    if isinstance(domain.place, Mesh):
        shapes = [[len(domain.place.points)] for _ in shapes]
    corners = layout.holding(shapes, apart=not is_vector or len(arrays) > 1)
    scalars = layout.holding([domain.shape], apart=True)
    irrotational, solenoidal, potential, phi = (
        layout.empty(),
        layout.empty(),
        corners.empty(),
        scalars.empty(),
    )
    stream = [] if is_vector else corners.empty()
    misfit = core.decompose(
        domain.core,
        layout.views(arrays, True),
        layout.views(irrotational, True),
        layout.views(solenoidal, True),
        corners.views(potential, is_vector),
        scalars.views(phi)[0],
        corners.views(stream) if stream else [],
    )
    harmonic = [a - b - c for a, b, c in zip(arrays, irrotational, solenoidal, strict=True)]
    parts = [
        packed(stored_like(p, arrays)) for p in (solenoidal, irrotational, harmonic, potential)
    ]
    result = Parts(parts[0], parts[1], parts[2], parts[3], stored_like(phi, arrays)[0])
    if stream:
        result.streamfunction = stored_like(stream, arrays)[0]
        result.streamfunction_misfit = misfit
    return result
