"""The reports of `project`, `curl` and `decompose`.

An attribute has the name and the meaning of the key in the program's JSON. It is None where the
program leaves that key out. Arrays have an entry for each sample and time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar, get_args, get_origin

import numpy as np

from divfree import _core
from divfree._arrays import Array, Shape

Report = TypeVar("Report")


@dataclass(frozen=True)
class BeforeAndAfter:
    before: float
    after: float


@dataclass(frozen=True)
class SecondDivergence(BeforeAndAfter):
    """The divergence by a scheme that was not enforced."""

    scheme: str


@dataclass(frozen=True)
class Divergence(BeforeAndAfter):
    """The largest relative divergence of any frame."""

    second: SecondDivergence


@dataclass(frozen=True)
class Unreached:
    """The values that count but are in no balance, and the whole regions among them."""

    count: int
    share: float
    regions: int


@dataclass(frozen=True)
class WorstDivergence:
    sample: int
    frame: int
    place: tuple[float, ...]


@dataclass(frozen=True)
class WorstChange:
    sample: int
    frame: int
    value: float


@dataclass(frozen=True)
class WorstValue:
    """Where one value changed most, and by what share of a typical value."""

    sample: int
    frame: int
    place: tuple[float, ...]
    relative: float


@dataclass(frozen=True)
class Worst:
    divergence: WorstDivergence
    change: WorstChange
    largest_change: WorstValue


@dataclass(frozen=True)
class FixedAdjustment:
    """The net outflow that was removed from the fixed values, and their largest change."""

    imbalance: float
    adjustment: float


@dataclass(frozen=True)
class SourceAdjustment:
    """The largest change of the source, which removed what no field can match."""

    adjustment: float


@dataclass(frozen=True)
class ErrorInOneMeasure(BeforeAndAfter):
    """The distances to the reference of the input, the result and the reference's projection."""

    reference_moved: float


@dataclass(frozen=True)
class Errors(ErrorInOneMeasure):
    gradient: ErrorInOneMeasure
    shear: ErrorInOneMeasure | None
    largest: ErrorInOneMeasure
    reference_moved_by: dict[str, float] | None


@dataclass(frozen=True)
class ProjectedFrames:
    divergence_before: Array
    divergence_after: Array
    change: Array
    largest_change: Array
    gradient_change: Array
    shear_change: Array | None
    error_before: Array | None
    error_after: Array | None
    flux_after: dict[str, Array]


@dataclass(frozen=True)
class ProjectionReport:
    """What a projection did, as project_divfree reports it.

    `flux` is the outflow through each side in the frame that changed most. `spread` is "on", "off",
    "off at walls" or "off at fixed sides", and None if no side would spread a mismatch.
    """

    scheme: str
    divergence: Divergence
    change: float
    gradient_change: float
    shear_change: float | None
    largest_change: float
    error: Errors | None
    flux: dict[str, BeforeAndAfter]
    unreached: Unreached
    spread: str | None
    fixed: FixedAdjustment
    source: SourceAdjustment
    worst: Worst
    solver: str
    passes: int
    iterations: int
    frames: ProjectedFrames
    notes: tuple[str, ...]


@dataclass(frozen=True)
class CurlDivergence:
    """The largest relative divergence; and the same with the walls held, if they are disobeyed."""

    after: float
    with_walls: float | None


@dataclass(frozen=True)
class CurlReport:
    """What reconstruct_curl reports. `flux` is the outflow through each side in the first frame."""

    scheme: str
    divergence: CurlDivergence
    flux: dict[str, float]
    mean_vorticity: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Shares:
    solenoidal: float
    irrotational: float
    harmonic: float


@dataclass(frozen=True)
class Energies(Shares):
    total: float


@dataclass(frozen=True)
class EnergiesByFrame:
    solenoidal: Array
    irrotational: Array
    harmonic: Array
    total: Array


@dataclass(frozen=True)
class DecomposedFrames:
    energy: EnergiesByFrame


@dataclass(frozen=True)
class StreamFunctionFit:
    """The largest share of the divergence-free part, in any frame, that the function misses."""

    misfit: float


@dataclass(frozen=True)
class DecompositionReport:
    """What decompose_field reports. `energy` is the mean over the frames."""

    scheme: str
    energy: Energies
    share: Shares
    streamfunction: StreamFunctionFit | None
    unreached: Unreached
    frames: DecomposedFrames
    notes: tuple[str, ...]


def make_report(
    kind: type[Report], data: _core.ReportData, frames: Shape, notes: Sequence[str]
) -> Report:
    """Arranges the core's figures. `notes` on how the input was read come before the core's."""
    tree: dict[str, Any] = {"notes": tuple(dict.fromkeys([*notes, *data.notes]))}
    for (*path, name), value in data.figures:
        node = tree
        for level in path:
            node = node.setdefault(level, {})
        if isinstance(value, list):
            node[name] = np.reshape(value, frames) if path[0] == "frames" else tuple(value)
        else:
            node[name] = value
    report: Report = _filled(kind, tree)
    return report


def _filled(annotation: Any, entries: Any) -> Any:
    """Nested dicts as the type that an annotation names, which may allow None."""
    if not isinstance(entries, Mapping):
        return entries
    if get_origin(annotation) is dict:
        return {name: _filled(get_args(annotation)[1], entry) for name, entry in entries.items()}
    if not (isinstance(annotation, type) and is_dataclass(annotation)):
        return _filled(get_args(annotation)[0], entries)
    return annotation(**{f.name: _filled(f.type, entries.get(f.name)) for f in fields(annotation)})
