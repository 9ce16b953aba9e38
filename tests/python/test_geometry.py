"""Python's geometries, and what its functions learn from the values, against closed forms."""

import warnings

import divfree
import numpy as np
import pytest
from divfree import _core
from flows import flow
from mesh_support import extruded, node_weights, square
from support import assert_close, mesh, noise

LINES = 2 * [np.arange(24) / 8]
U = flow(LINES, 0.002)
GRID = dict(axes="t,c,x,y", spacing=1 / 8)
CLOUD = np.random.default_rng(0).uniform(size=(200, 2))


def warnings_of(function, *args, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*args, **keywords)
    assert all(warning.filename == __file__ for warning in caught)
    return "\n".join(str(warning.message) for warning in caught)


def test_coordinates_that_were_rounded_count_as_equal_steps():
    line = np.arange(48) * np.pi / 24
    x, y = mesh(line, line)
    u = np.array([2 * np.sin(x) * np.cos(2 * y), -np.cos(x) * np.sin(2 * y)])
    assert_close(divfree.project(u, axes="c,x,y", coords=2 * [line.round(6)], bc="periodic"), u)


def test_a_linear_flow_keeps_its_values_on_a_cloud_and_on_a_body_fitted_grid():
    radius, angle = mesh(np.linspace(1, 2, 7), np.linspace(0, 2, 9))
    arc = np.stack([radius * np.cos(angle), radius * np.sin(angle)], -1)
    for points, keywords in [
        (CLOUD, dict(axes="p,c")),
        (arc, dict(axes="y,x,c")),
        (arc.reshape(-1, 2), dict(axes="p,c", shape=(7, 9))),
    ]:
        strain = points @ [[1, 3], [2, -1]]
        assert_close(divfree.project(strain, points=points, **keywords), strain, 1e-9)
        assert np.abs(divfree.project(points, points=points, **keywords) - points).max() > 0.1


def test_points_that_form_a_lattice_are_that_grid():
    lines = np.arange(8) / 4, 3 - np.arange(6) / 2
    points = np.stack(np.meshgrid(*lines), -1).reshape(-1, 2)
    u, mask = noise(3, 6, 8, 2), np.pad(np.zeros((2, 2)), ((1, 3), (2, 4)), constant_values=1)
    grid = dict(axes="n,y,x,c", coords=lines, location="nodes", mask=mask)
    wanted = divfree.project(u, bc="x=periodic", **grid).reshape(3, -1, 2)
    lattice = dict(axes="n,p,c", points=points, mask=mask.ravel(), bc="x=periodic")
    listed = u.reshape(wanted.shape)
    assert_close(divfree.project(listed, **lattice), wanted)
    assert_close(divfree.Projector(listed.shape, **lattice)(np.asfortranarray(listed)), wanted)


def test_a_repair_gives_nodes_behind_each_other_one_value():
    flat_points, triangles, _ = square(4)
    points, cells, columns = extruded(flat_points, triangles, 2, 0.25)
    rho = 5 + noise(len(points))
    fixed = divfree.enforce_mass(rho, axes="p", points=points, cells=cells, mass=1)
    means = np.bincount(columns, rho) / 2
    shift = 4 - node_weights(flat_points, triangles) @ means
    assert_close(fixed, (means + shift)[columns])


@pytest.mark.parametrize("bc", ["open", "periodic"])
def test_a_third_component_must_be_zero(bc):
    u, grid = noise(2, 8, 9), dict(axes="c,z,x", spacing=1, bc=bc)
    padded = np.insert(u, 1, 0, axis=0)
    assert_close(divfree.project(padded, **grid), np.insert(divfree.project(u, **grid), 1, 0, 0))
    with pytest.raises(divfree.InputError, match="third is not zero"):
        divfree.project(padded + 1, **grid)
    with pytest.raises(divfree.InputError, match="3 components in 2-D"):
        divfree.Projector(padded.shape, **grid)


@pytest.mark.parametrize("function", [divfree.project, divfree.decompose])
@pytest.mark.parametrize(
    ("u", "remedy"),
    [
        (U.swapaxes(2, 3), 'axes="t,c,y,x"'),
        (U[:, ::-1], "the components reordered as [1, 0]"),
        (flow(LINES, 0, -0.5), 'location="faces", faces="low"'),
        (U[:, :, :, ::-1], "multiply the components"),
        (U * np.array([1, 20])[:, None, None], "multiplied by scales in the ratio 1,0.0"),
    ],
)
def test_a_misreading_draws_a_warning_with_a_remedy_for_python(function, u, remedy):
    text = warnings_of(function, u, **GRID)
    assert remedy in text and "--" not in text


def test_a_right_reading_and_a_projector_draw_no_warning():
    assert warnings_of(divfree.project, U, **GRID) == ""
    assert warnings_of(divfree.Projector(U.shape, **GRID), U[:, ::-1]) == ""


@pytest.mark.filterwarnings("ignore")
def test_the_surveys_notes_reach_every_report():
    grid = dict(GRID, bc="x=wall", location="nodes")
    u = U[:, ::-1]
    flows = [
        divfree.project(u, return_report=True, **grid)[1],
        divfree.decompose(u, return_report=True, **grid)[1],
        divfree.check_mass(velocity=u, **grid),
    ]
    vectors = [
        divfree.check_pde(u, equation="u_x + v_y", **grid),
        divfree.enforce_values(u, boundary=0, return_report=True, **grid)[1],
    ]
    assert all("times smaller" in " ".join(report.notes) for report in flows)
    assert all("flows through side x" in " ".join(report.notes) for report in flows + vectors)


def test_each_function_triangulates_once(monkeypatch):
    calls, resolve = [], _core.resolve
    monkeypatch.setattr(_core, "resolve", lambda *args: calls.append(1) or resolve(*args))
    u, scalar = noise(3, 200, 2), 5 + noise(3, 200)
    vectors, scalars = (dict(axes=axes, points=CLOUD) for axes in ("t,p,c", "t,p"))
    for call in [
        lambda: divfree.project(u, return_report=True, **vectors),
        lambda: divfree.decompose(u, **vectors),
        lambda: divfree.curl(scalar, **scalars),
        lambda: divfree.check_mass(scalar, velocity=u, dt=1, **vectors),
        lambda: divfree.enforce_mass(scalar, **scalars),
        lambda: divfree.enforce_values(scalar, boundary=0, **scalars),
        lambda: divfree.check_pde(scalar, equation="u_x", **scalars),
    ]:
        calls.clear()
        call()
        assert len(calls) == 1


def test_the_two_keywords_for_a_solid_are_not_mistaken_for_each_other():
    x, y = np.meshgrid(*2 * [np.linspace(0, 1, 24)], indexing="ij")
    distance = np.hypot(x - 0.5, y - 0.5) - 0.2
    u, grid = np.array([y, x]), dict(axes="c,x,y", spacing=1 / 23)
    with pytest.raises(divfree.InputError, match="solid_distance"):
        divfree.project(u, solid=distance, **grid)
    with pytest.raises(divfree.InputError, match="only 0 and 1"):
        divfree.project(u, solid_distance=(distance < 0) * 1.0, **grid)
    predicted = (distance < 0) + 0.1 * np.random.default_rng(0).standard_normal(x.shape)
    assert not divfree.project(u, solid=predicted, **grid)[:, distance < 0].any()


def test_angles_in_radians_are_no_sphere():
    coords = np.arange(12) * np.pi / 6, np.linspace(-np.pi / 2, np.pi / 2, 7)
    with pytest.raises(divfree.InputError, match="radians"):
        divfree.project(np.zeros((2, 7, 12)), axes="c,y,x", coords=coords, geometry="sphere")
