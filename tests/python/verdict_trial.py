"""A seeded trial of both checkers on exact solutions and planted faults.

docs/verdicts.md describes it. Run as a script, with a seed if wanted, it prints that page's table.
"""

import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import divfree
import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "programs"))
from mesh_support import square

PI = np.pi
FRAMES = 21
DOMAINS = ("periodic", "open", "stretched", "walled", "mask", "mesh")
FAULTS = ("loss of 1%", "loss of 5%", "loss of 20%", "leak", "jump", "frozen", "noise")
VERDICTS = ("pass", "violation", "cannot judge")


@dataclass
class Domain:
    """The unit square. x and y are the true places of the values."""

    x: np.ndarray
    y: np.ndarray
    step: float  # The longest.
    keywords: dict


def make_domain(kind, n, rng):
    decimals = rng.choice([5, 6, 16])
    if kind == "mesh":
        points, cells, _ = square(n, seed=rng.integers(1000))
        keywords = dict(axes="t,p", points=points.round(decimals), cells=cells)
        return Domain(*points.T, 1.4 / n, keywords)
    location = "nodes" if kind == "periodic" else rng.choice(["nodes", "centres"])
    edges = np.linspace(0, 1, n + 1)
    if kind in ("stretched", "walled"):
        edges = 0.5 + np.tanh(1.1 * (2 * edges - 1)) / np.tanh(1.1) / 2
    line = edges if location == "nodes" else (edges[1:] + edges[:-1]) / 2
    x, y = np.meshgrid(line, line, indexing="ij")
    keywords = dict(axes="t,x,y", coords=2 * (edges.round(decimals),), location=location)
    if kind == "periodic":
        keywords |= dict(bc="periodic", endpoint="repeated")
    if kind == "walled":
        keywords |= dict(bc="wall")
    if kind == "mask":
        keywords |= dict(mask=np.hypot(x - 0.55, y - 0.45) > 0.15)
    return Domain(x, y, np.diff(edges).max(), keywords)


@dataclass
class Solution:
    """The field is an offset plus a pattern, which is nowhere negative."""

    pattern: np.ndarray
    flow: dict  # The keyword of check_mass that gives it.
    equation: str
    frequency: float


def carried(t, x, y, k, rng):
    a, b = rng.uniform(0.2, 0.5, 2) * 2 * PI / k
    pattern = 1 + np.sin(k * (x - a * t) + rng.uniform(0, 6)) * np.cos(k * (y - b * t))
    flow = dict(velocity=(a + 0 * pattern, b + 0 * pattern))
    return Solution(pattern, flow, f"u_t + {a}*u_x + {b}*u_y", k * (a + b))


def vortices(t, x, y, k, rng):
    """They drift, and the density is constant along their streamlines."""
    a, b = rng.uniform(0.2, 0.5, 2) * 2 * PI / k
    kx, ky = k * (x - a * t) + rng.uniform(0, 6), k * (y - b * t)
    u, v = a + 0.2 * np.sin(kx) * np.cos(ky), b - 0.2 * np.cos(kx) * np.sin(ky)
    return Solution(1 + np.sin(kx) * np.sin(ky), dict(velocity=(u, v)), "continuity", k * (a + b))


def sloshing(t, x, y, k, rng):
    """A standing sound wave, which nothing leaves at the sides."""
    omega = rng.uniform(3, 6)
    phase = omega * t + rng.uniform(0, 6)
    flux = omega * np.sin(phase) / (2 * k)
    momentum = flux * np.sin(k * x) * np.cos(k * y), flux * np.cos(k * x) * np.sin(k * y)
    pattern = 1 + np.cos(k * x) * np.cos(k * y) * np.cos(phase)
    equation = f"u_tt = {omega**2 / (2 * k**2)}*(u_xx + u_yy)"
    return Solution(pattern, dict(momentum=momentum), equation, omega)


def diffusing(t, x, y, k, rng):
    rate = rng.uniform(0.3, 1)
    decay = np.exp(-rate * t)
    flux = rate * decay / (2 * k)
    momentum = flux * np.sin(k * x) * np.cos(k * y), flux * np.cos(k * x) * np.sin(k * y)
    pattern = 1 + np.cos(k * x) * np.cos(k * y) * decay
    equation = f"u_t = {rate / (2 * k**2)}*(u_xx + u_yy)"
    return Solution(pattern, dict(momentum=momentum), equation, rate)


def spoil(pattern, fault, progress, domain, rng):
    """`progress` runs from 0 in the first frame to 1 in the last."""
    if fault.startswith("loss"):
        return pattern * (1 - float(fault[8:-1]) / 100 * progress)
    if fault == "leak":
        x, y = rng.uniform(0.15, 0.3, 2)
        hole = np.exp(-((domain.x - x) ** 2 + (domain.y - y) ** 2) / 0.015)
        return pattern - 0.05 / (0.015 * PI) * hole * progress
    if fault == "jump":
        return pattern * np.where(progress > rng.uniform(0, 1), 0.95, 1)
    if fault == "frozen":
        return pattern[:1] + 0 * progress
    return pattern + 0.05 * rng.standard_normal(pattern.shape)


def stored_times(times, rng):
    form = rng.choice(["exact", "float32 from 100", "3", "4", "6"])
    if form == "float32 from 100":
        return (100 + times).astype("f4"), 4e-6
    return (times, 0) if form == "exact" else (times.round(int(form)), 0.5 * 10.0 ** -int(form))


@dataclass
class Outcome:
    checker: str
    domain: str
    fault: str  # Or "exact".
    is_resolved: bool
    report: object
    label: str  # What is needed to look into it.


def trials(checker, number, seed):
    """Checks one exact solution, and four of its faulty versions."""
    rng = np.random.default_rng([seed, number])
    kind = DOMAINS[number % len(DOMAINS)]
    family = rng.choice([carried, vortices, sloshing, diffusing][2 * (kind == "walled") :])
    k = 2 * PI if kind == "periodic" else PI * rng.integers(1, 3)
    points_per_wave = rng.choice([9, 14, 30, 30, 36, 42])
    domain = make_domain(kind, max(12, round(points_per_wave * k / (2 * PI))), rng)
    times = np.linspace(0, rng.choice([0.6, 0.8, 0.9, 1, 3]) * rng.uniform(0.9, 1), FRAMES)
    t = times.reshape(-1, *domain.x.ndim * [1])
    solution = family(t, domain.x, domain.y, k, rng)
    offset, dtype = rng.choice([0, 2, 1000]), rng.choice(["f4", "f8"])
    stored, time_rounding = stored_times(times, rng)
    is_resolved = (
        k * domain.step <= 2 * PI / 20
        and solution.frequency * times[1] <= 2 * PI / 20
        and time_rounding <= times[1] / 200
    )
    label = f"{number}: {family.__name__}, {domain.x.shape}, offset {offset}, {dtype}"
    keywords = domain.keywords | dict(time=stored)
    flow = {key: tuple(u.astype(dtype) for u in parts) for key, parts in solution.flow.items()}
    for fault in ("exact", *(FAULTS[(4 * number + j) % len(FAULTS)] for j in range(4))):
        pattern = solution.pattern
        if fault != "exact":
            pattern = spoil(pattern, fault, t / times[-1], domain, rng)
        # A density stays positive, so that a momentum gives a velocity.
        field = (offset + 2 * ("momentum" in flow) + pattern).astype(dtype)
        with warnings.catch_warnings(action="ignore"):
            if checker == "check_mass":
                report = divfree.check_mass(field, **flow, **keywords)
            else:
                fields = (*flow["velocity"], field) if family is vortices else field
                report = divfree.check_pde(fields, equation=solution.equation, **keywords)
        yield Outcome(checker, kind, fault, is_resolved, report, label)


def run(checker, seed=0, solutions=102):
    return [outcome for number in range(solutions) for outcome in trials(checker, number, seed)]


def table(outcomes):
    counts = Counter((o.fault, o.is_resolved, o.report.verdict) for o in outcomes)
    return [
        f"| {fault.capitalize()} | "
        + " | ".join(str(counts[fault, fine, v]) for fine in (True, False) for v in VERDICTS)
        + " |"
        for fault in ("exact", *FAULTS)
    ]


if __name__ == "__main__":
    for name in ("check_mass", "check_pde"):
        print(name, *table(run(name, *map(int, sys.argv[1:]))), sep="\n")
