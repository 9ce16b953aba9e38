"""reconstruct_curl and decompose_field, against closed forms and NumPy."""

from functools import partial

import h5py
import meshio
import numpy as np
import pytest
from mesh_support import cell_balance, geometry, square
from support import ROOT, assert_close, load, mesh, noise, project, refusal, save, wavenumbers
from vtk_support import read_series, values_and_positions

reconstruct = partial(project, program="reconstruct_curl")
decompose = partial(project, program="decompose_field")
PARTS = ("solenoidal", "irrotational", "harmonic")


def vector(name, path="out.h5"):
    """The components, whether they are one dataset or a group; and how to name them."""
    with h5py.File(path) as file:
        if isinstance(file[name], h5py.Dataset):
            return list(np.moveaxis(file[name][()], -1, 0)), name
        return [values[()] for values in file[name].values()], ",".join(
            f"{name}/{c}" for c in file[name]
        )


def flat(name, path="out.h5"):
    return np.concatenate([values.ravel() for values in vector(name, path)[0]])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("axes", ["xy", "yx"])
def test_a_stream_function_and_a_gradient_by_numpys_differences(axes, ranks):
    psi = noise(7, 6)
    save(psi=psi if axes == "xy" else psi.T)
    along_x, along_y = np.gradient(psi, 0.5, 2)
    for flag, expected in (("", [along_y, -along_x]), ("--gradient", [-along_x, -along_y])):
        reconstruct(f"--field psi --axes {axes} --spacing 0.5,2 {flag} --vtk a.pvd", ranks)
        assert_close([u if axes == "xy" else u.T for u in vector("velocity")[0]], expected)
        assert_close(
            values_and_positions(read_series("a.pvd")[0], "velocity")[0][:, 0],
            expected[0].T.ravel(),
        )


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_a_spectral_curl_in_any_axis_order(order):
    potential = noise(3, 6, 5, 4)
    k, modes = wavenumbers((6, 5, 4), [1, 2, 3]), np.fft.fftn(potential, axes=(1, 2, 3))
    expected = np.fft.ifftn(1j * np.cross(k, modes, axis=0), axes=(1, 2, 3)).real
    save(A=potential.transpose(0, *np.add(order, 1)))
    axes = "".join("xyz"[a] for a in order)
    reconstruct(f"--field A --axes c{axes} --spacing 1,2,3 --bc periodic --name out/B", 2)
    assert_close(load("out/B"), expected.transpose(*np.add(order, 1), 0))


METHODS = [
    ("spectral", "nodes"),
    ("central2", "centres"),
    ("central4", "nodes"),
    ("central4", "centres"),
    ("staggered", "faces"),
    ("box", "centres"),
]


@pytest.mark.parametrize("space", ["xy", "zxy"])
@pytest.mark.parametrize(("scheme", "location"), METHODS)
def test_projecting_a_curl_changes_nothing(scheme, location, space):
    save(a=noise(9, 10) if space == "xy" else noise(9, 10, 9, 3))
    spacing = "1,2" if space == "xy" else "1,2,3"
    options = f"--spacing {spacing} --bc x=periodic --scheme {scheme} --location {location}"
    report = reconstruct(
        f"--field a --axes {space}{'c' * (len(space) - 2)} {options}", 2, output="curl.h5"
    )
    assert report["divergence"]["after"] < 1e-14
    names = vector("velocity", "curl.h5")[1]
    axes = space + "c" * ("," not in names)
    assert (
        project(f"--field {names} --axes {axes} {options} --solver-tol 1e-14", source="curl.h5")[
            "change"
        ]
        < 1e-14
    )
    assert np.std(flat("velocity")) > 0.1


@pytest.mark.parametrize("sides", ["open", "periodic", "x=periodic,y=wall"])
@pytest.mark.parametrize("space", ["yx", pytest.param("xyz", marks=pytest.mark.slow)])
@pytest.mark.parametrize(("scheme", "location"), METHODS)
def test_parts_sum_to_the_field_and_the_potential_returns_the_first(scheme, location, space, sides):
    shape = (9, 8, 8)[: len(space)]
    on_faces = location == "faces"
    u = {
        c: 1 + noise(*(n + (on_faces and a == c) for n, a in zip(shape, space)), seed=ord(c))
        for c in sorted(space)
    }
    save(**u)
    options = f"--spacing 0.5 --bc {sides} --scheme {scheme} --location {location}"
    if on_faces and sides != "open":
        options += " --endpoint repeated"
    energy = decompose(
        f"--field {','.join(u)} --axes {space} {options}", 1 + len(sides) % 3, output="parts.h5"
    )["energy"]
    assert_close(
        sum(flat(part, "parts.h5") for part in PARTS),
        np.concatenate([c.ravel() for c in u.values()]),
    )
    assert sum(energy[part] for part in PARTS) == pytest.approx(energy["total"], rel=1e-9)
    assert min(energy["solenoidal"], energy["harmonic"]) > 0.02 * energy["total"]
    potential = "psi --axes yx" if space == "yx" else "A --axes xyzc"
    reconstruct(f"--field {potential} {options}", source="parts.h5")
    assert_close(flat("velocity"), flat("solenoidal", "parts.h5"), 1e-10)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_known_parts_and_potentials_on_a_periodic_box(ranks):
    x, y, z = mesh(*3 * [np.arange(8) * np.pi / 4])
    potential = np.array([np.sin(y), np.cos(z), np.sin(x + y)])
    curl = np.array([np.cos(x + y) + np.sin(z), -np.cos(x + y), -np.cos(y)])
    phi, mean = np.sin(x) * np.cos(z), np.array([1, 2, 3])[:, None, None, None] + 0 * x
    downhill = -np.array([np.cos(x) * np.cos(z), 0 * y, -np.sin(x) * np.sin(z)])
    save(u=curl + downhill + mean)
    report = decompose("--field u --axes c,x,y,z --spacing pi/4 --bc periodic", ranks)
    for name, expected in zip((*PARTS, "A"), (curl, downhill, mean, potential)):
        assert_close(vector(name)[0], expected)
    assert_close(load("phi"), phi)
    assert report["energy"]["harmonic"] == pytest.approx(7 * (2 * np.pi) ** 3)


def test_the_vector_potential_has_the_least_norm():
    n = 4
    save(**{c: noise(*(n + (a == k) for a in range(3)), seed=k) for k, c in enumerate("uvw")})
    decompose("--field u,v,w --axes x,y,z --spacing 1 --bc wall", 2)
    a = load("A")
    # Adding the gradient of any inner corner's function keeps the curl, so A must be normal to it.
    divergence = sum(a[..., k] - np.roll(a[..., k], 1, k) for k in range(3))
    assert_close(divergence[1:-1, 1:-1, 1:-1], np.zeros((3, 3, 3)))
    assert np.std(a) > 0.1


def test_mean_flow_in_an_open_box_is_harmonic():
    save(u=np.ones((2, 9, 8)))
    assert decompose("--field u --axes c,x,y --spacing 1")["share"]["harmonic"] == pytest.approx(1)


@pytest.mark.parametrize("location", ["centres", "faces"])
def test_circulation_round_a_hole_in_a_grid_is_harmonic(location):
    x, y = mesh(*2 * [(np.arange(48) - 23.5) / 24])
    shift = 1 / 48 * (location == "faces")
    u = np.array([-y / ((x - shift) ** 2 + y**2), x / (x**2 + (y - shift) ** 2)])
    solid = np.hypot(x, y) < 0.3
    save(u=u, inside=~solid)
    report = decompose(
        f"--field u --axes c,x,y --spacing 1/24 --location {location} --mask inside", 2
    )
    assert report["share"]["harmonic"] > 0.9999
    assert_close(sum(flat(part) for part in PARTS), u.ravel())


@pytest.mark.parametrize("ranks", [1, 3])
def test_meshes_give_cell_values(ranks):
    points, cells, _ = square(8)
    psi = noise(len(points))
    save(psi=psi, points=points, cells=cells)
    options = "--points points --cells cells"
    slopes = (geometry(points, cells)[1] * psi[cells][..., None]).sum(axis=1)
    reconstruct(f"--field psi {options} --gradient", ranks)
    assert_close(load("velocity"), -slopes)
    assert (
        "does not obey the walls"
        in reconstruct(f"--field psi {options} --bc wall --vtk a.pvd", ranks)["text"]
    )
    assert_close(load("velocity"), slopes[:, ::-1] * [1, -1])
    assert_close(
        cell_balance(points, cells, load("velocity"))[(points % 1 != 0).all(axis=1)], np.zeros(49)
    )
    assert_close(
        values_and_positions(read_series("a.pvd")[0], "velocity")[0][:, :2], load("velocity")
    )


@pytest.mark.parametrize("name", ["cylinder", "bend"])
def test_decomposition_on_meshes(name):
    path = ROOT / f"meshes/{name}.msh"
    data = meshio.read(path)
    centres = data.points[data.cells_dict["triangle" if name == "cylinder" else "tetra"]].mean(
        axis=1
    )
    u = noise(len(centres), 2 if name == "cylinder" else 3)
    save(u=u)
    energy = decompose(f"--field u --mesh {path}", 2, output="parts.h5")["energy"]
    assert_close(sum(load(part, "parts.h5") for part in PARTS), u)
    assert sum(energy[part] for part in PARTS) == pytest.approx(energy["total"], rel=1e-8)
    reconstruct(f"--field {'psi' if name == 'cylinder' else 'A'} --mesh {path}", source="parts.h5")
    assert_close(load("velocity"), load("solenoidal", "parts.h5"), 1e-10)
    if name == "cylinder":
        swirl = 1j / np.conj(centres[:, :2] @ [1, 1j] - 0.2 - 0.2j)
        save(u=np.c_[swirl.real, swirl.imag])
        assert decompose(f"--field u --mesh {path} --bc cylinder=wall")["share"]["harmonic"] > 0.999


@pytest.mark.parametrize("ranks", [1, 3])
def test_velocity_from_periodic_vorticity(ranks):
    x, y = mesh(np.arange(12) * np.pi / 6, np.arange(10) * np.pi / 5)
    save(w=5 * np.sin(x) * np.sin(2 * y) + 0.1)
    options = "--field w --axes x,y --spacing pi/6,pi/5 --vorticity"
    assert "mean vorticity" in reconstruct(f"{options} --bc periodic", ranks)["text"]
    assert_close(vector("velocity")[0], [2 * np.sin(x) * np.cos(2 * y), -np.cos(x) * np.sin(2 * y)])
    assert "--bc periodic" in refusal(
        f"in.h5 {options} -o new.h5", ranks, program="reconstruct_curl"
    )


@pytest.mark.parametrize("location", ["nodes", "centres", "faces"])
def test_velocity_from_vorticity_between_walls_converges(location):
    errors = []
    for n in (16, 32):
        line = (np.arange(n) + 0.5) / n if location == "centres" else np.linspace(0, 1, n + 1)
        x, y = mesh(line, line)
        save(w=np.sin(np.pi * y) * (2 + np.pi**2 * x * (1 - x)))
        reconstruct(
            f"--field w --axes x,y --spacing 1/{n} --vorticity --bc wall --location {location}"
        )
        if location == "faces":
            x, y = mesh(line, (line[1:] + line[:-1]) / 2)
        errors.append(np.std(vector("velocity")[0][0] - np.pi * x * (1 - x) * np.cos(np.pi * y)))
    assert errors[1] < min(errors[0] / 2.6, 0.005)


@pytest.mark.parametrize("ranks", [1, 3])
def test_the_curl_in_a_mask_is_whole_and_solenoidal(ranks):
    x, y = mesh(*2 * [np.linspace(-1, 1, 41)])
    inside = np.hypot(x, y) > 0.43
    save(psi=np.where(inside, np.sin(x + 2 * y), 1e3), inside=inside)
    reconstruct(
        f"--field psi --axes x,y --spacing 0.05 --mask inside --ranks-per-frame {ranks}", ranks
    )
    u = load("velocity")
    assert_close(u[inside], np.cos(x + 2 * y)[inside, None] * [2, -1], 0.12)
    assert np.isnan(u[~inside]).all()
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-14


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((8, 9), "--axes y,x --scale 3"),
        ((3, 6, 7, 8), "--axes c,x,y,z --name flow"),
        ((8, 9), "--axes x,y --scheme staggered"),
        ((8, 9), "--axes x,y --scheme staggered --bc periodic --faces high --endpoint distinct"),
        ((8, 9), "--axes x,y --scheme staggered --bc x=periodic --endpoint repeated"),
        ((2, 8, 9), "--axes t,x,y --scheme box --origin 1,2"),
    ],
)
def test_check_mass_finds_the_new_field(shape, options):
    save(a=noise(*shape))
    reconstruct(f"--field a --spacing 0.5 {options}")
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-14


def test_parts_are_found_by_check_mass_and_do_not_depend_on_units():
    u = noise(2, 8, 9)
    save(u=u, tiny=1e-170 * u)
    decompose("--field tiny --axes c,x,y --spacing 1")
    tiny = load("solenoidal")
    decompose("--field u --axes c,x,y --spacing 1")
    assert_close(tiny * 1e170, load("solenoidal"), 1e-11)
    assert project("", source="out.h5", program="check_mass")["divergence"]["value"] < 1e-14
    assert (
        "/harmonic[c=1]"
        in project("--velocity harmonic", source="out.h5", program="check_mass")["text"]
    )


def test_a_staggered_gradient_and_a_masked_potential():
    x, y = mesh((np.arange(5) + 0.5), np.arange(4) + 0.5)
    save(phi=x**2 + 3 * y, mask=x < 4)
    reconstruct("--field phi --axes x,y --spacing 1 --location faces --gradient", 2)
    assert_close(load("velocity/x"), -2 * np.arange(6)[:, None] + np.zeros(4))
    assert_close(load("velocity/y"), np.full((5, 5), -3))
    reconstruct("--field phi --axes x,y --spacing 1 --mask mask")
    assert_close(load("velocity")[1:, 0], [[3, -3], [3, -5], [3, -6], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("program", "options", "cause"),
    [
        ("reconstruct_curl", "--field u --axes c,x,y", "where 1 is needed"),
        ("reconstruct_curl", "--field bad --axes x,y", "NaN at index [2, 3]"),
        ("reconstruct_curl", "--field bad --axes x,y --gradient --vorticity", "Drop one"),
        ("decompose_field", "--field u --axes c,x,y --bc fixed", "cannot be fixed"),
        ("decompose_field", "--field bad,u[c=0] --axes c,x,y", "has 2 axes"),
    ],
)
def test_refusals(program, options, cause):
    bad = noise(6, 6)
    bad[2, 3] = np.nan
    save(u=noise(2, 6, 6), bad=bad)
    assert cause in refusal(f"in.h5 {options} --spacing 1 -o out.h5", 2, program=program)
