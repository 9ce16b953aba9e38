"""Public data files that other programs wrote."""

import numpy as np
import pytest
from support import REAL, fourier_divergence, load, project, relative, smooth_divergence


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_cfd_shear_layer_hardly_moves(ranks):
    source = REAL / "pyro_shear_periodic.h5"
    names = ["state/x-velocity/data", "state/y-velocity/data"]
    options = f"--field {','.join(names)} --axes x,y --spacing 1/128 --location centres"
    project(f"{options} --bc periodic", ranks, source)
    u, v = (np.array([load(name, path) for name in names]) for path in (source, "out.h5"))
    assert np.linalg.norm(v - u) < 0.002 * np.linalg.norm(u)
    assert relative(fourier_divergence(v, [1, 1]), [1, 1], u, v) < 1e-10


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_axisymmetric_field_of_coils_needs_no_option(ranks):
    source = REAL / "openpmd_femm_B_rz.h5"
    project("", ranks, source)
    u, v = (
        np.array([load(f"data/1/meshes/B/{name}", path)[0] for name in "rz"])
        for path in (source, "out.h5")
    )
    r = 0.025 * np.arange(47)[:, None]
    # Times the radius, the field is divergence-free in the plane, apart from the axis itself.
    assert relative(smooth_divergence(r * u, [0.025, 0.125])[1:], [0.025, 0.125], r * u) > 1e-3
    assert relative(smooth_divergence(r * v, [0.025, 0.125])[1:], [0.025, 0.125], r * v) < 1e-10
    assert np.sum(r * (v - u) ** 2) < 0.1**2 * np.sum(r * u**2)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_magnetic_field_comes_out_divergence_free(ranks):
    source = REAL / "openpmd_femm_B_3d.h5"
    names = [f"data/1/meshes/B/{axis}" for axis in "xyz"]
    steps = [0.05, 0.05, 0.125]
    project(f"--field {','.join(names)} --axes x,y,z --spacing 0.05,0.05,0.125", ranks, source)
    u, v = (np.array([load(name, path) for name in names]) for path in (source, "out.h5"))
    assert relative(smooth_divergence(u, steps), steps, u) > 1e-3
    assert relative(smooth_divergence(v, steps), steps, u, v) < 1e-10
    assert np.linalg.norm(v - u) < 0.1 * np.linalg.norm(u)
