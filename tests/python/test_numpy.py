"""The NumPy functions against closed forms, on awkward arrays, and on bad input."""

import pickle

import divfree
import h5py
import numpy as np
import pytest
from cases import HOLE, MESH
from mesh_support import extruded
from support import assert_close, fourier_projection, noise, save

GRID = dict(axes="c,x,y", spacing=0.1)
U = noise(2, 7, 6)


@pytest.mark.parametrize("shape", [(8, 6), (7, 9), (2, 3), (4, 5, 6), (6, 4, 3)])
@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_the_fused_projection_is_fouriers(shape, scale):
    steps = np.array([1e-2, 1, 0.3][: len(shape)])
    u = noise(len(shape), *shape)
    axes = "cxyz"[: u.ndim]
    projector = divfree.Projector(u.shape, axes=axes, spacing=steps * scale**0.25, bc="periodic")
    v = projector(u * scale)
    assert_close(v / scale, fourier_projection(u, steps))
    assert projector.divergence(v) < 1e-13


def test_a_projector_counts_the_values_that_it_never_changes():
    mask = np.pad(np.ones((5, 4), bool), 1)
    projector = divfree.Projector(U.shape, **GRID, mask=mask)
    assert projector.unreached == (projector(U) == U)[:, mask].sum() > 0


@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_a_mesh_one_cell_thick_is_its_cross_section(location):
    points, cells, columns = extruded(MESH["points"], MESH["cells"], 1, 0.25)
    layer = dict(points=points, cells=cells)
    rows = columns if location == "nodes" else np.arange(len(cells))
    u, third = noise(rows.max() + 1, 2), noise(len(rows))
    source = noise(len(u), seed=1)
    flat = divfree.project(u, axes="p,c", bc="y=wall", source=source, **MESH)
    thick = np.insert(u[rows], 1, third, axis=1)
    v = divfree.project(thick, axes="p,c", bc="y=wall,z=wall", source=source[rows], **layer)
    assert_close(v, np.insert(flat[rows], 1, third, axis=1), 1e-9)
    assert divfree.check_mass(np.ones(len(rows)), axes="p", **layer).mass == pytest.approx(0.2)
    if location == "nodes":
        curl = divfree.curl(source, axes="p", **MESH)
        assert_close(divfree.curl(source[rows], axes="p", **layer), curl)
    else:
        parts = divfree.decompose(thick, axes="p,c", **layer)
        assert_close(sum(parts[:3]), thick)
        potential = divfree.decompose(u, axes="p,c", **MESH).potential
        assert_close(parts.potential, potential[columns], 1e-9)


def test_any_memory_layout_gives_the_same_and_the_input_stays():
    wanted = divfree.project(U, **GRID)
    frozen = U.copy()
    frozen.flags.writeable = False
    unaligned = np.zeros(U.shape, [("pad", "u1"), ("u", "f8")])
    unaligned["u"] = U
    for u in [
        np.asfortranarray(U),
        U[:, ::-1].copy()[:, ::-1],
        U.astype(">f8"),
        frozen,
        unaligned["u"],
    ]:
        assert_close(divfree.project(u, **GRID), wanted, 0)
        assert_close(u, U, 0)
    assert_close(divfree.project(tuple(U), axes="x,y", spacing=0.1), wanted, 0)
    assert_close(divfree.project(U.T, axes="y,x,c", spacing=0.1), wanted.T)
    assert divfree.project(U.astype("f2"), **GRID).dtype == np.float32
    assert divfree.project(U.astype(int), **GRID).dtype == np.float64
    assert divfree.project(np.zeros((0, *U.shape)), axes="ncxy", spacing=1).shape == (0, *U.shape)


def test_a_projector_outlives_the_file_of_its_geometry():
    save(x=np.arange(7) / 10, y=np.arange(6) / 10, mask=~HOLE)
    with h5py.File("in.h5") as file:
        geometry = dict(coords=(file["x"], file["y"]), mask=file["mask"])
        projector = divfree.Projector(U.shape, axes="c,x,y", **geometry)
    wanted = divfree.project(U, mask=~HOLE, **GRID)
    assert_close(pickle.loads(pickle.dumps(projector))(U), wanted, 1e-9)


def test_named_faces_are_sides():
    left = np.arange(0, 30, 6)
    tags = {"inlet": np.stack([left[:-1], left[1:]], -1)}
    u = noise(30, 2)
    v = divfree.project(u, axes="p,c", tags=tags, bc={"inlet": "fixed"}, **MESH)
    assert_close(v[left], u[left])
    assert_close(v, divfree.project(u, axes="p,c", bc="x-=fixed", **MESH))


def test_the_mass_check_does_not_pass_what_it_cannot_see():
    rho = np.ones((3, 4))
    assert divfree.check_mass(rho[0], axes="x", spacing=1).verdict == "cannot judge"
    assert divfree.check_mass(rho[0], axes="x", spacing=1, mass=4).verdict == "pass"
    rho[2, 1] = np.nan
    assert divfree.check_mass(rho, axes="t,x", spacing=1).verdict == "violation"


def test_float32_keeps_its_bounds():
    fixed = divfree.enforce_mass(U.astype("f4"), axes="n,x,y", spacing=1, mass=12, min=0.1, max=0.7)
    assert 0.1 <= float(fixed.min()) < 0.100001 and 0.699999 < float(fixed.max()) <= 0.7
    assert_close(fixed.sum(axis=(1, 2)), [12, 12], 1e-5)


def test_sides_that_the_data_contradicts_draw_a_warning():
    with pytest.warns(UserWarning, match="flows through side x"):
        divfree.project(np.ones((2, 8, 8)), bc="x=wall", location="nodes", **GRID)
    with pytest.warns(UserWarning, match="jumps between the two ends of axis y"):
        divfree.project(np.ones((2, 8, 1)) * np.arange(64), bc="y=periodic", **GRID)


@pytest.mark.parametrize(
    ("u", "keywords", "message"),
    [
        (U, dict(spacing=None), "spacing of the grid is unknown"),
        (U, dict(spacing=(1, 2, 3)), "3 entries"),
        (U, dict(spacing=-1), "positive"),
        (U, dict(spacing="1/"), "does not parse"),
        (U, dict(coords=(range(7), range(6))), "already places the points"),
        (U, dict(spacing=None, coords=(range(6), range(7))), "7 points along x"),
        (U, dict(spacing=None, coords=([0, 1, 2, 2, 3, 4, 5], range(6))), "not monotonic"),
        (U, dict(axes="c,x"), "names 2 axes"),
        (U, dict(axes="c,x,x"), "distinct axes"),
        (U, dict(axes="x,c,y"), "7 components in 2-D"),
        (U, dict(bc="wall"), "Pass location="),
        (U, dict(bc="z=open"), "does not have"),
        (U, dict(bc="slip"), "not a known kind of side"),
        (U, dict(bc="x-=periodic"), 'bc="x=periodic"'),
        (U, dict(bc="fixed"), "net flux.*balance=True"),
        (U, dict(endpoint="repeated"), "about periodic axes"),
        (U, dict(scheme="spectral", mask=~HOLE), 'scheme="central2"'),
        (U, dict(mask=HOLE.T), "spatial axes"),
        (U, dict(solid=HOLE | True), "no value that counts"),
        (U, dict(mask=HOLE), 'no balance reaches any value.*bc="mask=wall"'),
        (U, dict(density=U[0]), "positive"),
        (U, dict(boundary_values=U), "fixed sides"),
        (U, dict(boundary_values=U * np.nan, bc="x-=fixed"), "not finite"),
        (U, dict(source=np.nan), "not finite"),
        (U, dict(solver_tol=np.nan), "cannot be met"),
        (U + 1j, {}, "real numbers"),
        (np.ma.masked_less(U, -1), {}, "not finite"),
        ([U, U * np.inf], dict(axes="t,c,x,y", bc="periodic"), "frame 1: .*not finite"),
        ((U[0], U[1, 1:]), dict(axes="x,y"), "disagree"),
        (np.pad(U, [(0, 0), (0, 1), (0, 0)], "wrap"), dict(bc="periodic"), "Pass endpoint="),
        (noise(2, 30), dict(axes="c,p", spacing=None), "nothing says where they are"),
        (noise(2, 30), dict(MESH, axes="c,p", spacing=None, scheme="box"), "rectilinear"),
        (noise(2, 31), dict(axes="c,p", spacing=None, **MESH), "31 values"),
        (noise(2, 30), dict(MESH, axes="c,p", spacing=None, cells=MESH["cells"] + 2), "range"),
        (noise(2, 30), dict(MESH, axes="c,p", spacing=None, tags={"a": [30]}), "does not fit"),
    ],
)
def test_bad_projections_are_refused(u, keywords, message):
    with pytest.raises(divfree.InputError, match=message):
        divfree.project(u, **GRID | keywords)


@pytest.mark.parametrize(
    ("function", "keywords", "message"),
    [
        (divfree.enforce_mass, {}, "no axis t"),
        (divfree.enforce_mass, dict(mass=[1, 2]), "one total"),
        (divfree.enforce_mass, dict(mass=1, min=1), "Widen `min` and `max`"),
        (divfree.enforce_mass, dict(mass=1, method="shift"), "not known"),
        (divfree.curl, dict(bc="wall", location="nodes"), "constant along it"),
        (divfree.curl, dict(vorticity=True), "periodic or a wall"),
        (divfree.decompose, {}, "1 component in 2-D"),
        (divfree.enforce_values, {}, "nothing to enforce"),
        (divfree.enforce_values, dict(boundary="t"), "Pass `dt` or `time`"),
    ],
)
def test_bad_uses_of_a_scalar_are_refused(function, keywords, message):
    with pytest.raises(divfree.InputError, match=message):
        function(U[0], axes="x,y", spacing=1, **keywords)


def test_other_faults_are_ordinary_exceptions():
    with pytest.raises(TypeError, match="spacings"):
        divfree.project(U, axes="c,x,y", spacings=1)
    with pytest.raises(ValueError, match="set up for"):
        divfree.Projector(U.shape, **GRID)(U.mT)
    with pytest.raises(ValueError, match="r > 0"):
        divfree.reparam_polar(radius=[1, 0, 1], dt=1, angular_momentum=1)
