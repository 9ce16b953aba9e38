"""Grids as solvers store them: with halos, mixed faces, printed coordinates and a spare column."""

import divfree
import numpy as np
import pytest

PERIODIC = {"axes": "c,x,y", "spacing": (0.5, 0.3), "location": "centres", "bc": "periodic"}


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def wrapped(values, layers=2):
    return np.pad(values, [(0, 0)] * (values.ndim - 2) + [(layers, layers)] * 2, "wrap")


def close(actual, expected, tolerance=1e-10):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_every_function_crops_and_fills_the_halo():
    u, scalars = noise(2, 9, 8), {**PERIODIC, "axes": "t,x,y"}
    for function, values, keywords in [
        (divfree.project, u, PERIODIC),
        (lambda *a, **k: divfree.decompose(*a, **k).solenoidal, u, PERIODIC),
        (lambda *a, **k: divfree.decompose(*a, **k).phi, u, PERIODIC),
        (lambda *a, **k: np.moveaxis(divfree.curl(*a, **k), -1, 0), u, scalars),
        (divfree.enforce_mass, 5 + u, scalars),
        (divfree.enforce_values, u, {**scalars, "initial": "x*y", "dt": 1}),
    ]:
        expected = wrapped(function(values, **keywords))
        close(function(wrapped(values), crop=2, **keywords), expected)
        with pytest.raises(divfree.InputError, match="halo"):
            function(wrapped(values), **keywords)


def test_the_adjoint_includes_the_halo():
    u, w = noise(2, 13, 12), noise(2, 13, 12, seed=1)
    keywords = {**PERIODIC, "bc": "x=periodic,y=wall", "crop": {"x": 2, "y-": 1}}
    projector = divfree.Projector(u.shape, **keywords)
    assert (projector(u)[..., 0] == u[..., 0]).all()
    assert np.vdot(projector(u), w) == pytest.approx(np.vdot(u, projector.adjoint(w)), rel=1e-9)


def test_faces_for_each_axis_and_their_own_coordinates():
    x, y = np.cumsum(1 + np.abs(noise(2, 9)), axis=1)
    psi = np.pad(noise(7, 7), 1)
    u, v = np.diff(psi, axis=1) / np.diff(y), -np.diff(psi, axis=0) / np.diff(x)[:, None]
    flow = u[:-1], v[:, 1:]
    grid = {"axes": "x,y", "bc": "wall", "location": "faces"}
    middles = [(line[1:] + line[:-1]) / 2 for line in (x, y)]
    close(divfree.project(flow, coords=(x, y), faces={"x": "low", "y": "high"}, **grid), flow)
    close(divfree.project(flow, coords=middles, face_coords=(x[:-1], y[1:]), **grid), flow)
    with pytest.raises(divfree.InputError, match="does not hold the stored faces"):
        divfree.project(flow, coords=middles, face_coords=(x[:-1] + 9, y[1:]), **grid)


def test_inner_faces():
    psi = noise(8, 7)
    u = np.pad(np.diff(psi, axis=1), ((0, 0), (1, 1)), constant_values=3)
    v = np.pad(-np.diff(psi, axis=0), ((1, 1), (0, 0)), constant_values=3)
    result = divfree.project((u, v), axes="x,y", spacing=1, weight=np.ones((9, 8)))
    close(result[0], u)
    close(result[1], v)


def printed(values, form):
    return np.vectorize(lambda value: float(form % value))(values)


@pytest.mark.parametrize(
    "store",
    [
        lambda x: printed(x, "%g"),
        lambda x: printed(x, "%.8e"),
        lambda x: printed(x, "%.4g"),
        lambda x: printed(x / 25, "%.3f"),
        lambda x: (x + 2e5).astype(np.float32),
    ],
)
def test_rounded_coordinates_keep_the_spectral_scheme(store):
    line = np.arange(32) * np.pi / 16
    x, y = np.meshgrid(line, line, indexing="ij")
    u = np.array([2 * np.cos(5 * x + 2 * y), -5 * np.cos(5 * x + 2 * y)])
    for field, place in [
        (u, {"axes": "c,x,y", "coords": [store(line)] * 2}),
        (u, {"axes": "c,x,y", "coords": [store(x), store(y)]}),
        (u.reshape(2, -1), {"axes": "c,p", "points": store(np.c_[x.ravel(), y.ravel()])}),
    ]:
        close(divfree.project(field, bc="periodic", **place), field)


def test_a_lattice_whose_rows_were_rounded_differently():
    x, y = np.meshgrid(*[(np.arange(16) + 0.5) / 16] * 2, indexing="ij")
    points = printed(np.c_[x.ravel(), y.ravel()] + 1e-12 * noise(256, 2), "%.4f")
    assert len(np.unique(points[:, 0])) > 16
    u = np.c_[np.sin(2 * np.pi * y).ravel(), np.cos(2 * np.pi * x).ravel()]
    close(divfree.project(u, axes="p,c", points=points, bc="periodic"), u)


def test_a_third_component_that_is_zero_to_rounding():
    u = noise(3, 9, 8) * np.reshape([1, 1, 1e-17], (3, 1, 1))
    close(divfree.project(u, **PERIODIC)[:2], divfree.project(u[:2], **PERIODIC))
    divfree.check_mass(density=np.ones((9, 8)), velocity=u, **PERIODIC)
    u[2] *= 1e9
    with pytest.raises(divfree.InputError, match="third is not zero"):
        divfree.check_mass(density=np.ones((9, 8)), velocity=u, **PERIODIC)
