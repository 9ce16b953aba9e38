"""The compiled extension. Each array of a field has five axes: sample, time and three of space."""

import enum
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

_Array = NDArray[np.float64]
_Field = Sequence[_Array]

__version__: str

def parse_numbers(text: str, option: str, /) -> list[float]: ...
def difference_weights(places: Sequence[float], order: int, /) -> list[float]: ...

class NumberType(enum.Enum):
    integer = 0
    float16 = 1
    float32 = 2
    float64 = 3

class NumberArray:
    @staticmethod
    def of(values: _Array, stored_as: NumberType, name: str, /) -> NumberArray: ...

class GeometrySpec:
    allows_fixed_mask_edge: bool
    def set_spacing(self, value: Sequence[float], /) -> None: ...
    def set_origin(self, value: Sequence[float], /) -> None: ...
    def set_shape(self, value: Sequence[float], /) -> None: ...
    def set_coords(self, value: Sequence[NumberArray], /) -> None: ...
    def set_points(self, value: NumberArray, /) -> None: ...
    def set_cells(self, value: NumberArray, /) -> None: ...
    def set_tags(self, value: NumberArray, /) -> None: ...
    def set_geometry(self, value: str, /) -> None: ...
    def set_radial(self, value: str, /) -> None: ...
    def set_planet_radius(self, value: float, /) -> None: ...
    def set_location(self, value: str, /) -> None: ...
    def set_faces(self, value: str, /) -> None: ...
    def set_face_coords(self, value: Sequence[NumberArray], /) -> None: ...
    def set_crop(self, value: str, /) -> None: ...
    def set_scheme(self, value: str, /) -> None: ...
    def set_ends(self, value: str, /) -> None: ...
    def set_surface(self, value: str, /) -> None: ...
    def set_bc(self, value: str | Mapping[str, str], /) -> None: ...
    def set_endpoint(self, value: str | Mapping[str, str], /) -> None: ...
    def add_tag(
        self, name: str, faces: Sequence[Sequence[int]], nodes: Sequence[int], /
    ) -> None: ...
    def add_mask(self) -> None: ...
    def add_solid(self, is_distance: bool, /) -> None: ...

class FieldKind(enum.Enum):
    vector = 0
    scalar = 1
    potential = 2
    any = 3

class Halo:
    def kept(self, axis: int, extent: int, /) -> list[int]: ...
    def sources(self, axis: int, extent: int, /) -> list[int]: ...
    def around(self, shape: Sequence[int], /) -> list[int]: ...
    def round_field(self, shapes: Sequence[Sequence[int]], /) -> Halo: ...

class Resolution:
    halo: Halo | None
    scalar_shape: list[int]
    space: str
    unflattened: list[int] | None
    reversed: list[bool]
    is_vector: bool
    third_component: int | None
    third_may_vary: bool
    xyz_order: list[int]
    steps: list[int] | None
    advice: list[str]

def resolve(
    spec: GeometrySpec,
    kind: FieldKind,
    space: str,
    shapes: Sequence[Sequence[int]],
    labels: Sequence[str],
    /,
) -> Resolution: ...

class Geometry:
    @staticmethod
    def of(resolution: Resolution, mask: _Array | None, solid: _Array | None, /) -> Geometry: ...
    def has_side(self, kind: str, /) -> bool: ...
    def volumes(self, result: _Array, /) -> None: ...

class Findings:
    notes: list[str]
    warnings: list[str]
    has_repeated_end: bool

class Survey:
    @staticmethod
    def of(resolution: Resolution, kind: FieldKind, precision: float, frames: int, /) -> Survey: ...
    def next_frame(self) -> int | None: ...
    def add(self, geometry: Geometry, u: _Field, /) -> None: ...
    def conclude(self, resolution: Resolution, spec: GeometrySpec, axes: str, /) -> Findings: ...

def require_zero_third(
    third: _Array, others: Sequence[_Array], precision: float, label: str, /
) -> None: ...
def require_no_halo(
    resolution: Resolution, components: Sequence[_Array], precision: float, /
) -> None: ...

class ReportData:
    figures: list[tuple[list[str], Any]]
    notes: list[str]

class Correction:
    def __init__(self, geometry: Geometry, norm: str, spread: str, /) -> None: ...
    def depends_on_data(self) -> bool: ...
    def survey(self, geometry: Geometry, u: _Field, boundary: _Field, /) -> None: ...
    def spread_sides(self) -> tuple[bool, bool]: ...

class Companions:
    def __init__(
        self,
        boundary_values: _Field,
        source: _Field,
        density: _Field,
        times: Sequence[float],
        balance: bool,
        fixed_precision: float,
        source_precision: float,
        density_precision: float,
    ) -> None: ...

class Stencil:
    shape: tuple[int, int]
    def entries(self) -> list[tuple[int, int, float]]: ...

class AxisFactors:
    difference: Stencil
    area: Stencil
    normal_gradient: Stencil
    tangential_gradient: Stencil
    steps: list[float]
    wavenumbers: list[float]
    modes: _Array
    stiffness: list[float]
    mass: list[float]
    positions: list[float]
    pole_rows: list[int]
    waves: list[AxisFactors]

class SideFactors:
    component: int
    axis: int
    read: Stencil
    lift: Stencil

class ModePartFactors:
    side: SideFactors
    weights: list[float]
    change: list[float]

class StepFactors:
    component: int
    read: list[Stencil]
    extend: list[Stencil]

class BoxFactors:
    axes: list[AxisFactors]
    fixed_sides: list[SideFactors]
    walls: list[SideFactors]
    seams: list[tuple[SideFactors, SideFactors]]
    modes: list[list[ModePartFactors]]
    inverse_coupling: list[float]
    closed_area: float
    mismatch_steps: list[StepFactors]
    leak_steps: list[StepFactors]

class TermFactors:
    source: int
    target: int
    first: list[Stencil]
    last: list[Stencil]
    fourier_axis: int | None
    wavenumbers: list[float]

def rounding_imbalance(precision: float, /) -> float: ...
def columns_of_nodes(geometry: Geometry, /) -> list[int]: ...

class Projector:
    def __init__(
        self,
        geometry: Geometry,
        correction: Correction,
        tolerance: float,
        density: _Array | None,
        weight: _Array | None,
        takes_source: bool,
    ) -> None: ...
    def unreached(self) -> int: ...
    def factors(self, longest_dense_axis: int, /) -> BoxFactors | None: ...
    def project(self, u: _Field, v: _Field, companions: Companions, /) -> None: ...
    def project_and_report(
        self, u: _Field, v: _Field, companions: Companions, reference: _Field, is_float32: bool, /
    ) -> ReportData: ...
    def adjoint(self, gradient: _Field, result: _Field, values_given: bool, /) -> None: ...
    def divergence(self, u: _Field, result: _Array, /) -> None: ...

class PotentialKind(enum.Enum):
    curl = 0
    gradient = 1
    vorticity = 2

def potential_kind(gradient: bool, vorticity: bool, /) -> PotentialKind: ...

class PotentialSettings:
    def __init__(self, given: Mapping[str, str], has_obstacles: bool, /) -> None: ...
    def keywords(self, kind: PotentialKind | None) -> dict[str, str | None]: ...

class Reconstruction:
    def __init__(
        self, potential: Geometry, kind: PotentialKind, settings: PotentialSettings, /
    ) -> None: ...
    def potential_components(self) -> int: ...
    def field_shapes(self) -> list[list[int]]: ...
    def may_cross_sides(self) -> bool: ...
    def factors(self) -> list[TermFactors] | None: ...
    def apply(self, potential: _Field, u: _Field, /) -> None: ...
    def transposed(self, gradient: _Field, result: _Field, /) -> None: ...
    def rebuild(self, potential: _Field, u: _Field, reports: bool, /) -> ReportData: ...

def shapes_of_parts(geometry: Geometry, /) -> dict[str, list[list[int]]]: ...
def decompose(
    geometry: Geometry, u: _Field, results: Mapping[str, _Field], reports: bool, /
) -> ReportData: ...

class FlowKind(enum.Enum):
    none = 0
    velocity = 1
    momentum = 2

class MassTarget(enum.Enum):
    first = 0
    given = 1
    budget = 2
    reference = 3

MASS_METHODS: list[str]

def choose_flow(has_velocity: bool, has_momentum: bool, /) -> FlowKind: ...
def named_target(text: str, /) -> MassTarget | None: ...
def choose_check_target(
    asked: MassTarget | None, has_density: bool, has_reference: bool, /
) -> MassTarget: ...
def choose_repair_target(
    asked: MassTarget | None, has_density: bool, flow: FlowKind, /
) -> MassTarget: ...
def require_matching_references(
    has_density: bool, flow: FlowKind, has_reference: bool, has_reference_flow: bool, /
) -> None: ...

class MassArrays:
    def __init__(
        self,
        geometry: Geometry,
        density: _Array | None,
        flow: _Field,
        flow_kind: FlowKind,
        times: Sequence[float] | None,
        /,
    ) -> None: ...
    def add_source(self, source: _Array, /) -> None: ...
    def check(
        self,
        target: MassTarget,
        reference: _Array | None,
        reference_flow: _Field,
        totals: _Array | None,
        precisions: Sequence[float],
        tolerance: float | None,
        /,
    ) -> dict[str, Any]: ...
    def write_targets(self, settings: RepairSettings, targets: _Array, /) -> None: ...

class RepairSettings:
    def __init__(
        self, low: float | None, high: float | None, method: str, is_float32: bool, /
    ) -> None: ...
    def repair(
        self,
        density: _Array,
        geometry: Geometry,
        targets: _Array,
        result: _Array,
        wants_report: bool,
        /,
    ) -> dict[str, Any]: ...
    def bounds(self) -> tuple[float, float]: ...
    def require_repair(self, density: _Array, volumes: _Array, target: float, /) -> None: ...

# The row, column and value of each entry of a matrix, by the letter of its axis.
_AxisMatrices = dict[str, list[tuple[int, int, float]]]

class ValueSpec:
    boundary: str
    neumann: str
    initial: str
    symmetry: str
    blend: float
    blend_time: float
    scalars: bool

class ConditionSummary:
    before: list[float]
    after: list[float]
    contradiction: list[float] | None

class ValueSummary:
    conditions: list[ConditionSummary | None]
    """The summaries of the initial, symmetry, boundary, periodic and Neumann conditions."""
    is_exact: bool
    changes: list[float]
    change: float
    largest_change: float
    notes: list[str]

class Values:
    def __init__(
        self,
        geometry: Geometry,
        spec: ValueSpec,
        components: int,
        has_time_axis: bool,
        times_known: bool,
        times: Sequence[float],
        /,
    ) -> None: ...
    def write_marks(self, marks: _Field, /) -> None: ...
    def apply(self, u: _Field, v: _Field, /) -> None: ...
    def apply_and_measure(self, u: _Field, v: _Field, in_float32: bool, /) -> ValueSummary: ...
    def factors(self) -> _AxisMatrices: ...
    def slope_factors(
        self,
    ) -> list[
        tuple[str, _AxisMatrices, _AxisMatrices, list[tuple[_AxisMatrices, _AxisMatrices]]]
    ]: ...

class PdeSpec:
    equation: str
    initial: str
    boundary: str
    neumann: str
    forcings: list[str]
    parameters: dict[str, float]
    has_reference: bool
    tolerance: float | None

class TypedField:
    def __init__(self, arrays: _Field, precisions: Sequence[float | None], /) -> None: ...

class PdeOutcome:
    verdict: str
    worst_frame: int
    values: list[float]
    floors: list[float]
    rms: float
    largest: float

class PdeAssessment:
    verdict: str
    equations: list[PdeOutcome]
    residual: PdeOutcome
    conditions: list[PdeOutcome | None]
    """The outcomes for the initial, boundary, reference and Neumann conditions, in order."""
    amplitudes: list[float]
    tolerance: float
    coverage: float
    is_trivial: bool

class PdeCheck:
    components: list[str]
    equations: list[str]
    notes: list[str]
    frame_names: list[str]
    assessment: PdeAssessment

def parse_parameters(text: str, /) -> dict[str, float]: ...
def check_pde(
    geometry: Geometry,
    spec: PdeSpec,
    u: TypedField,
    reference: TypedField,
    component_names: Sequence[str],
    times: Sequence[float],
    selection: str,
    coordinate_precision: float,
    time_precision: float,
    /,
) -> PdeCheck: ...

class Unknown:
    component: int
    letters: str

class Vocabulary:
    labels: list[str]
    def __init__(self, geometry: Geometry, components: int, /) -> None: ...
    def unknown(self, name: str, /) -> Unknown | None: ...

def derivative_matrices(
    geometry: Geometry, unknown: Unknown, times: Sequence[float], /
) -> _AxisMatrices: ...
def equation_coordinates(geometry: Geometry, /) -> dict[str, list[float]]: ...

class IntervalRule:
    first: int
    size: int
    weights: list[float]
    basis: list[list[float]]

def interval_rules(
    times: Sequence[float], is_for_fit: bool, gap_ends: Sequence[int], /
) -> list[IntervalRule]: ...
def has_long_step(times: Sequence[float], /) -> bool: ...

class OrbitJacobian:
    def solve(self, values: Sequence[float], /) -> list[float]: ...

class Orbit:
    positions: list[list[float]]
    velocities: list[list[float]]
    angular_momentum: float
    phi0: float
    axes: list[list[float]]
    """The plane's two axes, its normal, and the x or y axis whose projection is the first."""
    gap_ends: list[int]
    """The first point after each gap in time, and after each other step that is left free."""
    slope_gap_ends: list[int]
    """The entries of `gap_ends` whose step ṙ does not reach across either."""
    unit: float
    unknowns: list[float]
    def jacobian(self) -> OrbitJacobian: ...

class OrbitFigures:
    normal: list[float]
    drift_before: float
    drift_after: float
    energy_drift_before: float
    energy_drift_after: float
    change: float
    out_of_plane: float
    extrapolated: float
    largest_turn: float
    gaps: int
    unresolved_steps: int

def measure_orbit(
    times: Sequence[float],
    original: Sequence[Sequence[float]],
    orbit: Orbit,
    mass: float,
    mu: float | None,
    /,
) -> OrbitFigures: ...
def orbit_notes(orbits: Sequence[OrbitFigures], /) -> list[str]: ...
def orbit(
    times: Sequence[float],
    points: Sequence[Sequence[float]],
    dimension: int,
    keep: str,
    mass: float,
    angular_momentum: float | None,
    phi0: float | None,
    precision: float,
    /,
) -> Orbit: ...

class VariableSet:
    @staticmethod
    def of(
        names: Sequence[str],
        find: Callable[[str], Variable | None],
        values: Callable[[str], Sequence[float]],
        /,
    ) -> VariableSet: ...

class Storage:
    def __init__(self, kind: NumberType, scale: float, offset: float, /) -> None: ...

class ConstituentNames:
    variables: list[str]

class AirNames:
    surface_pressure: str
    constituents: list[ConstituentNames]
    advice: list[str]

def find_air(
    variables: VariableSet, dry_air: bool, pressure: str, humidity: str, density: str, /
) -> AirNames: ...
def is_air_tracer(
    variables: VariableSet, density: str, pressure: str, scales: Sequence[Variable], /
) -> bool: ...

class Air:
    def __init__(
        self,
        variables: VariableSet,
        names: AirNames,
        layers: int,
        coordinate: str,
        levels: str,
        mass: str,
        storages: Sequence[Storage],
        /,
    ) -> None: ...
    def check(
        self,
        geometry: Geometry,
        pressure: _Array,
        constituents: Sequence[_Field],
        totals: _Array | None,
        tolerance: float | None,
        /,
    ) -> ReportData: ...
    def repair(
        self,
        geometry: Geometry,
        pressure: _Array,
        constituents: Sequence[_Field],
        totals: _Array | None,
        new_pressure: _Array,
        new_constituents: Sequence[_Field],
        storages: Sequence[Storage],
        /,
    ) -> ReportData: ...

class Variable:
    @staticmethod
    def of(
        name: str,
        shape: Sequence[int],
        texts: Mapping[str, str],
        numbers: Mapping[str, Sequence[float]],
        /,
    ) -> Variable: ...

class Quantity(enum.Enum):
    flow = 0
    density = 1
    stream_function = 2
    potential = 3
    vorticity = 4
    any = 5

def find_quantity(variables: Sequence[Variable], quantity: Quantity, /) -> list[int]: ...
def is_component_label(label: str, letter: str, /) -> bool: ...
def is_counter(name: str, /) -> bool: ...
def letter_of(coordinate: Variable, /) -> str: ...
def is_index(coordinate: Variable, values: Sequence[float], /) -> bool: ...
def is_level(coordinate: Variable, /) -> bool: ...
def is_lead_time(coordinate: Variable, /) -> bool: ...
def complete_axes(
    letters: Sequence[str],
    dimensions: Sequence[Variable],
    shape: Sequence[int],
    holds_vector: bool,
    is_on_sphere: bool,
    /,
) -> str: ...
def require_straight(
    coordinate: Variable,
    values: Sequence[float],
    has_axes: bool,
    has_geometry: bool,
    has_spacing: bool,
    geometry: str,
    /,
) -> None: ...
def staggering_of(centres: Sequence[float], faces: Sequence[float], shift: float, /) -> str: ...
def is_radial(coordinate: Variable, /) -> bool: ...
def has_radial_component(components: Sequence[str], /) -> bool: ...
def radius_letter(coordinates: Sequence[Variable], /) -> str: ...
def radial_component_letter(components: Sequence[str], letters: str, /) -> str: ...
def is_radial_first(components: Sequence[str], letters: str, radial: str, /) -> bool: ...
def require_radial_along(of_component: str, radial: str, /) -> None: ...
def straightened(labels: Sequence[str], letters: str, radial: str, /) -> list[str]: ...
def require_height(coordinate: Variable, /) -> None: ...
def orientation(coordinate: Variable, values: Sequence[float], vertical: Variable, /) -> float: ...
def missing_values(
    variable: Variable, kind: NumberType, bits: int, is_signed: bool, is_netcdf: bool, /
) -> tuple[list[float], float, float]: ...

class Unit:
    text: str
    def __init__(self, text: str, /) -> None: ...
    def factor_to(self, other: Unit, /) -> float | None: ...
    def __mul__(self, other: Unit, /) -> Unit: ...
    def __truediv__(self, other: Unit, /) -> Unit: ...

class UnitFactors:
    coordinates: list[float]
    vector: list[float]
    time: float
    length: Unit
    rate_fault: str

def reconcile(
    coordinates: Sequence[Variable],
    time: Variable | None,
    vector: Sequence[Variable],
    density: Variable | None,
    allows_other_quantities: bool,
    is_on_sphere: bool,
    /,
) -> UnitFactors: ...
def factor_between(given: Variable, wanted: Variable, /) -> float: ...
def factor_for(given: Variable, wanted: Unit, /) -> float: ...
def change_of_clock(given: Variable, wanted: Variable, /) -> tuple[float, float] | None: ...

class FieldCoordinate:
    @staticmethod
    def of(
        variable: Variable, values: Sequence[float], axes: Sequence[int], is_scale: bool, /
    ) -> FieldCoordinate: ...

class Graticule:
    longitude: int
    latitude: int
    is_rectilinear: bool
    axes: list[int]

def sphere_letter(coordinate: Variable, /) -> str: ...
def find_graticule(coordinates: Sequence[FieldCoordinate], /) -> Graticule | None: ...
def require_measured_totals(field: Variable, latitude: Variable, wants_totals: bool, /) -> None: ...
def factors_to_degrees(longitude: FieldCoordinate, latitude: FieldCoordinate, /) -> list[float]: ...
def stated_radius(mapping: Variable, /) -> float | None: ...
def require_components_along_grid(
    longitude: Variable, mapping: Variable, vector: Sequence[Variable], is_insisted: bool, /
) -> None: ...
def bounds_from_edges(edges: Sequence[float], /) -> list[float]: ...
def is_gaussian_weights(variable: Variable, /) -> bool: ...
def bounds_from_weights(latitudes: Sequence[float], weights: Sequence[float], /) -> list[float]: ...

class CellUse(enum.Enum):
    differences = 0
    budgets = 1
    totals = 2

def scaled(array: NumberArray, factor: float, /) -> NumberArray: ...
def absent_array(name: str, /) -> NumberArray: ...
def named_measure(field: Variable, /) -> tuple[str, bool] | None: ...
def refuse_absent_measure(field: Variable, name: str, /) -> NoReturn: ...
def refuse_changing_measure(measure: Variable, /) -> NoReturn: ...
def measure_factor(measure: Variable, is_volume: bool, length: Unit, /) -> float: ...
def require_intensive(field: Variable, /) -> None: ...

wet_shares_name: str

def require_whole_cells(wet_shares: Sequence[float], has_obstacles: bool, /) -> None: ...
def named_mapping(field: Variable, /) -> str: ...
def require_flat_map(
    field: Variable,
    projection: str,
    span: float,
    vector: Sequence[Variable],
    needs_only_totals: bool,
    /,
) -> None: ...
def state_descending(spec: GeometrySpec, axes: str, /) -> None: ...
def state_bounds(spec: GeometrySpec, bounds: Sequence[NumberArray], /) -> None: ...
def state_measure(
    spec: GeometrySpec, sizes: NumberArray, axes: str, is_volume: bool, use: CellUse, /
) -> None: ...
