"""Real winds, against their split by spherical harmonics in windspharm's test data."""

import numpy as np
import pytest
from sphere_flows import READING, Sphere
from support import REAL, load, project


@pytest.mark.parametrize(("folder", "kind"), [("regular", "poles"), ("gaussian", "gaussian")])
def test_the_split_is_that_of_spherical_harmonics(folder, kind):
    def reference(name):
        return np.load(REAL / f"windspharm/{folder}/{name}.ref.npy").squeeze()

    grid = Sphere(kind, 72)
    grid.save(u=reference("uwnd"), v=reference("vwnd"))
    project(f"--field u,v {READING} --planet-radius 6.3712e6", program="decompose_field")
    divergent = np.array([reference("uchi"), reference("vchi")])
    assert grid.error(np.moveaxis(load("irrotational"), -1, 0), divergent) < 0.05
    for name in ("psi", "chi"):
        assert grid.error(load(name), reference(name)) < 0.02
