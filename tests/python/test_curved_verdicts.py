"""The floors of check_mass, and the diagnosis of a misread flow, in curved coordinates."""

import warnings

import divfree
import numpy as np
import pytest
from mesh_support import square
from support import mesh, noise

LONGITUDES = np.arange(0, 360, 7.5)
LATITUDES = {
    "poles": np.linspace(90, -90, 25),
    "centres": np.linspace(-86.25, 86.25, 24),
    "gaussian": np.degrees(np.arcsin(np.polynomial.legendre.leggauss(24)[0])),
}
TIMES = np.linspace(0, 1, 6)


def globe(kind):
    """The keywords of a unit sphere, and the angles of its points in radians."""
    coords = LONGITUDES, LATITUDES[kind]
    keywords = dict(geometry="sphere", coords=coords, planet_radius=1)
    return keywords, *np.meshgrid(*map(np.radians, coords))


def over_the_pole(lon, lat, times):
    """A blob that a rigid rotation carries from the equator to the north pole, and that flow."""
    t = times[:, None, None]
    rho = 1 + np.exp(3 * (np.cos(lat) * np.cos(lon) * np.cos(t) + np.sin(lat) * np.sin(t) - 1))
    return rho, (np.sin(lat) * np.sin(lon) + 0 * t, np.cos(lon) + 0 * t)


@pytest.mark.parametrize("domain", ["nodes", "centres", "stretched", "mesh", "cells"])
@pytest.mark.parametrize("pattern", ["parabola", "flattening"])
def test_the_drift_allows_for_the_error_of_a_sum_over_rings(domain, pattern):
    """The integral of each pattern times r, from 0 to 1, is zero."""
    keywords = dict(geometry="axisymmetric", radial="x")
    if domain in ("mesh", "cells"):
        points, cells, _ = square(16)
        r = (points if domain == "mesh" else points[cells].mean(1))[:, 0]
        keywords |= dict(axes="t,p", points=points, cells=cells)
    else:
        edges = np.linspace(0, 1, 25) ** (1.3 if domain == "stretched" else 1)
        location = "centres" if domain == "centres" else "nodes"
        r, _ = mesh(*2 * [edges if location == "nodes" else (edges[1:] + edges[:-1]) / 2])
        keywords |= dict(axes="t,x,y", coords=(edges, edges), location=location)
    shape = r**2 - 1 / 2 if pattern == "parabola" else r**2 - r**4 / 3 - 7 / 18
    exact = divfree.check_mass(np.array([2 + t * shape for t in TIMES]), **keywords)
    # A mesh gives only the size of the sum's error, and this one is as large as a slow leak.
    is_in_doubt = "cells" in keywords and pattern == "parabola"
    assert exact.verdict == ("cannot judge" if is_in_doubt else "pass") and exact.drift.max() > 5e-7
    lossy = np.array([(2 + t * shape) * (1 - 0.005 * t) for t in TIMES])
    assert divfree.check_mass(lossy, **keywords).verdict == "violation"


@pytest.mark.parametrize(("kind", "loss"), [("poles", 1e-3), ("centres", 1e-3), ("gaussian", 3e-5)])
def test_the_drift_on_a_globe_allows_for_no_more_than_the_error_of_its_bands(kind, loss):
    """Gaussian weights sum this density exactly."""
    keywords, lon, lat = globe(kind)
    rho, _ = over_the_pole(lon, lat, TIMES * np.pi / 2)
    assert divfree.check_mass(rho, axes="t,y,x", **keywords).verdict == "pass"
    lossy = rho * (1 - loss * TIMES[:, None, None])
    assert divfree.check_mass(lossy, axes="t,y,x", **keywords).verdict == "violation"


@pytest.mark.parametrize("kind", LATITUDES)
def test_a_blob_that_crosses_a_pole_passes_unless_it_fades(kind):
    keywords, lon, lat = globe(kind)
    times = np.linspace(0, 2, 17)
    rho, flow = over_the_pole(lon, lat, times)
    keywords |= dict(axes="t,y,x", velocity=flow, time=times)
    assert divfree.check_mass(rho, **keywords).verdict == "pass"
    mean = 1 + (1 - np.exp(-6)) / 6
    fading = mean + (rho - mean) * np.exp(-0.2 * times[:, None, None])
    assert divfree.check_mass(fading, **keywords).verdict == "violation"


@pytest.mark.parametrize("start", [0, 0.5])
def test_a_blob_that_expands_from_the_axis_passes_unless_it_leaks_there(start):
    radii, heights = (np.arange(32) + start) / 32, np.linspace(-1, 1, 41)
    r, z = mesh(radii, heights)
    t = np.linspace(0, 1, 9)[:, None, None]
    width = 0.15 * np.exp(0.3 * t)
    rho = np.exp(-(r**2 + z**2) / (2 * width**2)) / width**3
    keywords = dict(axes="t,x,y", geometry="axisymmetric", radial="x", coords=(radii, heights))
    keywords |= dict(velocity=(0.3 * r + 0 * t, 0.3 * z + 0 * t), time=t.ravel())
    assert divfree.check_mass(rho, **keywords).verdict == "pass"
    leaking = rho * (1 - 0.4 * t * np.exp(-(r**2 + z**2) / 0.02))
    assert divfree.check_mass(leaking, **keywords).verdict == "violation"


def winds(lon, lat, divergent=0.1):
    """A jet with two waves, and a gradient of this size."""
    cos, sin = np.cos(lat), np.sin(lat)
    u = cos - (cos**3 - 2 * cos * sin**2) * np.cos(2 * lon) + cos**2 * sin * np.sin(3 * lon)
    v = -2 * cos * sin * np.sin(2 * lon) + cos**2 * np.cos(3 * lon)
    return u + divergent * sin * np.cos(lon), v + divergent * np.cos(2 * lat) * np.sin(lon)


@pytest.mark.parametrize("kind", ["poles", "gaussian"])
@pytest.mark.parametrize("roughness", [0, 0.1])
def test_swapped_or_flipped_winds_are_named(kind, roughness):
    keywords, lon, lat = globe(kind)
    u, v = winds(lon, lat) + roughness * noise(2, *lon.shape)
    with pytest.warns(UserWarning, match=r"reordered as \[1, 0\]"):
        divfree.project((v, u), axes="y,x", **keywords)
    with pytest.warns(UserWarning, match="Axis y may run against its component"):
        divfree.project((u, -v), axes="y,x", **keywords)


@pytest.mark.parametrize("divergent", [0, 0.5, 3, 100])
def test_winds_that_truly_diverge_are_not_called_misread(divergent):
    keywords, lon, lat = globe("poles")
    with warnings.catch_warnings(action="error"):
        divfree.project(winds(lon, lat, divergent), axes="y,x", **keywords)
