"""The figures of `check_mass` that describe each frame, and get no verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from divfree._arrays import Array, Shape

# Each figure of the core has the levels of its key, and an entry for each frame.
CoreFigures = Sequence[tuple[Sequence[str], Sequence[Any]]]
PLAIN_FIGURES = ("mass", "kinetic_energy", "enstrophy", "divergence_rms", "divergence_max")


@dataclass(frozen=True)
class Outlet:
    """A connected patch of fluid on one side of a grid that has a mask or a solid."""

    centre: tuple[float, ...]
    area: float


@dataclass(frozen=True, kw_only=True)
class FrameFigures:
    """Arrays are by sample and time, and NaN if not measured. Without a density, ρ is 1."""

    mass: Array
    momentum: Mapping[str, Array] = field(default_factory=dict)
    """∫ ρu along "x", "y" and "z"."""
    angular_momentum: Mapping[str, Array] = field(default_factory=dict)
    """∫ r × ρu about the origin."""
    kinetic_energy: Array
    enstrophy: Array
    """½ ∫ |∇ × u|²"""
    divergence_rms: Array
    divergence_max: Array
    flux: Mapping[str, Array] = field(default_factory=dict)
    """The outflow through each side, by the side's name."""
    outlet_flux: Mapping[str, Array] = field(default_factory=dict)
    spectrum: Array | None = None
    """The kinetic energy in each shell of wavenumbers, along a further, last axis."""


def figure_entries(
    columns: CoreFigures,
    spectra: CoreFigures,
    outlets: Mapping[str, tuple[Sequence[float], float]],
    frames: Shape,
) -> dict[str, Any]:
    """Turns the core's figures into attributes of a MassCheck."""
    entries: dict[str, Any] = {}
    for (*owners, name), values in (*columns, *spectra):
        node = entries
        for owner in owners:
            node = node.setdefault(owner, {})
        node[name] = np.reshape(values, (*frames, *np.shape(values)[1:]))
    if "spectrum" in entries:
        shells = np.arange(entries["spectrum"].shape[-1])
        entries["wavenumbers"] = entries.pop("shell_width").flat[0] * shells
    if "reference" in entries:
        entries["reference"] = FrameFigures(**unmeasured(frames) | entries["reference"])
    entries["outlets"] = {name: Outlet(tuple(at), area) for name, (at, area) in outlets.items()}
    return unmeasured(frames) | entries


def unmeasured(frames: Shape) -> dict[str, Any]:
    return {name: np.full(frames, np.nan) for name in PLAIN_FIGURES}
