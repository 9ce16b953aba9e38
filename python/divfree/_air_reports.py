"""The reports of `check_air` and `enforce_air`.

An attribute has the name and the meaning of the key in the program's JSON. It is None where the
program leaves that key out. Arrays have an entry for each sample and time.
"""

from dataclasses import dataclass

from divfree._arrays import Array
from divfree._reports import BeforeAndAfter


@dataclass(frozen=True)
class Total:
    """The first mass in kg, its mean pressure in Pa, and the drift of the largest size."""

    first: float
    pressure: float
    drift_pa: float
    drift_percent: float


@dataclass(frozen=True)
class TotalByFrame:
    mass: Array
    drift_pa: Array
    drift_percent: Array


@dataclass(frozen=True)
class Drift:
    value: float
    floor: float
    verdict: str


@dataclass(frozen=True)
class Negatives:
    """The number of the input's negative values. Only a check gives the lowest."""

    count: int
    lowest: float | None


@dataclass(frozen=True)
class Floors:
    drift: Array


@dataclass(frozen=True)
class CheckedAirFrames:
    mass: Array
    drift: Array | None
    floor: Floors | None
    dry_air: TotalByFrame | None
    water: TotalByFrame | None
    tracer: TotalByFrame | None
    negatives: Array


@dataclass(frozen=True)
class AirCheck:
    verdict: str
    """One of "pass", "violation" and "cannot judge"."""
    tolerance: float
    drift: Drift | None
    dry_air: Total | None
    water: Total | None
    tracer: Total | None
    negative: Negatives
    area: float
    frames: CheckedAirFrames
    notes: tuple[str, ...]


@dataclass(frozen=True)
class RepairedAirFrames:
    target: Array
    mass_before: Array
    mass_after: Array
    drift_before: Array
    drift_after: Array
    shift_pa: Array
    scaling_percent: Array
    negatives: Array


@dataclass(frozen=True)
class AirRepair:
    drift: BeforeAndAfter
    shift_pa: float
    """The largest constant that was added to the surface pressure."""
    scaling_percent: float
    """The largest change of a constituent's positive values."""
    negative: Negatives
    frames: RepairedAirFrames
    notes: tuple[str, ...]
