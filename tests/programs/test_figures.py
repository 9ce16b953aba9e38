"""The figures that check_mass gives for each frame, against closed forms and NumPy."""

import csv
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from mesh_support import extruded, geometry, node_weights, square
from support import mesh, noise, project, run, save, wavenumbers

approx = pytest.approx
SLOW = pytest.mark.slow


def as_arrays(node):
    if isinstance(node, dict):
        return {key: as_arrays(child) for key, child in node.items()}
    return np.array(node, float)


@pytest.fixture(params=[1, pytest.param(3, marks=SLOW)], ids=["1 rank", "3 ranks"])
def check(request, batch):
    """Returns the report, with arrays under "frames". Three ranks share each frame."""

    def report_of(options):
        words = f"in.h5 {options} --overwrite --report r.json --csv r.csv"
        if request.param == 1:
            code, text = batch.run(["check_mass", *shlex.split(words)])
        else:
            result = run(f"{words} --ranks-per-frame 3", 3, "check_mass")
            code, text = result.returncode, result.stdout + result.stderr
        assert code in (0, 1, 4), text
        report = json.loads(Path("r.json").read_text())
        return report | {"frames": as_arrays(report["frames"]), "text": text}

    return report_of


def shells(w, steps, axes):
    """The spectrum of ½ Σ w² by NumPy's FFT. The first axis of w is its components."""
    shape = [w.shape[1 + a] for a in axes]
    modes = np.abs(np.fft.fftn(w, axes=[1 + a for a in axes])) ** 2 / (2 * np.prod(shape))
    modes = modes.sum(axis=tuple(a for a in range(w.ndim) if a - 1 not in axes))
    k = mesh(*[np.fft.fftfreq(n, h) for n, h in zip(shape, steps)])
    longest = max(n * h for n, h in zip(shape, steps))
    numbers = np.floor(np.linalg.norm(k, axis=0) * longest + 0.5 + 1e-9).astype(int)
    return np.bincount(numbers.ravel(), modes.ravel())


def test_noise_on_a_stretched_grid_far_from_the_origin(check):
    lines = [100 + np.cumsum(1.3 ** np.arange(7)), np.arange(6.0) ** 2 - 9, np.arange(5) / 2]
    u, rho = noise(3, 7, 6, 5), 2 + noise(7, 6, 5, seed=1) / 4
    # The file has z first, so that the order in memory is not that of the components.
    stored = {"u": np.moveaxis(u, 3, 1), "m": np.moveaxis(rho * u, 3, 1)}
    save(**stored, rho=np.moveaxis(rho, 2, 0), **dict(zip("xyz", lines)))

    def integral(f):
        for line in reversed(lines):
            f = np.trapezoid(f, line)
        return f

    slope = [np.gradient(component, *lines) for component in u]
    curl = np.array([slope[b][a] - slope[a][b] for a, b in ((1, 2), (2, 0), (0, 1))])
    turn = integral(np.cross(np.array(mesh(*lines)), rho * u, axis=0))
    for flow in ("--velocity u", "--momentum m"):
        options = f"--density rho {flow} --axes c,z,x,y --coords x,y,z --location nodes"
        frames = check(options)["frames"]
        assert [frames["momentum"][a][0] for a in "xyz"] == approx(integral(rho * u))
        assert [frames["angular_momentum"][a][0] for a in "xyz"] == approx(turn)
        assert frames["kinetic_energy"] == approx(integral(rho * (u**2).sum(0)) / 2)
        assert frames["enstrophy"] == approx(integral((curl**2).sum(0)) / 2)
        assert "spectrum" not in frames
        through = np.trapezoid(np.trapezoid((rho * u[0])[-1], lines[2]), lines[1])
        assert frames["flux"]["x+"] == approx(through)
        assert sum(frames["flux"].values()) == approx(frames["net_flux"])


@pytest.mark.parametrize("endpoint", ["distinct", "repeated"])
def test_a_periodic_flow_has_the_spectrum_of_numpys_fft(check, endpoint):
    steps = (0.25, 0.1, 0.3)
    u, rho = noise(3, 8, 7, 5), 2 + noise(8, 7, 5, seed=1) / 4
    pad = [(0, int(endpoint == "repeated"))] * 3
    save(u=np.pad(u, [(0, 0), *pad], "wrap"), rho=np.pad(rho, pad, "wrap"))
    grid = f"--axes c,x,y,z --spacing 0.25,0.1,0.3 --bc periodic --endpoint {endpoint}"
    frames = check(f"--density rho --velocity u {grid} --scheme spectral")["frames"]
    volume = np.prod(steps)
    assert frames["spectrum"][0] == approx(shells(np.sqrt(volume * rho) * u, steps, (0, 1, 2)))
    assert frames["spectrum"].sum() == approx(frames["kinetic_energy"][0], rel=1e-13)
    assert frames["shell_width"] == approx(np.pi)
    k, modes = wavenumbers(rho.shape, steps), np.fft.fftn(u, axes=(1, 2, 3))
    curl = np.fft.ifftn(1j * np.cross(k, modes, axis=0), axes=(1, 2, 3)).real
    divergence = np.fft.ifftn((1j * k * modes).sum(0)).real
    assert frames["enstrophy"] == approx(volume * (curl**2).sum() / 2)
    assert frames["divergence_rms"] == approx(np.sqrt(np.mean(divergence**2)))
    assert frames["divergence_max"] == approx(np.abs(divergence).max())


def test_a_channel_has_a_spectrum_along_its_periodic_axis_alone(check):
    y = np.tanh(np.linspace(-2, 2, 9))
    x, across = mesh(np.arange(16) * np.pi / 8, y)
    save(u=[1 - across**2, np.cos(3 * x)], x=x[:, 0], y=y)
    grid = "--axes c,x,y --coords x,y --location nodes --bc x=periodic --endpoint distinct"
    expected = np.zeros(9)
    expected[[0, 3]] = np.pi * np.trapezoid((1 - y**2) ** 2, y), np.pi / 2 * np.ptp(y)
    assert check(f"--velocity u {grid}")["frames"]["spectrum"][0] == approx(expected)


@pytest.mark.parametrize("faces", ["low", "high", "both"])
def test_values_on_faces_lose_nothing_to_averaging(check, faces):
    u, v = noise(2, 8, 6)  # These are on the low faces.
    stored = {
        "low": (u, v),
        "high": (np.roll(u, -1, 0), np.roll(v, -1, 1)),
        "both": (np.r_[u, u[:1]], np.c_[v, v[:, :1]]),
    }[faces]
    save(u=stored[0], v=stored[1])
    grid = "--axes x,y --spacing 0.5,2 --location faces --bc periodic"
    frames = check(f"--velocity u,v {grid} {'' if faces == 'both' else '--faces ' + faces}")[
        "frames"
    ]
    curl = (v - np.roll(v, 1, 0)) / 0.5 - (u - np.roll(u, 1, 1)) / 2
    divergence = (np.roll(u, -1, 0) - u) / 0.5 + (np.roll(v, -1, 1) - v) / 2
    assert frames["momentum"]["y"] == approx(v.sum())
    assert frames["kinetic_energy"] == approx((u**2 + v**2).sum() / 2)
    assert frames["enstrophy"] == approx((curl**2).sum() / 2)
    assert frames["divergence_max"] == approx(np.abs(divergence).max())
    assert frames["spectrum"][0] == approx(shells(np.array([u, v]), (0.5, 2), (0, 1)))


@pytest.mark.parametrize("location", ["nodes", "centres", "faces"])
def test_a_turning_and_swelling_disc_in_a_mask_with_nan_outside(check, location):
    """u = 3 (−y, x) + (x, y) / 2 has the vorticity 6 and the divergence 1."""
    edges = np.linspace(-1, 1, 41)
    line = (edges[1:] + edges[:-1]) / 2
    mask = np.hypot(*mesh(line, line)) < 0.9
    along = edges if location == "faces" else line
    (xu, yu), (xv, yv) = mesh(along, line), mesh(line, along)
    u = np.where(np.hypot(xu, yu) < 0.9, xu / 2 - 3 * yu, np.nan)
    v = np.where(np.hypot(xv, yv) < 0.9, 3 * xv + yv / 2, np.nan)
    save(u=u, v=v, mask=mask, x=line, y=line)
    frames = check(f"--velocity u,v --axes x,y --coords x,y --location {location} --mask mask")[
        "frames"
    ]
    assert frames["enstrophy"] == approx(18 * mask.sum() / 400, rel=1e-12)
    assert [frames["divergence_rms"], frames["divergence_max"]] == approx([1, 1])
    inertia = np.pi / 2 * 0.9**4
    assert frames["angular_momentum"] == {"z": approx(3 * inertia, rel=0.05)}
    assert frames["kinetic_energy"] == approx(9.25 / 2 * inertia, rel=0.05)


def test_angular_momentum_takes_each_face_at_its_own_place(check):
    x, y = np.array([1, 2, 4, 7.0]), np.array([-1, 0, 2, 2.5, 4])
    (_, yu), (xv, _) = mesh(x, (y[1:] + y[:-1]) / 2), mesh((x[1:] + x[:-1]) / 2, y)
    save(u=2 + 0 * yu, v=3 + 0 * xv, x=x, y=y)
    frames = check("--velocity u,v --axes x,y --coords x,y --location faces")["frames"]
    assert frames["momentum"] == {"x": approx(60), "y": approx(90)}
    assert frames["angular_momentum"]["z"] == approx(4 * 90 - 1.5 * 60)


@pytest.mark.parametrize("on_cells", [False, True])
def test_a_linear_flow_on_a_thin_and_uneven_mesh(check, on_cells):
    points, cells, _ = square(7)
    points = points * [1, 1e-3] + [5, 0]
    weights = geometry(points, cells)[0] if on_cells else node_weights(points, cells)
    x, y = (points[cells].mean(1) if on_cells else points).T
    u = np.c_[x / 2 - 3 * y, 3 * x + y / 2]
    save(u=u, points=points, cells=cells)
    frames = check("--velocity u --axes p,c --points points --cells cells")["frames"]
    assert frames["enstrophy"] == approx(18e-3, rel=1e-6)
    assert [frames["momentum"][a][0] for a in "xy"] == approx(weights @ u)
    assert frames["angular_momentum"]["z"] == approx(weights @ (x * u[:, 1] - y * u[:, 0]))
    assert frames["kinetic_energy"] == approx(weights @ (u**2).sum(1) / 2)
    assert frames["divergence_rms"] == approx(1)
    assert sum(frames["flux"].values()) == approx(frames["net_flux"])


@pytest.mark.parametrize("on_cells", [False, True])
def test_the_enstrophy_of_a_vortex_on_a_mesh_is_near_its_integral(check, on_cells):
    points, cells, _ = square(24)
    x, y = np.pi * (points[cells].mean(1) if on_cells else points).T
    save(u=np.c_[np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)], points=points, cells=cells)
    frames = check("--velocity u --axes p,c --points points --cells cells")["frames"]
    assert frames["enstrophy"] == approx(np.pi**2 / 2, rel=0.01)


@pytest.mark.parametrize("on_cells", [False, True])
def test_gradients_reach_across_the_periodic_sides_of_a_mesh(check, on_cells):
    points, cells, _ = square(24)
    lattice = square(24, jitter=0)[0]
    points = np.where((lattice % 1 == 0).any(1, keepdims=True), lattice, points)
    x, y = 2 * np.pi * (points[cells].mean(1) if on_cells else points).T
    save(u=np.c_[np.sin(y), np.sin(x)], points=points, cells=cells)
    frames = check("--velocity u --axes p,c --points points --cells cells --bc periodic")["frames"]
    assert frames["enstrophy"] == approx(2 * np.pi**2, rel=0.03)


def test_the_seam_of_a_ring_has_its_vorticity(check):
    radius, angle = mesh(np.linspace(1, 2, 4), np.arange(13) % 12 * np.pi / 6)
    x, y = radius * np.cos(angle), radius * np.sin(angle)
    save(u=[-y, x], x=x, y=y)
    frames = check("--velocity u --axes c,x,y --coords x,y --location nodes")["frames"]
    assert frames["enstrophy"] == approx(2 * 9)  # The two dodecagons have the areas 12 and 3.


def test_a_mesh_that_is_one_cell_thick_along_y_turns_about_y(check):
    flat, triangles, _ = square(4)
    points, cells, _ = extruded(flat, triangles, 1, 0.25)
    x, y, z = points.T
    save(u=np.c_[z, 0 * y, -x], points=points, cells=cells)
    frames = check("--velocity u --axes p,c --points points --cells cells")["frames"]
    inertia = node_weights(flat, triangles) @ (flat**2).sum(1) / 4
    assert frames["angular_momentum"] == {"y": approx(inertia)}
    assert frames["momentum"] == {"x": approx(1 / 8), "z": approx(-1 / 8)}
    assert frames["enstrophy"] == approx(0.5)
    assert frames["flux"]["x+"] == approx(1 / 8)


def two_pipes(location):
    """Plug flows along x, at the speeds 1 and −2, with NaN round them. The second is the wider."""
    x, y, z = mesh(np.arange(9), np.arange(20), np.arange(12))
    first, second = np.hypot(y - 4, z - 6) < 3, np.hypot(y - 13, z - 5) < 4
    u = np.where(first, 1, np.where(second, -2, np.nan))
    u, v, w = (
        np.pad(f, [(0, int(location == "faces" and a == c)) for a in range(3)], "edge")
        for c, f in enumerate([u, 0 * u, 0 * u])
    )
    save(u=u, v=v, w=w, mask=first | second)
    return first[0].sum(), second[0].sum()


@pytest.mark.parametrize(
    "grid",
    [
        "nodes",
        "centres",
        "faces",
        "centres --scheme box",
        "centres --bc mask=wall --surface staircase",
    ],
)
def test_each_outlet_of_a_mask_counts_its_outer_ring(check, grid):
    first, second = two_pipes(grid)
    report = check(f"--velocity u,v,w --axes x,y,z --spacing 1 --mask mask --location {grid}")
    flows = {name: flow[0] for name, flow in report["frames"]["outlet_flux"].items()}
    assert flows == approx({"x-:1": -first, "x-:2": 2 * second, "x+:1": first, "x+:2": -2 * second})
    assert report["frames"]["flux"]["x+"] == approx(first - 2 * second)
    assert report["frames"]["flux"].get("mask", 0) == approx(0, abs=1e-12)
    centre = [8, 13, 5] if grid == "nodes" else [9, 13.5, 5.5]
    assert report["outlets"]["x+:2"]["centre"] == approx(centre)
    assert report["outlets"]["x+:2"]["area"] == approx(second)
    assert "x+:2 at (" in report["text"]


def test_the_outlets_of_walls_that_cut_cells_add_up_to_their_side(check):
    x, y = mesh(np.arange(24), np.arange(32))
    save(u=[1 + 0 * x, 0 * x], sdf=np.abs(y - 11.3) - 2.4)
    options = "--velocity u --axes c,x,y --spacing 1 --location nodes --solid 'sdf<0'"
    frames = check(options)["frames"]
    outlets = [frames["outlet_flux"][name][0] for name in ("x+:1", "x+:2")]
    assert outlets == approx([8.9, 17.3], abs=0.01)
    assert sum(outlets) == approx(frames["flux"]["x+"][0])


def test_a_porous_side_has_no_outlets_and_a_patch_may_wrap(check):
    rows = np.arange(140)
    for mask, outlets in ((rows % 4 < 3, 0), (np.abs(rows - 70) > 30, 2)):
        save(u=np.ones((2, 6, 140)), mask=np.tile(mask, (6, 1)))
        grid = "--axes c,x,y --spacing 1 --location centres --bc y=periodic --endpoint distinct"
        frames = check(f"--velocity u {grid} --mask mask")["frames"]
        assert len(frames.get("outlet_flux", {})) == outlets
        assert frames["flux"]["x+"] == approx(mask.sum())


def test_project_divfree_counts_the_ring_too():
    first, second = two_pipes("centres")
    flux = project("--field u,v,w --axes x,y,z --spacing 1 --location centres --mask mask")["flux"]
    assert flux["x+"] == approx({"before": first - 2 * second, "after": first - 2 * second})


PERIODIC = "--spacing 0.5 --dt 1 --bc periodic --endpoint distinct"


def test_a_reference_has_the_figures_that_it_has_alone_and_is_scaled_alike(check):
    state, truth = 3 + noise(2, 2, 3, 3, 6, 5) / 2
    save(state=(state - 1) / 2, truth=(truth - 1) / 2, plain=truth)
    grid = f"--axes n,t,c,x,y {PERIODIC}"
    fields = "--density {0}[c=2] --velocity {0}[c=0:2]".format
    scale = "--scale 2,2,2 --offset 1,1,1"
    references = "--reference truth[c=2] --reference-flow truth[c=0:2]"
    frames = check(f"{fields('state')} {references} {scale} {grid}")["frames"]
    with open("r.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    alone = check(f"{fields('plain')} {grid}")["frames"]
    assert {"mass", "momentum", "enstrophy", "flux", "spectrum"} < set(frames["reference"])
    for key, values in frames["reference"].items():
        for name in values if isinstance(values, dict) else [...]:
            assert values[name] == approx(alone[key][name], abs=1e-12), key
    for name, channels in (("density", [2]), ("flow", [0, 1])):
        error, size = (np.sum(f[:, :, channels] ** 2, (2, 3, 4)) for f in (state - truth, truth))
        assert frames["error"][name] == approx(np.sqrt(error / size).ravel())
    for name, values in (
        ("error.flow", frames["error"]["flow"]),
        ("reference.momentum.y", frames["reference"]["momentum"]["y"]),
        ("flux.x-", frames["flux"]["x-"]),
        ("spectrum.2", frames["spectrum"][:, 2]),
    ):
        assert [float(row[name]) for row in rows] == list(values)


def test_a_flow_alone_takes_a_reference_and_a_bad_frame_has_no_figures(check):
    u = noise(3, 2, 6, 5)
    save(truth=u[0], u=np.where(np.arange(u.size).reshape(u.shape) == 70, np.nan, u))
    frames = check(f"--velocity u --reference truth --axes t,c,x,y {PERIODIC}")["frames"]
    assert frames["reference"]["kinetic_energy"] == approx(3 * [frames["kinetic_energy"][0]])
    assert frames["error"]["flow"][0] == 0
    for key in ("kinetic_energy", "enstrophy", "divergence_rms", "divergence_max"):
        assert list(np.isnan(frames[key])) == [False, True, False], key
    assert np.isnan(frames["spectrum"][1]).all() and np.isnan(frames["error"]["flow"][1])


def test_only_what_the_fields_can_show_is_reported(check):
    save(m=noise(2, 6, 5), rho=np.ones((2, 9)), u=np.full((2, 9), 3.0))
    frames = check("--momentum m --axes c,x,y --spacing 1 --bc periodic --endpoint distinct")[
        "frames"
    ]
    assert "momentum" in frames and not {"kinetic_energy", "enstrophy", "spectrum"} & set(frames)
    line = check(f"--density rho --velocity u --axes t,x {PERIODIC}")["frames"]
    assert line["spectrum"][0] == approx([20.25, 0, 0, 0, 0])
    assert not {"angular_momentum", "enstrophy"} & set(line)
    assert "momentum" not in check(f"--density rho --axes t,x {PERIODIC}")["frames"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--density rho --reference-flow u", "Pass --velocity or --momentum"),
        ("--density rho --velocity u --reference-flow u", "Pass --reference too"),
        ("--velocity u --reference u --reference-flow u", "Drop one"),
        ("--velocity u --reference rho", "--reference"),
        ("--density rho --velocity u --reference rho --reference-flow small", "disagrees"),
        ("--velocity u --reference-flow other.h5:u --overwrite --csv other.h5", "other.h5"),
    ],
)
def test_references_that_do_not_fit_are_refused(batch, options, cause):
    save(u=noise(2, 6, 5), rho=np.ones((6, 5)), small=noise(2, 6, 4))
    save("other.h5", u=noise(2, 6, 5))
    code, text = batch.run(["check_mass", *f"in.h5 --axes c,x,y --spacing 1 {options}".split()])
    assert code == 2 and cause in text, text


def plotted(options, batch):
    """Each plot's title, and its curves as arrays of the values that their pixels stand for."""
    code, text = batch.run(["check_mass", *f"in.h5 {options} --plot p.svg --report r.json".split()])
    assert code in (0, 1), text
    root = ElementTree.parse("p.svg").getroot()
    plots = {}
    for plot in (root, *root.findall("{*}g")):
        texts = plot.findall("{*}text")
        ticks = [
            (float(t.get("y")) - 4, float(t.text)) for t in texts if t.get("text-anchor") == "end"
        ]
        pixels, values = np.array(ticks[::-1]).T
        title = next(t.text for t in texts if t.get("y") == "26")
        paths = [path.get("d") for path in plot.findall("{*}path") if "L" in path.get("d")]
        heights = [np.array(re.findall(r"L\S+ ([\d.]+)", path), float) for path in paths]
        is_log = not title.startswith("Mass")
        curves = [np.interp(y, pixels, np.log(values) if is_log else values) for y in heights]
        plots[title] = np.exp(curves) if is_log else curves
    return plots


def test_the_plot_of_a_periodic_flow_has_its_residual_floor_and_tolerance(batch):
    x, y = mesh(*2 * [np.arange(16) * np.pi / 8])
    faults = np.outer([1e-3, 1], [1e-3, 1e-2, 1e-1])[..., None, None, None]
    save(u=[np.sin(y), np.sin(x)] + faults * [np.sin(x), 0 * x])
    plots = plotted(f"--velocity u --axes n,t,c,x,y {PERIODIC} --tol 1e-6", batch)
    frames = json.loads(Path("r.json").read_text())["frames"]
    residual, floor, tolerance = plots.pop("residual: violation, worst in sample 1")
    assert residual == approx(frames["residual"][3:], rel=0.1) and residual[2] > 10 * residual[0]
    assert floor == approx(frames["floor"]["residual"][3:], rel=0.1)
    assert tolerance == approx(1e-6, rel=0.1) and not plots


def test_the_plot_leaves_out_a_drift_that_is_not_judged(batch):
    t, x = mesh(np.linspace(0, 1, 41), np.linspace(0, 1, 33))
    save(rho=np.exp(x - t), u=np.ones(33))
    options = "--density rho --velocity u --axes t,x --spacing 1/32 --location nodes --dt 0.025"
    plots = plotted(options, batch)
    assert list(plots) == ["budget: pass", "continuity: pass", "Mass of rho"]
    assert plots["Mass of rho"][0] == approx((np.e - 1) * np.exp(-t[:, 0]), abs=0.01)


def test_stated_units_and_a_slices_thickness_count(batch):
    line, mask = np.arange(8.0), np.tile(np.arange(8) != 3, (8, 1))
    ones, plane = np.ones((8, 8)), ("x", "y")
    units = {"rho": "kg m-3", "u": "m s-1", "v": "m s-1", "true_u": "cm s-1", "true_v": "cm s-1"}
    values = {"rho": 2, "u": 3, "v": 0, "true_u": 200, "true_v": 0}
    measured = {"cell_measures": "volume: size"}
    xr.Dataset(
        {name: (plane, values[name] * ones, {"units": units[name]} | measured) for name in units}
        | {"size": (plane, 5 * ones, {"units": "m3"}), "mask": (plane, 1.0 * mask)},
        {name: (name, line, {"units": "m"}) for name in plane},
    ).to_netcdf("in.nc")
    fields = "--density rho --velocity u,v --reference rho --reference-flow true_u,true_v"
    words = f"check_mass in.nc {fields} --mask mask --location centres --report r.json"
    code, text = batch.run(words.split())
    assert code in (0, 4), text
    frames = json.loads(Path("r.json").read_text())["frames"]
    assert frames["momentum"]["x"] == approx([2 * 3 * 5 * 56])
    assert frames["outlet_flux"]["x+:2"] == approx([2 * 3 * 5 * 4])
    assert frames["error"]["flow"] == approx([0.5])


@pytest.mark.parametrize(
    "reading",
    [
        "--location nodes --scheme central2 --bc x=periodic,y=open --endpoint repeated",
        "--location centres --scheme central2 --bc x=wall,y=periodic",
        "--location faces --faces high --bc x=open,y=wall",
    ],
)
def test_a_whole_box_has_the_figures_of_one_with_an_empty_solid(check, reading):
    """The first is measured by the operators of its axes, and the second by sparse matrices."""
    t, x, y = mesh(np.arange(3) / 10, np.linspace(0, 2 * np.pi, 37), np.linspace(0, 6, 19))
    u, v = np.sin(x + t) * np.cos(y) + 0.5, np.cos(2 * x) * np.sin(y - t)
    rho = 2 + np.sin(x - t) * np.sin(y) + 0.02 * noise(*t.shape)
    save(rho=rho, u=u, v=v, solid=np.zeros(t.shape[1:]))
    options = f"--density rho --velocity u,v --axes t,x,y --spacing 0.2 --dt 0.1 {reading}"
    whole, with_solid = check(options)["frames"], check(f"{options} --solid solid")["frames"]
    for key in "continuity", "budget", "net_flux", "divergence_rms", "enstrophy":
        assert whole[key] == approx(with_solid[key], rel=1e-9), key
    for key in "continuity", "budget":
        assert whole["floor"][key] == approx(with_solid["floor"][key], rel=1e-9), key
