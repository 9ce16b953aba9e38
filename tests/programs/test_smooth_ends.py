"""Open sides, on Kovasznay's exact flow."""

import numpy as np
import pytest
from support import gradient_divergence, load, mesh, noise, project, relative, save

DECAY = 20 - np.sqrt(400 + 4 * np.pi**2)


def kovasznay(n, stretch=0):
    """The coordinates, the velocity and the stream function."""
    s = np.linspace(0, 1, n)
    x, y = 1.5 * (s + stretch * s**2) / (1 + stretch) - 0.5, 1.7 * s - 0.4
    fading, angle = mesh(np.exp(DECAY * x), 2 * np.pi * y)
    u = np.array([1 - fading * np.cos(angle), DECAY / 2 / np.pi * fading * np.sin(angle)])
    return x, y, u, (angle - fading * np.sin(angle)) / 2 / np.pi


def ripple(result, exact):
    """The relative error of the second differences."""
    sizes = [
        np.linalg.norm([np.linalg.norm(np.diff(w, 2, axis=a)) for a in (1, 2)])
        for w in (result - exact, exact)
    ]
    return sizes[0] / sizes[1]


@pytest.mark.parametrize("location", ["nodes", "centres"])
@pytest.mark.parametrize(("scheme", "stretch"), [("spectral", 0), ("central2", 2), ("central4", 0)])
def test_second_derivatives_converge(scheme, stretch, location):
    errors = []
    for n in (41, 81):
        x, y, u, _ = kovasznay(n, stretch)
        save(u=u, x=x, y=y)
        project(f"--field u --axes c,x,y --coords x,y --location {location} --scheme {scheme}", 2)
        errors.append(ripple(load(), u))
    assert errors[1] < min(2e-3, errors[0] / 2.5)


@pytest.mark.parametrize("ends", ["smooth", "numpy"])
def test_numpy_gradient_finds_zero_inside_and_with_its_own_ends_everywhere(ends):
    u = noise(2, 12, 9)
    save(u=u)
    project(f"--field u --axes c,x,y --spacing 0.5,2 --ends {ends}")
    divergence = gradient_divergence(load(), [0.5, 2])
    assert relative(divergence[1:-1, 1:-1], [0.5, 2], u) < 1e-12
    assert (relative(divergence, [0.5, 2], u) < 1e-12) == (ends == "numpy")
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-12


@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_the_curl_has_no_ripple_and_passes_the_checker(location):
    x, y, u, stream = kovasznay(81)
    save(psi=stream, x=x, y=y)
    project(
        f"--field psi --axes x,y --coords x,y --location {location}", program="reconstruct_curl"
    )
    assert ripple(np.moveaxis(load("velocity"), -1, 0), u) < 0.02
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-12


def test_float32_meets_its_tolerance_where_the_last_step_is_far_the_longest():
    x = np.r_[np.arange(10.0), 40]
    save(u=(1 + 0.1 * noise(20, 2, 11, 11)).astype("f4"), x=x, y=x)
    assert project("--field u --axes n,c,x,y --coords x,y")["divergence"]["after"] < 1e-6
