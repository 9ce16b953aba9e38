"""Axisymmetric fields in every program, against closed forms."""

import json
import shlex
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import vtk_writers
from mesh_support import square
from support import assert_close, load, mesh, noise, project, refusal, save
from vtk_support import read_series, values_and_positions

R, Z = np.linspace(0, 1, 41), np.linspace(0, 4, 121)
ROUND = "--geometry axisymmetric --radial x"


def stream_function(r, z):
    """Poiseuille flow, whose rate is π, with a row of ring vortices."""
    return r**2 - r**4 / 2 + np.sin(np.pi * z / 2) * r**2 * (1 - r**2) ** 2 / 2


def radial(r, z):
    return -np.pi / 4 * np.cos(np.pi * z / 2) * r * (1 - r**2) ** 2


def axial(r, z):
    return 2 * (1 - r**2) + np.sin(np.pi * z / 2) * (1 - r**2) * (1 - 3 * r**2)


def middles(line):
    return (line[1:] + line[:-1]) / 2


def pipe(location="nodes", r=R, z=Z):
    """The datasets of a grid whose coordinates are those of its nodes or edges."""
    inner = (r, z) if location == "nodes" else (middles(r), middles(z))
    own = (r, z) if location == "faces" else inner
    return dict(r=r, z=z, ur=radial(*mesh(own[0], inner[1])), uz=axial(*mesh(inner[0], own[1])))


def pipe_mesh(on_cells, triangles=True, n=48):
    points, halves, quadrilaterals = square(n, 0.2 if triangles else 0)
    points, cells = points * [1, 2], halves if triangles else quadrilaterals
    at = points[cells].mean(axis=1) if on_cells else points
    return dict(points=points, cells=cells, ur=radial(*at.T), uz=axial(*at.T)), at


@pytest.fixture
def run(batch):
    def run(options="", program="project_divfree", code=0, source="in.h5", output="out.h5"):
        """Returns the report with the printed text, or only the text of a refusal."""
        target = [] if program.startswith("check") else ["-o", output]
        words = [program, source, *target, "--overwrite", "--report", "report.json"]
        found, text = batch.run(words + shlex.split(options))
        assert found == code, text
        return text if code == 2 else json.loads(Path("report.json").read_text()) | {"text": text}

    return run


@pytest.mark.parametrize("r", [R, np.sin(np.pi / 2 * R)], ids=["uniform", "stretched"])
@pytest.mark.parametrize("location", ["nodes", "centres", "faces", "centres --scheme box"])
def test_an_exact_pipe_flow_hardly_moves(location, r, run):
    data = pipe(location.split()[0], r)
    save(**data)
    run(f"--location {location} --bc x+=noslip,z-=fixed")
    at = r if location == "nodes" else middles(r)
    rings = (at * np.gradient(at))[:, None]
    change = load("uz") - data["uz"]
    assert np.sum(rings * change**2) < 1e-6 * np.sum(rings * data["uz"] ** 2)
    assert np.abs(load("ur") - data["ur"]).max() < 2e-3
    assert np.abs(change[:3]).max() < 2e-3 * 3
    beside_wall = -2 if location == "nodes" else -1
    assert np.abs(change[beside_wall] / data["uz"][beside_wall]).max() < 0.01


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_noisy_flow_gets_one_rate_along_the_pipe_and_keeps_its_swirl(ranks):
    data = pipe("faces")
    data["uz"][:, 1:] += 0.05 * noise(40, 120)
    data["ur"] += 0.05 * noise(41, 120, seed=1)
    save(**data, ut=noise(40, 120))
    project("--field ur,ut,uz --axes x,z --bc x+=noslip,z-=fixed", ranks)
    rates = np.pi * np.diff(R**2) @ load("uz")
    assert_close(rates, np.full(121, np.pi * np.diff(R**2) @ data["uz"][:, 0]), 1e-9)
    assert not load("ur")[0].any()
    assert_close(load("ut"), noise(40, 120), 0)


@pytest.mark.parametrize(("on_cells", "triangles"), [(False, True), (True, True), (True, False)])
def test_on_a_mesh(on_cells, triangles, run):
    data, at = pipe_mesh(on_cells, triangles)
    save(**data)
    assert "--radial" in run(code=2)
    run("--radial x --bc x+=noslip,y-=fixed")
    squares = (load("uz") - data["uz"]) ** 2 + (load("ur") - data["ur"]) ** 2
    assert at[:, 0] @ squares < (3e-3 if on_cells else 1e-3) ** 2 * at[:, 0] @ data["uz"] ** 2
    assert np.sqrt(squares[at[:, 0] < 0.05].max()) < 0.03
    assert_close(load("ur")[at[:, 0] == 0], np.zeros(np.sum(at[:, 0] == 0)))


@pytest.mark.parametrize("first", [0, 1e-4, 1e-3])
def test_a_nozzle_whose_first_node_is_kept_off_the_axis(first, run):
    line = np.linspace(first, 1.05, 31)
    r, z = mesh(line, Z[::2])
    wall = 1 - 0.4 * np.exp(-2 * (z - 2) ** 2)
    uz = 2 * (1 - (r / wall) ** 2) / wall**2
    ur = uz * r / wall * 4 * (z - 2) * (1 - wall)
    save(r=line, z=Z[::2], ur=ur, uz=uz, sdf=wall - r)
    report = run("--solid sdf<0 --bc z-=fixed --spread on")
    assert np.abs(load("uz") - uz)[r < wall].max() < 0.005 * uz.max()
    assert report["unreached"]["count"] == 0


def test_scheme_box_keeps_the_flow_round_a_sphere_on_a_stretched_radius(run):
    lines = middles(3 * np.sinh(2 * R) / np.sinh(2)), middles(np.linspace(-3, 3, 81))
    r, z = mesh(*lines)
    distance = np.hypot(r, z)
    ur, uz = -1.5 * r * z / distance**5, 1 + 0.5 / distance**3 - 1.5 * z**2 / distance**5
    save(r=lines[0], z=lines[1], ur=ur, uz=uz, sdf=distance - 1)
    run("--solid sdf<0 --bc solid=wall --scheme box --spread on")
    assert np.hypot(load("ur") - ur, load("uz") - uz)[distance > 1].max() < 0.01


def test_stagnation_flow_is_exact_from_a_first_node_beside_the_axis(run):
    line = np.linspace(2e-3, 1, 41)
    r, z = mesh(line, Z)
    save(r=line, z=Z, ur=r * (r > line[0]), uz=-2 * z)
    assert run()["change"] < 1e-12


@pytest.mark.parametrize("data", [pipe(), pipe("faces"), pipe_mesh(False, n=8)[0]])
def test_the_held_values_on_the_axis_are_not_called_unreached(data, run):
    save(**data)
    assert run("--radial x")["unreached"]["count"] == 0


def test_a_side_called_r_is_given_its_name(run):
    save(**pipe())
    assert "--bc x+=noslip" in run("--bc r+=noslip", code=2)


@pytest.mark.parametrize("on_mesh", [False, True], ids=["centres", "triangles"])
def test_noise_does_not_gather_on_the_centreline(on_mesh, run):
    """The true flow is at rest, in a closed vessel with thin cells at the axis and at the wall."""

    def graded(share):
        return 0.5 + 0.5 * np.tanh(2.5 * (2 * share - 1)) / np.tanh(2.5)

    if on_mesh:
        points, cells, _ = square(48, 0)
        points = np.c_[graded(points[:, 0]), 2 * points[:, 1]]
        data, r = dict(points=points, cells=cells), points[:, 0]
    else:
        data = dict(r=graded(np.linspace(0, 1, 49)), z=np.linspace(0, 2, 51))
        r = mesh(middles(data["r"]), middles(data["z"]))[0]
    save(**data, ur=noise(*r.shape), uz=noise(*r.shape, seed=1))
    run("--radial x --bc x+=noslip,y=noslip" if on_mesh else "--bc x+=noslip,z=noslip")
    assert load("uz")[r == r.min()].std() < 4 * noise(*r.shape).std()
    assert load("uz").std() < 1.1 * noise(*r.shape).std()


def test_a_vtk_mesh_whose_radius_is_y(run):
    points, cells, _ = square(12)
    z, r = points.T
    flow = np.c_[-2 * z, r, r**2]  # Stagnation flow is linear, and so exact.
    vtk_writers.write("in.vtu", vtk_writers.grid(points, cells, {"U": flow}))
    run("--geometry axisymmetric --radial y --field U", source="in.vtu", output="out.vtu")
    assert_close(vtk_writers.on_points("out.vtu")["U"], flow, 1e-9)


def as_netcdf(path, names=("r", "z"), components=("ur", "uz"), **attributes):
    data = pipe()
    with netCDF4.Dataset(path, "w") as file:
        for name, line in zip(names, (R, Z)):
            file.createDimension(name, len(line))
            file.createVariable(name, "f8", name)[:] = line
        file[names[0]].setncatts(attributes)
        for name, values in zip(components, (data["ur"], data["uz"])):
            file.createVariable(name, "f8", names[::-1])[:] = values.T
    return [(name, np.transpose) for name in components]


def as_plain(path, names=("r", "z"), components=("ur", "uz"), spread=False):
    data = pipe()
    lines = mesh(R, Z) if spread else (R, Z)
    save(path, **dict(zip((*names, *components), (*lines, data["ur"], data["uz"]))))
    return [(name, np.asarray) for name in components]


def as_openpmd(path, modes=1):
    data = pipe()
    with h5py.File(path, "w") as file:
        file.attrs.update(openPMD=np.bytes_("1.1.0"), meshesPath=np.bytes_("meshes/"))
        record = file.create_group("data/0/meshes/B")
        record.attrs.update(geometry=np.bytes_("thetaMode"), axisLabels=np.array(["z", "r"], "S"))
        record.attrs.update(gridSpacing=[Z[1], R[1]], gridGlobalOffset=[0, 0])
        for name, values in dict(r=data["ur"], t=data["ur"] + 1, z=data["uz"]).items():
            record[name] = np.tile(values.T, (modes, 1, 1))
            record[name].attrs["position"] = [0.0, 0.0]
    return [(f"data/0/meshes/B/{name}", lambda values: values[0].T) for name in "rz"]


@pytest.mark.parametrize(
    ("write", "settings"),
    [
        (as_plain, {"spread": True}),
        (as_plain, {"names": ("r", "x"), "components": ("v_r", "v_x")}),
        (as_plain, {"names": ("radius", "z"), "components": ("u", "w")}),
        (as_plain, {"names": ("r", "x"), "components": ("radial_velocity", "axial_velocity")}),
        (as_plain, {"names": ("x", "z")}),
        (as_netcdf, {}),
        (
            as_netcdf,
            {"names": ("s", "z"), "components": "uw", "long_name": "radial distance"},
        ),
        (as_openpmd, {}),
    ],
)
def test_files_say_so_themselves(write, settings, run):
    save(**pipe())
    run(f"--field ur,uz --axes x,y --spacing 1/40,1/30 --location nodes {ROUND}")
    expected = load("ur"), load("uz")
    readers = write("in.h5", **settings)
    assert "axisymmetric" in run()["text"]
    for (name, arranged), values in zip(readers, expected):
        assert_close(arranged(load(name)), values, 1e-9)
    assert run(program="check_mass", source="out.h5")["verdict"] == "pass"


def test_values_give_away_a_flow_that_names_do_not(run):
    data = pipe()
    save(x=R, y=Z, u=data["ur"], v=data["uz"])
    assert "--geometry axisymmetric --radial x" in run("--axes x,y", code=2)
    run(f"--axes x,y {ROUND}")
    assert np.abs(load("v") - data["uz"]).max() < 0.01
    assert run(program="check_mass", source="out.h5")["verdict"] == "pass"


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"r": R - 0.5}, "", "one side of its axis"),
        ({}, "--bc periodic", "cannot be periodic"),
        ({}, "--bc x-=noslip", "axis of symmetry"),
        ({}, "--scheme central4", "central2"),
        ({}, "--location centres --spacing 1/40,1/30 --origin 0", "across the axis"),
        ({}, "--spacing 1/40,1/30", "where its radius starts"),
        ({}, "--field uz,ur", "x, y, z order"),
        ({"ut": pipe()["ur"]}, "--field ur,uz,ut", "x, y, z order"),
        ({"ut": pipe()["ur"]}, "--field ur,ut --axes x,y --spacing 1", "polar"),
        ({"z": None, "theta": Z}, "--axes x,y", "Curved"),
        ({}, "--geometry cartesian --radial x --axes x,y --coords r,z", "--radial is for"),
    ],
)
def test_what_has_no_meaning_is_refused(changes, options, cause, run):
    save(**{name: values for name, values in (pipe() | changes).items() if values is not None})
    assert cause in run(options, code=2)


def test_modes_round_the_axis_are_refused():
    as_openpmd("in.h5", modes=3)
    assert "mode 0" in refusal("in.h5 -o out.h5", 3)


@pytest.mark.parametrize("location", ["nodes", "centres", "faces"])
def test_the_stream_function_is_that_of_stokes(location, run):
    data = pipe(location)
    save(**data)
    report = run(f"--location {location} --bc x+=wall", "decompose_field")
    assert report["share"]["irrotational"] < 1e-5
    at = (middles(R), middles(Z)) if location == "centres" else (R, Z)
    psi = stream_function(*mesh(*at))
    assert np.ptp(load("streamfunction") - psi) < 4e-3

    save(r=at[0], z=at[1], psi=psi)
    report = run(f"--location {location}", "reconstruct_curl")
    parts = [load(f"velocity/{a}") for a in "xz"] if location == "faces" else load("velocity").T
    for found, name in zip(parts, ("ur", "uz")):
        assert_close(found if location == "faces" else found.T, data[name], 0.01)
    assert report["divergence"]["after"] < (1e-4 if location == "centres" else 1e-12)


@pytest.mark.parametrize("triangles", [True, False])
def test_the_stream_function_of_a_mesh(triangles, run):
    data, at = pipe_mesh(True, triangles, 32)
    psi = stream_function(*data["points"].T)
    save(**data, psi=psi)
    run("--radial x --bc x+=wall", "decompose_field")
    assert np.ptp(load("streamfunction") - psi) < 5e-3
    assert run(f"--field psi {ROUND}", "reconstruct_curl")["divergence"]["after"] < 1e-12
    assert_close(load("velocity"), np.c_[data["ur"], data["uz"]], 0.15 if triangles else 0.01)


def test_a_vorticity_gives_its_flow_and_a_potential_its_gradient(run):
    r, z = mesh(R, Z)
    # This is the flow of ψ = r² (1 − r²) sin(πz / 4).
    k = np.pi / 4
    flow = np.stack([-k * r * (1 - r**2) * np.cos(k * z), (2 - 4 * r**2) * np.sin(k * z)], -1)
    save(r=R, z=Z, vorticity=(8 * r + k**2 * r * (1 - r**2)) * np.sin(k * z), phi=r**2 + z)
    run("--vorticity --bc wall", "reconstruct_curl")
    assert_close(load("velocity")[:-1], flow[:-1], 0.01)
    run("--gradient", "reconstruct_curl")
    assert_close(load("velocity"), -np.stack([2 * r, 1 + 0 * z], -1), 1e-10)


@pytest.mark.parametrize("location", ["nodes", "centres", "faces", "mesh"])
def test_the_check_tells_rings_from_planes(location, run):
    data, at = pipe_mesh(False, n=64) if location == "mesh" else (pipe(location), None)
    options = "--radial x" if location == "mesh" else f"--location {location}"
    save(**data)
    report = run(options, "check_mass")
    axis = "y" if location == "mesh" else "z"
    assert report["first"]["flux"][f"{axis}+"] == pytest.approx(np.pi, 2e-3)
    assert list(report["frames"]["momentum"]) == [axis]
    assert "angular_momentum" not in report["frames"]
    # Times r, the flow is divergence-free in the plane.
    inner = R if location == "nodes" else middles(R)
    radii = {"ur": R if location == "faces" else inner, "uz": inner}
    for name in radii:
        data[name] = data[name] * (at[:, 0] if location == "mesh" else radii[name][:, None])
    save(**data)
    assert run(options, "check_mass", 1)["verdict"] == "violation"


def test_mass_is_that_of_the_rings(run):
    """A uniform gas expands in the flow (r, 0), so its density falls like exp(−2t)."""
    t, r, z = mesh(np.linspace(0, 0.1, 5), R, Z[:31])
    fields = dict(r=R, z=Z[:31], t=t[:, 0, 0], ur=r, uz=0 * r)
    save(**fields, rho=(2 + np.cos(r * np.exp(-t)) + 0 * z) * np.exp(-2 * t))
    report = run("--density rho --velocity ur,uz", "check_mass")
    assert np.ravel(report["mass"])[0] == pytest.approx(2 * np.pi * (np.cos(1) + np.sin(1)), 1e-4)
    save(**fields, rho=(2 + np.cos(r * np.exp(-t))) * np.exp(-t))
    run("--density rho --velocity ur,uz", "check_mass", 1)
    run("--density rho", "enforce_mass")
    rings = np.pi * np.diff(np.r_[0, middles(R), 1] ** 2)
    totals = np.trapezoid(rings @ load("rho"), Z[:31])
    assert_close(totals, np.full(5, totals[0]))


def test_presets_have_their_cylindrical_form(run):
    t, r, z = mesh(np.linspace(1, 1.1, 9), R, Z[:31])
    grid = dict(r=R, z=Z[:31], t=t[:, 0, 0])
    for power, code in ((1.5, 0), (1, 1)):
        save(**grid, u=np.exp(-(r**2 + z**2) / (0.4 * t)) / t**power)
        run("--equation heat --param alpha=0.1", "check_pde", code)

    # A rigid rotation spins up as it is stretched along its axis.
    spin = np.exp(2 * t)
    pressure = (spin**2 - 1) * r**2 / 2 - 2 * z**2
    options = "--field ur,ut,uz,p --equation navier-stokes --param nu=0.1"
    for swirl, code in ((spin * r, 0), (np.exp(t) * r, 1)):
        save(**grid, ur=-r, ut=swirl, uz=2 * z, p=pressure)
        run(options, "check_pde", code)


def test_the_axis_takes_no_boundary_values(run):
    r, z = mesh(R, Z)
    u = (1 - r**2) * np.sin(np.pi * z / 4)
    save(r=R, z=Z, u=u)
    run("--boundary 0", "enforce_values")
    assert_close(load("u"), u)
    save(r=R, z=Z, u=r**2 + 0 * z)
    run("--neumann 2*nx", "enforce_values")
    assert_close(load("u"), r**2, 1e-9)
    assert "no symmetry" in run("--symmetry x", "enforce_values", 2)


def test_the_export_is_a_meridian_plane(run):
    save(**pipe())
    run("--vtk view.pvd")
    (data,) = read_series("view.pvd").values()
    velocity, points = values_and_positions(data, "velocity")
    r, y, z = points.T
    assert not y.any()
    assert_close(velocity, np.c_[radial(r, z), y, axial(r, z)], 0.01)
