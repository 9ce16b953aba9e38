"""A mesh that is one cell thick gives what its cross-section gives as a 2-D mesh."""

import meshio
import numpy as np
import pytest
from mesh_support import extruded, geometry, square
from support import assert_close, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

MESH = "--points points --cells cells"
POINTS, TRIANGLES, QUADS = square(6)
THICKNESS = 0.3


class Layer:
    """Writes flat.h5 and in.h5, which hold the same values on the 2-D mesh and on its layer."""

    def __init__(self, thin, location, section=QUADS):
        self.thin, self.section = "xyz".index(thin), section
        self.letters = "xyz".replace(thin, "")
        self.points, self.cells, columns = extruded(POINTS, section, self.thin, THICKNESS)
        self.rows = columns if location == "nodes" else np.arange(len(section))
        self.places = POINTS if location == "nodes" else POINTS[section].mean(axis=1)

    def save(self, third=0.0, **arrays):
        save("flat.h5", points=POINTS, cells=self.section, **arrays)
        thick = {name: values[self.rows] for name, values in arrays.items()}
        for name, values in thick.items():
            if values.ndim == 2:
                thick[name] = np.insert(values, self.thin, third, axis=1)
        save(points=self.points, cells=self.cells, **thick)

    def run(self, options, ranks=1, more="", **keywords):
        """In the options, X and Y stand for the letters of the plane."""
        flat, thick = (
            options.translate(str.maketrans("XY", letters)) for letters in ("xy", self.letters)
        )
        return (
            project(f"{MESH} {flat}", source="flat.h5", output="flat_out.h5", **keywords),
            project(f"{MESH} {thick}{more}", ranks, **keywords),
        )

    def assert_same(self, name, rows=None):
        values = load(name)
        if values.shape[1:] == (3,):
            values = np.delete(values, self.thin, axis=1)
        assert_close(values, load(name, "flat_out.h5")[self.rows if rows is None else rows], 1e-8)


@pytest.mark.parametrize("section", [QUADS, TRIANGLES], ids=["hexahedra", "prisms"])
@pytest.mark.parametrize("location", ["nodes", "centres"])
@pytest.mark.parametrize(("thin", "caps", "ranks"), [("z", "", 1), ("y", "wall", 3), ("x", "", 2)])
def test_projection(thin, caps, ranks, location, section):
    layer = Layer(thin, location, section)
    count = len(layer.places)
    third = noise(len(layer.rows), seed=3)
    layer.save(third, u=noise(count, 2), truth=noise(count, 2, seed=1), rho=np.exp(noise(count)))
    flat, thick = layer.run(
        "--field u --reference truth --density rho --save-multiplier "
        "--boundary-values 1+Y,X+Y --bc X-=fixed,Y-=noslip,Y+=wall",
        ranks,
        f",{thin}={caps}" * bool(caps),
    )
    layer.assert_same("u")
    layer.assert_same("divfree/multiplier")
    assert_close(load()[:, layer.thin], third, 0)
    for key in ("change", "gradient_change", "shear_change"):
        assert thick[key] == pytest.approx(flat[key])
    assert thick["error"]["after"] == pytest.approx(flat["error"]["after"])
    assert thick["worst"]["largest_change"]["place"] == flat["worst"]["largest_change"]["place"]
    assert thick["flux"][layer.letters[0] + "+"]["after"] == pytest.approx(
        THICKNESS * flat["flux"]["x+"]["after"]
    )


@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_the_checker_and_the_export(location):
    layer = Layer("y", location)
    layer.save(u=layer.places)
    project(f"--velocity u {MESH}", code=1, program="check_mass")
    project(f"--field u {MESH} --bc x-=fixed --boundary-values 1,0,z --vtk a.pvd", 2)
    project("", source="out.h5", program="check_mass")
    values, places = values_and_positions(read_series("a.pvd")[0], "velocity")
    own = layer.points if location == "nodes" else layer.points[layer.cells].mean(axis=1)
    nearest = np.linalg.norm(places[:, None] - own, axis=2).argmin(axis=1)
    assert_close(places, own[nearest], 1e-6)
    assert_close(values, load()[nearest])
    if location == "nodes":
        inlet = own[:, 0] == 0
        assert_close(load()[inlet], own[inlet] * [0, 0, 1] + [1, 0, 0], 1e-9)


def test_nodes_behind_each_other_count_as_their_mean():
    layer = Layer("z", "nodes")
    u = noise(len(layer.rows), 2)
    layer.save(u=np.array([u[layer.rows == k].mean(axis=0) for k in range(len(POINTS))]))
    save(u=u, points=layer.points, cells=layer.cells)
    layer.run("--field u")
    layer.assert_same("u")
    u[np.flatnonzero(layer.rows == 5)[1], 1] = np.nan
    save(u=u, points=layer.points, cells=layer.cells)
    message = refusal(f"in.h5 --field u {MESH} -o new.h5", 2)
    assert f"NaN at index [{np.flatnonzero(layer.rows == 5)[0]}, 1], or at a node behind" in message


@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_tags_on_the_rim_and_on_the_front_and_back(location):
    layer = Layer("z", location)
    layer.save(u=noise(len(layer.places), 2))
    faces = np.concatenate(
        [layer.cells[:, np.roll([0, 1, 2, 3], k)[[0, 1, 1, 0]] + [0, 0, 4, 4]] for k in range(4)]
    )
    floor = faces[(layer.points[faces, 1] == 0).all(axis=1)]
    caps = np.r_[layer.cells[:, :4], layer.cells[:, 4:]]
    tags = [np.zeros(len(layer.cells), int), np.repeat([1, 2], [len(floor), len(caps)])]
    blocks = [("hexahedron", layer.cells), ("quad", np.r_[floor, caps])]
    meshio.write("layer.vtu", meshio.Mesh(layer.points, blocks, cell_data={"CellEntityIds": tags}))
    project(f"--field u {MESH} --bc y-=noslip", source="flat.h5", output="flat_out.h5")
    project("--field u --mesh layer.vtu --bc 1=noslip,2=noslip", 2)
    layer.assert_same("u")


def test_second_order_cells():
    """Prisms of 18 nodes, which are three layers of a triangle's 6."""
    edges = np.sort(TRIANGLES[:, [[0, 1], [1, 2], [2, 0]]], axis=2).reshape(-1, 2)
    edges, middles = np.unique(edges, axis=0, return_inverse=True)
    points = np.r_[POINTS, POINTS[edges].mean(axis=1)]
    corners, middles, n = TRIANGLES, len(POINTS) + middles.reshape(-1, 3), len(points)
    u = noise(n, 2)
    save("flat.h5", u=u, points=points, cells=np.c_[corners, middles])
    project(f"--field u {MESH} --bc y=wall", source="flat.h5", output="flat_out.h5")
    save(
        u=np.tile(u, (3, 1)),
        points=np.c_[np.tile(points, (3, 1)), np.repeat([0, 1, 0.5], n)],
        cells=np.c_[corners, corners + n, middles, middles + n, corners + 2 * n, middles + 2 * n],
    )
    project(f"--field u {MESH} --bc y=wall")
    assert_close(load(), np.tile(load(path="flat_out.h5"), (3, 1)), 1e-9)


def test_a_body_fitted_grid_that_closes_on_itself():
    radius, angle, z = mesh(np.linspace(1, 2, 5), np.linspace(0, 2 * np.pi, 13), [0, 0.1])
    x, y, u = radius * np.cos(angle), radius * np.sin(angle), noise(2, 5, 13)
    save("flat.h5", u=u, x=x[..., 0], y=y[..., 0])
    options = "--field u --bc i-=wall --coords x,y"
    project(f"{options} --axes c,x,y", source="flat.h5", output="flat_out.h5")
    save(u=np.stack(2 * [np.r_[u, 0 * u[:1]]], -1), x=x, y=y, z=z)
    project(f"{options},z --axes c,x,y,z", 2)
    assert_close(load()[:2], np.stack(2 * [load(path="flat_out.h5")], -1), 1e-9)


@pytest.mark.parametrize("thin", "xz")
def test_potentials(thin):
    layer = Layer(thin, "nodes", TRIANGLES)
    layer.save(u=noise(len(POINTS), 2), stream=noise(len(POINTS)))
    cells = np.arange(len(TRIANGLES))
    layer.run("--field stream", 2, program="reconstruct_curl")
    layer.assert_same("velocity", cells)
    project("", source="out.h5", program="check_mass")
    flat, thick = layer.run("--field u --bc Y=wall", 3, program="decompose_field")
    for name in ("solenoidal", "irrotational", "harmonic", "phi"):
        layer.assert_same(name, cells)
    layer.assert_same("psi")
    assert thick["energy"]["total"] == pytest.approx(THICKNESS * flat["energy"]["total"])


def test_masses_include_the_thickness():
    layer = Layer("x", "centres", TRIANGLES)
    times = np.linspace(0, 0.1, 5)[:, None]
    rho = np.exp(-times) + np.zeros(len(TRIANGLES))
    u = np.insert(layer.places * [1, 0], 0, 0, axis=1) + 0 * times[..., None]
    save(rho=rho, u=u, points=layer.points, cells=layer.cells)
    options = f"--density rho --axes t,p,c {MESH} --dt 0.025"
    report = project(f"{options} --velocity u", 2, program="check_mass")
    assert report["mass"][0] == pytest.approx(THICKNESS * rho[:, 0])
    assert report["budget"]["value"] < 1e-4
    project(f"{options} --mass 2", program="enforce_mass")
    assert_close(THICKNESS * load("rho") @ geometry(POINTS, TRIANGLES)[0], np.full(5, 2.0))


@pytest.mark.parametrize("thin", "xy")
def test_formulas_and_equations_use_the_letters_of_the_plane(thin):
    points, _, quads = square(10, jitter=0)
    layer, cells, columns = extruded(points, quads, "xyz".index(thin), THICKNESS)
    a, b = "xyz".replace(thin, "")
    x, y = points[columns].T
    flow = np.insert(np.c_[x**2 + 3 * y, -2 * x * y], "xyz".index(thin), 0, axis=1)
    save(s=x**2 + 3 * y, u=flow, points=layer, cells=cells)
    check = f"--field s {MESH} --boundary {a}^2+3*{b} --equation"
    project(f"{check} s_{a}{a}+s_{b}=5", 2, program="check_pde")
    project(f"{check} s_{b}{b}+s_{a}=5", code=1, program="check_pde")
    project(f"--field u {MESH} --equation continuity", program="check_pde")
    project(f"--field s {MESH} --symmetry {b}", 2, program="enforce_values")
    assert_close(load("s"), x**2 + 1.5)
    project(f"--field s {MESH} --boundary {a}-2*{b}", program="enforce_values")
    assert_close(load("s")[x == 1], 1 - 2 * y[x == 1])


def test_a_wedge_stays_three_dimensional():
    layer = Layer("z", "centres")
    points = layer.points.copy()
    points[:, 2] *= 1 + points[:, 1]
    save(u=noise(len(QUADS), 3), points=points, cells=layer.cells)
    assert "no balance reaches any value" in refusal(f"in.h5 --field u {MESH} -o out.h5")
