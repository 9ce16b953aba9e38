"""An hour of a low Earth orbit, from a CCSDS ephemeris in km and s."""

import numpy as np
import pytest
from support import REAL, load, project, save


@pytest.mark.parametrize(("keep", "ranks"), [("nearest", 3), ("radius", 1), ("path", 2)])
def test_a_low_earth_orbit_hardly_moves(keep, ranks):
    lines = (REAL / "orbit_leo_10s.oem").read_text().splitlines()
    state = np.array([line.split()[1:] for line in lines if line.startswith("2020-")], float)
    save(state=state)
    options = f"--position state[c=0:3] --axes t,c --dt 10 --mu 398600.4418 --keep {keep}"
    report = project(options, ranks, program="reparam_polar")
    r, v = load("position"), load("velocity")
    target = report["angular_momentum"]["min"] * np.array(report["samples"]["normal"][0])
    size = np.linalg.norm(target)
    assert np.linalg.norm(np.cross(r, v) - target, axis=1).max() < 1e-13 * size
    # The Earth's oblateness exerts a real torque, which the ephemeris's own velocities show.
    drift = np.linalg.norm(np.cross(state[:, :3], state[:, 3:]) - target, axis=1).max() / size
    assert 1e-4 < drift < 3e-3
    assert report["drift"]["before"] == pytest.approx(drift, rel=0.01)
    moved = np.linalg.norm(r - state[:, :3], axis=1)
    assert np.sqrt(np.mean(moved**2)) < 5 if keep == "nearest" else moved.max() < 10
    assert np.linalg.norm(v - state[:, 3:], axis=1).max() < 0.02
