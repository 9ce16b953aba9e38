"""Checks rollouts with check_mass, and makes the page that compares them."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from divfree.compare import compare
from torch import Tensor

from .experiment import write_datasets
from .flow_solver import FRAME_TIME, SPACING
from .programs import report_of

READING = f"--spacing {SPACING} --dt {FRAME_TIME} --bc periodic --endpoint distinct --tol 1e-5"
# The density also diffuses, so even the truth breaks continuity. Its mass and the flow's divergence
# are therefore checked apart, and the two reports of a model share its name.
CHECKS = {
    "density": "--density density --reference true_density --axes n,t,x,y",
    "velocity": "--velocity velocity --reference true_velocity --axes n,t,c,x,y",
}


def compare_rollouts(folder: Path, rollouts: Mapping[str, Tensor], truth: Tensor) -> None:
    """Writes the reports and comparison.html. The axes are (sample, time, (u, v, ρ), x, y)."""
    reports, names = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name, rollout in rollouts.items():
            source = write_datasets(
                Path(scratch, "rollout.h5"),
                velocity=rollout[:, :, :2],
                density=rollout[:, :, 2],
                true_velocity=truth[:, :, :2],
                true_density=truth[:, :, 2],
            )
            for field, options in CHECKS.items():
                report = report_of("check_mass", source, f"{options} {READING}")
                reports.append(folder / f"{name.lower()}_{field}.json")
                reports[-1].write_text(json.dumps(report))
                names.append(name)
    title = "Rollouts of a neural operator"
    compare(reports, [folder / "comparison.html"], names=names, title=title, overwrite=True)
