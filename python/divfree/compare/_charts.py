"""Chooses the charts, and reduces each model's samples to a median and a range."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from divfree._arrays import Array
from divfree.compare._models import SHELL_WIDTH, SPECTRUM, Comparison, Curve, Key, Model

MOST_POINTS = 400  # More would enlarge the page, and show nothing new.
LARGEST = 1e100  # The arithmetic of an axis overflows not far beyond this.


@dataclass(frozen=True)
class Kind:
    """How the figures are drawn with one key, or with one first level. {} is the other levels."""

    section: str
    title: str
    meaning: str
    is_log: bool = False


LAWS, ACCURACY, TOTALS, OUTFLOWS = (
    "Conservation laws",
    "Accuracy",
    "Totals",
    "Divergence and outflow",
)
KINDS = {
    "drift": Kind(LAWS, "Drift of mass", "Relative distance of the total from its target", True),
    "dry_air.drift_pa": Kind(LAWS, "Drift of dry air in Pa", "Change of its mean surface pressure"),
    "dry_air.drift_percent": Kind(LAWS, "Drift of dry air in percent", "Change of its mass"),
    "tracer.drift_percent": Kind(LAWS, "Drift of the tracer in percent", "Change of its mass"),
    "budget": Kind(LAWS, "Budget", "Change of mass that the sides do not explain", True),
    "continuity": Kind(LAWS, "Continuity", "∂ρ/∂t + ∇·(ρu), relative to its terms", True),
    "residual": Kind(LAWS, "Residual", "∇·u, relative to its terms", True),
    "divergence": Kind(
        LAWS, "Relative divergence", "Largest |∇·u|, relative to speed / step", True
    ),
    "error": Kind(ACCURACY, "Error of the {}", "Relative distance from the reference"),
    "spectrum": Kind(ACCURACY, "Energy spectrum", "Kinetic energy in each shell, {}", True),
    "mass": Kind(TOTALS, "Mass", "∫ ρ"),
    "water.drift_pa": Kind(
        TOTALS, "Drift of water in Pa", "Change of its mean weight. It has sources"
    ),
    "water.drift_percent": Kind(
        TOTALS, "Drift of water in percent", "Change of its mass. It has sources"
    ),
    "negatives": Kind(TOTALS, "Negative values", "Their number, in the water and any tracer"),
    "kinetic_energy": Kind(TOTALS, "Kinetic energy", "½ ∫ ρ |u|²"),
    "enstrophy": Kind(TOTALS, "Enstrophy", "½ ∫ |∇ × u|²"),
    "momentum": Kind(TOTALS, "Momentum along {}", "∫ ρu"),
    "angular_momentum": Kind(TOTALS, "Angular momentum about {}", "∫ r × ρu, about the origin"),
    "divergence_rms": Kind(OUTFLOWS, "Rms divergence", "Root mean square of ∇·u", True),
    "divergence_max": Kind(OUTFLOWS, "Largest divergence", "Largest |∇·u|", True),
    "net_flux": Kind(OUTFLOWS, "Net outflow", "Through all sides together"),
    "flux": Kind(OUTFLOWS, "Side {}", "Outflow, negative where the flow enters"),
    "outlet_flux": Kind(OUTFLOWS, "Outlet {}", "Outflow, negative where the flow enters"),
}


@dataclass(frozen=True)
class Band:
    """The median and the range of the samples that are finite, and NaN where none is."""

    x: Array
    low: Array
    median: Array
    high: Array
    is_broken: Array
    """True where some sample is not finite."""


@dataclass(frozen=True)
class Chart:
    key: Key
    section: str
    title: str
    meaning: str
    x_label: str
    is_log: bool
    bands: dict[int, Band]
    """By the place of the model in `Comparison.everyone`."""
    floors: dict[int, Band]
    tolerance: float | None
    """That of a check, if all models were held to the same."""

    def is_zero(self) -> bool:
        return all(
            not (b.low.any() or b.high.any() or b.is_broken.any()) for b in self.bands.values()
        )


def reached(curves: Sequence[Curve], places: Array) -> Array:
    """For each curve, which of the places lie between its first and its last time."""
    return np.array([(curve.times[0] <= places) & (places <= curve.times[-1]) for curve in curves])


def common_places(curves: Sequence[Curve]) -> Array:
    """The times of all curves, or equal steps if the curves share too few."""
    places = np.unique(np.concatenate([curve.times for curve in curves]))
    longest = max(len(curve.times) for curve in curves)
    if longest == 1:
        return places
    if len(places) > max(2 * longest, MOST_POINTS):
        return np.linspace(places[0], places[-1], max(2 * longest, MOST_POINTS))
    # A place that no curve reaches breaks the line, which would otherwise bridge that gap.
    middles = (places[1:] + places[:-1]) / 2
    return np.union1d(places, middles[~reached(curves, middles).any(axis=0)])


def median_of_finite(table: Array) -> Array:
    """The median of each column. Unlike numpy.nanmedian, it is silent about an empty one."""
    is_empty = np.isnan(table).all(axis=0)
    return np.where(is_empty, np.nan, np.nanmedian(np.where(is_empty, 0, table), axis=0))


def band_of(curves: Sequence[Curve]) -> Band:
    """A sample counts from its first time to its last, and is interpolated between its own."""
    x = common_places(curves)
    table = np.array(
        [np.interp(x, c.times, c.values.clip(-LARGEST, LARGEST), np.nan, np.nan) for c in curves]
    )
    is_broken = (reached(curves, x) & np.isnan(table)).any(axis=0)
    band = Band(x, np.fmin.reduce(table), median_of_finite(table), np.fmax.reduce(table), is_broken)
    return band if len(x) <= MOST_POINTS else thinned(band)


def thinned(band: Band) -> Band:
    """Keeps fewer points. The range at each covers those that it replaces, so no peak is lost."""
    starts = np.linspace(0, len(band.x) - 1, MOST_POINTS).astype(int)
    return Band(
        band.x[starts],
        np.fmin.reduceat(band.low, starts),
        band.median[starts],
        np.fmax.reduceat(band.high, starts),
        np.logical_or.reduceat(band.is_broken, starts),
    )


def final_spectra(comparison: Comparison, model: Model) -> Iterator[Curve]:
    """Each sample's spectrum over the wavenumber. A logarithmic axis has no place for shell 0."""
    for spectra, widths in zip(
        model.curves[SPECTRUM], model.curves.get(SHELL_WIDTH, []), strict=False
    ):
        frame = comparison.last_frame(spectra)
        energies = spectra.values[frame, 1:]
        if energies.size > 0 and np.isfinite(widths.values[0]):
            yield Curve(widths.values[0] * np.arange(1, len(energies) + 1), energies)


def kind_name(key: Key) -> str:
    whole = ".".join(key)
    return whole if whole in KINDS else key[0]


def chart_of(comparison: Comparison, key: Key) -> Chart:
    kind, is_spectrum = KINDS[kind_name(key)], key == SPECTRUM
    bands, floors = {}, {}
    for place, model in enumerate(comparison.everyone()):
        curves = model.curves.get(key, [])
        if curves := list(final_spectra(comparison, model)) if curves and is_spectrum else curves:
            bands[place] = band_of(curves)
        if floor := model.curves.get(("floor", *key)):
            floors[place] = band_of(floor)
    findings = [model.findings.get(key[0]) for model in comparison.models]
    tolerances = {found.tolerance for found in findings if found and found.is_judged()}
    return Chart(
        key,
        kind.section,
        kind.title.format(".".join(key[1:])),
        kind.meaning.format(comparison.at_the_end()),
        "wavenumber" if is_spectrum else comparison.time_label,
        kind.is_log,
        bands,
        floors,
        tolerances.pop() if len(tolerances) == 1 else None,
    )


def charts_of(comparison: Comparison) -> list[Chart]:
    """A chart for each figure that any model has, in the order of KINDS."""
    keys = dict.fromkeys(key for model in comparison.everyone() for key in model.curves)

    def repeats_its_side(key: Key) -> bool:
        return key[0] == "outlet_flux" and (key[0], key[-1].split(":")[0] + ":2") not in keys

    chosen = [
        key
        for name in KINDS
        for key in keys
        if kind_name(key) == name and not repeats_its_side(key)
    ]
    return [chart for key in chosen if (chart := chart_of(comparison, key)).bands]
