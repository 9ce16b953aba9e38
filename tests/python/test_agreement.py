"""Python and the programs give the same numbers for the same input."""

import divfree
import numpy as np
import pytest
from cases import (
    CELLS,
    DENSITIES,
    HELD,
    HOLE,
    MESH,
    POTENTIALS,
    PROJECTIONS,
    STRETCHED,
    VALUES,
    field,
    run_program,
    stretched,
)
from support import assert_close, load, mesh, noise

pytestmark = pytest.mark.filterwarnings("ignore:the input flows", "ignore:the field jumps")


def assert_written(result, name="field", tolerance=1e-12, parts=("0", "1", "2")):
    if isinstance(result, tuple):
        for part, suffix in zip(result, parts):
            assert_close(part, load(name + suffix), tolerance)
    else:
        assert_close(result, load(name), tolerance)


@pytest.mark.parametrize("name", PROJECTIONS)
def test_projection(name):
    shape, keywords = PROJECTIONS[name]
    u = field(shape)
    # An iteration stops at the tolerance, so the default would show where it stopped.
    run_program("project_divfree", field=u, solver_tol=1e-13, **keywords)
    assert_written(divfree.project(u, solver_tol=1e-13, **keywords), tolerance=1e-11)


@pytest.mark.parametrize("name", HELD)
def test_boundary_values(name):
    shape, keywords = PROJECTIONS[name]
    u, held = field(shape), field(shape, seed=1)
    run_program("project_divfree", field=u, boundary_values=held, **keywords)
    assert_written(divfree.project(u, boundary_values=held, **keywords), tolerance=1e-9)


def test_source_and_missing_values():
    keywords = dict(axes="t,c,x,y", spacing=0.1, mask=~HOLE)
    u, source = (np.where(HOLE, np.nan, noise(*shape, 7, 6)) for shape in [(3, 2), (3,)])
    run_program("project_divfree", field=u, source=source, **keywords)
    assert_written(divfree.project(u, source=source, **keywords), tolerance=1e-9)


def test_float32_values_and_coordinates():
    u, x = noise(2, 16, 16).astype("f4"), (1 + np.arange(16) / 10).astype("f4")
    keywords = dict(axes="c,x,y", coords=(x, x), bc="periodic")
    run_program("project_divfree", field=u, **keywords)
    v = divfree.project(u, **keywords)
    assert v.dtype == np.float32
    assert_written(v, tolerance=3e-7)


def test_repeated_ends_are_found_in_the_data():
    u = np.pad(noise(2, 12, 9), [(0, 0), (0, 1), (0, 0)], "wrap")
    keywords = dict(axes="c,x,y", spacing=0.1, bc="periodic", location="nodes")
    run_program("project_divfree", field=u, **keywords)
    v = divfree.project(u, **keywords)
    assert_written(v)
    assert_close(v[:, 0], v[:, -1])


@pytest.mark.parametrize("name", DENSITIES)
def test_mass(name):
    shape, keywords = DENSITIES[name]
    rho = 1 + 0.5 * noise(*shape)
    report = run_program("check_mass", code=1, density=rho, **keywords)
    check = divfree.check_mass(rho, **keywords)
    assert_close(np.atleast_2d(check.mass), report["mass"])
    assert_close(check.drift.max(), report["drift"]["value"])
    assert check.verdict == report["verdict"]
    for settings in [{"min": 0.5, "max": 1.5}, {"method": "scale", "mass": 0.75, "min": 0}]:
        run_program("enforce_mass", density=rho, **keywords, **settings)
        fixed = divfree.enforce_mass(rho, **keywords, **settings)
        assert_written(fixed, "density")
        assert divfree.check_mass(fixed, **keywords).verdict == "pass"


@pytest.mark.parametrize("name", POTENTIALS)
def test_curl(name):
    shape, keywords = POTENTIALS[name]
    run_program("reconstruct_curl", field=noise(*shape), **keywords)
    assert_written(divfree.curl(noise(*shape), **keywords), "velocity", parts=("/x", "/y"))


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        ((2, 5, 6, 2), dict(axes="t,y,x,c", bc="y=wall", location="nodes", **STRETCHED)),
        ((5, 4, 6, 3), dict(axes="z,x,y,c", spacing=(1, 2, 3), bc="x=periodic")),
        (((7, 5), (6, 6)), dict(axes="x,y", **STRETCHED)),
        ((CELLS, 2), dict(axes="p,c", **MESH)),
        ((7, 6, 2), dict(axes="x,y,c", spacing=1, mask=~HOLE)),
        ((7, 6, 2), dict(axes="y,x,c", spacing=1, location="faces", solid=HOLE)),
    ],
)
def test_decomposition(shape, keywords):
    run_program("decompose_field", field=field(shape), **keywords)
    names = ["solenoidal", "irrotational", "harmonic", "A" if shape[-1] == 3 else "psi", "phi"]
    parts = divfree.decompose(field(shape), **keywords)
    for part, name in zip(parts, names, strict=True):
        assert_written(part, name, 1e-10, ("/x", "/y"))
    if "psi" in names:
        assert_written(parts.streamfunction, "streamfunction", 1e-9)
    else:
        assert parts.streamfunction is None


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    shape, keywords = VALUES[name]
    run_program("enforce_values", field=noise(*shape), **keywords)
    assert_written(divfree.enforce_values(noise(*shape), **keywords))


@pytest.mark.parametrize("keep", [None, "nearest", "radius", "path"])
def test_polar_form(keep):
    size, t = mesh(np.array([1.0, 2.0]), stretched(40))
    radius = size * (1 + 0.2 * np.sin(3 * t))
    keywords = dict(radius=radius, angular_momentum=np.array([0.5, -1]), phi0=1)
    if keep:
        circle = np.stack([np.cos(2 * t), 0.6 * np.sin(2 * t), 0.8 * np.sin(2 * t)], -1)
        keywords = dict(position=radius[..., None] * circle, keep=keep)
    keywords |= dict(time=t[0], particle_mass=2)
    run_program("reparam_polar", axes="n,t,c" if keep else "n,t", **keywords)
    orbit = divfree.reparam_polar(**keywords)
    assert_written(orbit.position, "position")
    assert_written(orbit.velocity, "velocity")
