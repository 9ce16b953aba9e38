"""Neumann conditions, forcings and values on faces, against closed forms."""

import divfree
import numpy as np
import pytest
import xarray as xr
from cases import save_as_options
from mesh_support import square
from polytope_support import voronoi
from support import load, mesh, noise, project, save

PI = np.pi
# The field exp(x) sin(2y + 1), whose Laplacian is -3 times itself.
EXACT = "exp(x)*sin(2*y+1)"
SLOPE = "exp(x)*(nx*sin(2*y+1) + 2*ny*cos(2*y+1))"
HELMHOLTZ = "u_xx + u_yy + 3*u"


def exact(x, y):
    return np.exp(x) * np.sin(2 * y + 1)


def line(n):
    s = np.linspace(0, 1, n)
    return s + 0.08 * np.sin(2 * PI * s) + 0.1 * s * (1 - s)


def middles(edges):
    return (edges[1:] + edges[:-1]) / 2


def geometry(name):
    """The keywords of a unit square, and the places of its values."""
    if name in ("nodes", "centres"):
        lines = line(33), line(28)
        places = mesh(*(lines if name == "nodes" else map(middles, lines)))
        return dict(axes="x,y", coords=lines, location=name), places
    points, cells, _ = square(14)
    places = points if name == "mesh_nodes" else points[cells].mean(axis=1)
    return dict(axes="p", points=points, cells=cells), places.T


GEOMETRIES = ["nodes", "centres", "mesh_nodes", "mesh_cells"]


@pytest.mark.parametrize("name", GEOMETRIES)
def test_the_right_derivative_passes_and_one_that_is_5_percent_off_does_not(name):
    keywords, places = geometry(name)
    keywords |= dict(equation=HELMHOLTZ, boundary=EXACT, bc="x-=fixed")
    for dtype in ("f8", "f4"):
        u = exact(*places).astype(dtype)
        assert divfree.check_pde(u, neumann=SLOPE, **keywords).verdict == "pass"
        wrong = divfree.check_pde(u, neumann=f"1.05*{SLOPE}", **keywords)
        assert wrong.verdict == wrong.neumann.verdict == "violation"
        assert wrong.neumann.value == pytest.approx(0.05, rel=0.5)


@pytest.mark.parametrize("name", GEOMETRIES)
def test_an_enforced_derivative_stays_and_passes_the_check(name):
    keywords, (x, y) = geometry(name)
    keywords |= dict(neumann=SLOPE)
    if name != "mesh_cells":
        keywords |= dict(boundary=EXACT, bc="y-=fixed")
    u = exact(x, y) + 0.1 * np.cos(3 * x + y)
    assert divfree.check_pde(u, equation=HELMHOLTZ, **keywords).neumann.verdict == "violation"
    for dtype in ("f4", "f8"):
        v, report = divfree.enforce_values(u.astype(dtype), return_report=True, **keywords)
        assert report.neumann.before > 0.1 and report.neumann.contradiction is None
        assert report.exact or name == "centres"
        check = divfree.check_pde(v, equation=HELMHOLTZ, **keywords)
        assert check.neumann.verdict == "pass"
        assert check.boundary is None or check.boundary.verdict == "pass"
    np.testing.assert_allclose(divfree.enforce_values(v, **keywords), v, atol=1e-12)
    assert abs(divfree.enforce_values(exact(x, y), **keywords) - exact(x, y)).max() < 0.02


def test_on_a_grid_the_derivative_is_numpys_and_the_change_is_smooth():
    curvatures = []
    for n in (129, 257):
        lines = line(n), line(n + 4)
        x, y = mesh(*lines)
        u = np.cos(3 * x + y)
        v = divfree.enforce_values(u, axes="x,y", coords=lines, neumann="nx*y + ny*x")
        along_x, along_y = np.gradient(v, *lines, edge_order=2)
        np.testing.assert_allclose(along_x[[0, -1]], y[[0, -1]], atol=1e-10)
        np.testing.assert_allclose(along_y[:, [0, -1]], x[:, [0, -1]], atol=1e-10)
        assert (v == u)[(abs(x - 0.5) < 0.25) & (abs(y - 0.5) < 0.25)].all()
        slopes = np.gradient(v - u, *lines)
        curvatures.append(max(abs(np.array(np.gradient(s, *lines))).max() for s in slopes))
    assert curvatures[1] < 1.2 * curvatures[0]


def test_a_flux_beside_a_held_side_casts_no_step():
    lines = line(129), line(129)
    keywords = dict(axes="x,y", coords=lines, bc="x=fixed", boundary=0, neumann=1)
    v, report = divfree.enforce_values(np.zeros((129, 129)), return_report=True, **keywords)
    assert report.exact and (v[[0, -1]] == 0).all()
    assert abs(np.gradient(v, lines[0], axis=0)).max() < 2


def test_on_a_mesh_the_derivative_is_that_of_the_triangles():
    points, cells, _ = square(48)
    x, y = points.T
    u = np.cos(3 * x + y)
    v = divfree.enforce_values(u, axes="p", points=points, cells=cells, neumann="nx", blend=0.5)

    def slopes(values):
        sides = points[cells[:, 1:]] - points[cells[:, :1]]
        return np.linalg.solve(sides, (values[cells[:, 1:]] - values[cells[:, :1]])[..., None])

    on_side = (x[cells] == 1).sum(axis=1) == 2
    assert abs(slopes(u)[on_side, 0] - 1).mean() > 0.5
    assert abs(slopes(v)[on_side, 0] - 1).max() < 0.2  # A triangle's slope is of first order.
    assert abs(slopes(v - u)).max() < 4


INSIDE = np.hypot(*mesh(np.arange(12) - 1.0, np.arange(11) - 5.0)) > 2


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        ((9,), dict(axes="x", bc="x+=fixed", boundary=1, blend=1)),
        ((7, 6, 8), dict(axes="z,x,y", bc="y-=fixed,z+=fixed", boundary=1, location="centres")),
        ((9, 8), dict(axes="x,y", bc="y=periodic", endpoint="repeated")),
        ((9, 8), dict(axes="x,y", bc="y+=wall", location="nodes")),
        ((9, 9), dict(axes="x,y", symmetry="x,y")),
        ((12, 11), dict(axes="x,y", mask=INSIDE, bc="y-=fixed", boundary=1)),
        ((3, 8, 7, 2), dict(axes="t,y,x,c", dt=1, neumann="t,nx")),
    ],
)
def test_a_derivative_goes_with_the_other_conditions(shape, keywords):
    keywords = dict(spacing=0.1, neumann=2) | keywords
    v, report = divfree.enforce_values(noise(*shape), return_report=True, **keywords)
    assert report.exact and report.neumann.before > 1
    np.testing.assert_allclose(divfree.enforce_values(v, **keywords), v, atol=1e-11)
    checked = {key: keywords[key] for key in keywords.keys() - {"blend", "symmetry"}}
    assert divfree.check_pde(v, equation="u", **checked).neumann.verdict == "pass"


def test_a_curved_side_is_not_accused():
    points, cells, _ = square(16)
    radius, angle = 1 + points[:, 0], points[:, 1]
    x, y = radius * np.cos(angle), radius * np.sin(angle)
    keywords = dict(axes="p", points=np.c_[x, y], cells=cells, equation="heat")
    # The slope of log r is 1 / r on the arcs, and 0 on the straight sides.
    radial = "(abs(nx*x + ny*y) > 0.5) * sign(nx*x + ny*y) / sqrt(x^2 + y^2)"
    assert divfree.check_pde(np.log(radius), neumann=radial, **keywords).neumann.verdict == "pass"
    assert (
        divfree.check_pde(np.log(radius) * 1.05, neumann=radial, **keywords).verdict == "violation"
    )


@pytest.mark.parametrize("dimension", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_the_cells_of_polygons_and_polyhedra(dimension):
    cells = voronoi(12 if dimension == 2 else 7, dimension)
    x, y = cells.centres.T[:2]
    source = cells.save(u=exact(x, y), f=3 * exact(x, y))
    options = f"{source} --axes p --equation heat --forcing f --bc x-=fixed --boundary '{EXACT}'"
    project(f"{options} --param alpha=1 --neumann '{SLOPE}'", program="check_pde")
    wrong = project(
        f"{options} --param alpha=1.05 --neumann '1.05*{SLOPE}'", program="check_pde", code=1
    )
    assert wrong["neumann"]["verdict"] == "violation"
    # Seven cells across may leave too high a floor on a second derivative.
    verdict = wrong["residual"]["verdict"]
    assert verdict == "violation" or (dimension, verdict) == (3, "cannot judge")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_forcing_and_a_coefficient_are_datasets(dtype):
    lines = np.linspace(0, 1, 21), line(40)
    t, x = mesh(*lines)
    u, k = np.exp(-t) * np.sin(3 * x), 1 + lines[1] ** 2
    f = (-u + 9 * k * u - 6 * x * np.exp(-t) * np.cos(3 * x)).astype(dtype)
    keywords = dict(axes="t,x", coords=lines[1:], time=lines[0], equation="u_t=k*u_xx+k_x*u_x+f")
    assert divfree.check_pde(u, forcing=dict(f=f, k=k), **keywords).verdict == "pass"
    wrong = divfree.check_pde(u, forcing=dict(f=1.05 * f, k=k), **keywords)
    assert wrong.verdict == "violation"
    save(u=u, source=1.05 * f, k=k, x=lines[1], t=lines[0])
    options = "--field u --axes t,x --coords x --time t --forcing f=source,k=k"
    printed = project(f"{options} --equation {keywords['equation']}", program="check_pde", code=1)
    assert printed["residual"]["value"] == pytest.approx(wrong.residual.value)


def test_a_labelled_forcing_is_matched_by_its_dimensions():
    x, y = line(20), line(20)
    u = xr.DataArray(exact(*mesh(x, y)), dict(x=x, y=y), ("x", "y"), name="u")
    check = divfree.check_pde(u, equation="heat", param="alpha=1", forcing=3 * u.T)
    assert check.verdict == "pass"


def staggered_vortex(periodic, order="t,x,y"):
    """The vortex of Taylor and Green with nu = 0.1. A periodic box stores only its low faces."""
    t = np.arange(9) / 10
    edges = [line(n) * (2 * PI if periodic else 2.5) for n in (41, 37)]
    x, y = map(middles, edges)
    x_faces, y_faces = (e[:-1] if periodic else e for e in edges)

    def at(function, *lines):
        values = function(*mesh(t, *lines))
        return values if order == "t,x,y" else values.swapaxes(1, 2)

    u = at(lambda t, x, y: np.sin(x) * np.cos(y) * np.exp(-0.2 * t), x_faces, y)
    v = at(lambda t, x, y: -np.cos(x) * np.sin(y) * np.exp(-0.2 * t), x, y_faces)
    p = at(lambda t, x, y: (np.cos(2 * x) + np.cos(2 * y)) * np.exp(-0.4 * t) / 4, x, y)
    values = "sin(x)*cos(y)*exp(-0.2*t),-cos(x)*sin(y)*exp(-0.2*t)"
    sides = dict(bc="periodic") if periodic else dict(boundary=values)
    keywords = dict(axes=order, coords=tuple(edges), dt=0.1, location="faces", initial=values)
    return (u, v), p, keywords | sides | dict(equation="navier-stokes")


@pytest.mark.parametrize(("periodic", "order"), [(False, "t,y,x"), (True, "t,x,y")])
def test_navier_stokes_on_faces(periodic, order):
    (u, v), p, keywords = staggered_vortex(periodic, order)

    def check(u, nu=0.1, p=p, **more):
        return divfree.check_pde((u, v), forcing=dict(p=p), param=dict(nu=nu), **keywords, **more)

    assert check(u, reference=(u, v)).verdict == check(u.astype("f4")).verdict == "pass"
    assert check(u, nu=0.105).verdict == check(u, p=1.05 * p).verdict == "violation"
    assert check(1.05 * u).initial.verdict == "violation"
    # The mean of a cell's two faces would not show a sawtooth.
    sawtooth = 0.01 * (-1.0) ** np.indices(u.shape)[order[::2].index("x")]
    assert check(u + sawtooth).residuals[2].verdict != "pass"
    hole = np.ones(p.shape[1:], bool)
    hole[15:20, 15:20] = False
    assert check(u, p=np.where(hole, p, np.nan), mask=hole).verdict == "pass"


def test_the_program_takes_a_pressure_beside_faces():
    (u, v), p, keywords = staggered_vortex(False, "t,y,x")
    options = save_as_options(field=(u, v), forcing=p, reference=(u, v), **keywords)
    options = options.replace("--forcing '", "--forcing 'p=")
    project(f"{options} --param nu=0.1 --vtk out.pvd", program="check_pde")
    project(f"{options} --param nu=0.105", program="check_pde", code=1)


def test_a_derivative_on_faces():
    u, p, keywords = staggered_vortex(False)
    slopes = "(nx*cos(x)*cos(y)-ny*sin(x)*sin(y)),(nx*sin(x)*sin(y)-ny*cos(x)*cos(y))"
    keywords |= dict(bc="x-=fixed", neumann=slopes.replace(",", "*exp(-t/5),") + "*exp(-t/5)")
    checked = keywords | dict(forcing=dict(p=p), param="nu=0.1")
    assert divfree.check_pde(u, **checked).verdict == "pass"
    u = tuple(1.05 * part for part in u)
    assert divfree.check_pde(u, **checked).neumann.verdict == "violation"
    del keywords["equation"], keywords["initial"]
    assert divfree.check_pde(divfree.enforce_values(u, **keywords), **checked).neumann.value < 1e-10


@pytest.mark.slow
@pytest.mark.parametrize("name", ["centres", "mesh_nodes", "faces"])
def test_three_ranks_agree_with_python(name):
    if name == "faces":
        u, _, keywords = staggered_vortex(False)
        keywords = {key: keywords[key] for key in ("axes", "coords", "dt", "location")}
    else:
        keywords, places = geometry(name)
        u = exact(*places) + 1e-3 * noise(*places[0].shape)
    keywords |= dict(bc="y-=fixed", boundary="x", neumann="nx*y")
    options = save_as_options(field=u, ranks_per_frame=3, **keywords)
    project(options, 3, program="enforce_values")
    v = divfree.enforce_values(u, **keywords)
    stored, expected = (load("field1"), v[1]) if name == "faces" else (load("field"), v)
    np.testing.assert_allclose(stored, expected, atol=1e-11)
    printed = project(f"{options} --equation '{HELMHOLTZ}'", 3, program="check_pde", code=1)
    check = divfree.check_pde(u, equation=HELMHOLTZ, **keywords)
    for key in ("residual", "boundary", "neumann"):
        for figure in ("value", "floor"):
            ours = getattr(getattr(check, key), figure)
            assert printed[key][figure] == pytest.approx(ours, rel=1e-4, abs=1e-10)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(neumann=0, boundary=0), "same sides"),
        (dict(neumann=0, bc="periodic"), "no side"),
        (dict(neumann="nz"), "no such axis"),
        (dict(neumann="k"), "no value"),
        (dict(neumann="0,0"), "2 entries"),
        (dict(neumann="1/x"), "not finite"),
        (dict(neumann=0, mask=np.ones((8, 8), bool), bc="mask=wall"), "edge of a mask"),
    ],
)
def test_bad_conditions_are_refused(keywords, message):
    keywords |= dict(axes="x,y", spacing=1, location="nodes")
    with pytest.raises(divfree.InputError, match=message):
        divfree.enforce_values(noise(8, 8), **keywords)
    with pytest.raises(divfree.InputError, match=message):
        divfree.check_pde(noise(8, 8), equation="heat", **keywords)


@pytest.mark.parametrize(
    ("equation", "forcing", "message"),
    [
        ("u_xx", 1.0, "no equation uses"),
        ("u_xx = f_t", 1.0, "in time"),
        ("f", 1.0, "does not involve the field"),
        ("u_xx = f", np.nan, "not finite"),
        ("u_xx = f", np.ones(3), "has the shape"),
        ("u_xx", dict(u=1.0), "is taken"),
    ],
)
def test_bad_forcings_are_refused(equation, forcing, message):
    with pytest.raises(divfree.InputError, match=message):
        divfree.check_pde(noise(8), axes="x", spacing=1, equation=equation, forcing=forcing)
