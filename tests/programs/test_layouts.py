"""Files that say enough need no option, and one field gives one result in all of them."""

import csv
import functools
import json
from pathlib import Path
from xml.etree import ElementTree

import h5py
import layout_writers as writers
import numpy as np
import pytest
import xarray
from flows import STEPS, flow, grid_lines
from support import (
    assert_close,
    least_change,
    load,
    mesh,
    noise,
    project,
    refusal,
    run,
    save,
    smooth_divergence,
)

SHAPES = {2: (12, 9), 3: (7, 6, 5)}
LINES = grid_lines(SHAPES[2])
U = flow(LINES)


@functools.cache
def nearest(dimension):
    """The projection by a dense solve, with central differences and trapezoid weights."""
    lines = grid_lines(SHAPES[dimension])
    weights = np.prod(mesh(*[np.r_[0.5, np.ones(len(x) - 2), 0.5] for x in lines]), axis=0)

    def divergence(v):
        return smooth_divergence(v, [x[1] - x[0] for x in lines])

    return np.array([least_change(u, divergence, weights) for u in flow(lines)])


def stated(u, options):
    save("plain.h5", u=u)
    project(f"--field u --axes t,c,x,y {options}", source="plain.h5", output="stated.h5")
    return load("u", "stated.h5")


EVERYWHERE = [
    writers.well,
    writers.pdebench_compressible,
    writers.dedalus,
    writers.openpmd,
    writers.netcdf,
    writers.xarray_labelled,
    writers.matlab,
    writers.vtkhdf,
    writers.plain_parts,
    writers.plain_prediction,
    writers.plain_steps,
]


@pytest.mark.parametrize(
    ("writer", "dimension"),
    [
        *((writer, d) for writer in EVERYWHERE for d in (2, 3)),
        (writers.jhtdb, 3),
        (writers.plain_points, 2),
    ],
)
def test_one_field_in_every_layout(writer, dimension):
    lines = grid_lines(SHAPES[dimension])
    read = writer("in.h5", flow(lines), lines)
    # The layout of PDEBench's compressible flows says that its values are at centres.
    options = "--location nodes" if writer is writers.pdebench_compressible else ""
    report = project(options, ranks=1 if dimension == 2 else 2)
    assert_close(read("out.h5"), nearest(dimension), 1e-10)
    assert report["frames"]["time"] == (
        [0, 1, 2] if writer is writers.jhtdb else list(writers.TIMES)
    )
    assert f"x: {len(lines[0])} nodes on [-1, " in report["input"]["grid"]["value"]
    assert not any("smaller" in note for note in report["notes"])
    if dimension == 2:
        checked = project(
            "--velocity Vx,Vy" if options else "", source="out.h5", program="check_mass"
        )
        assert checked["verdict"] == "pass"


def test_the_options_that_a_dry_run_shows_read_a_bare_copy_alike():
    writers.netcdf("in.h5", U, LINES)
    options = project("--dry-run")["input"]["layout"]["options"]
    save("bare.h5", **{name: load(name, "in.h5") for name in ("U", "V", "x", "y", "time")})
    project("")
    project(options, source="bare.h5", output="bare_out.h5")
    assert_close(load("V", "bare_out.h5"), load("V"), 0)


def test_the_sides_of_the_well_and_the_users_own():
    read = writers.well(
        "in.h5", U, LINES, [("x", "PERIODIC", []), ("y", "WALL", [0]), ("y", "OPEN", [-1])]
    )
    assert "--location" in refusal("in.h5 -o out.h5")
    project("--location centres")
    spacing = f"--spacing {STEPS[0]},{STEPS[1]} --location centres"
    assert_close(read("out.h5"), stated(U, f"{spacing} --bc x=periodic,y-=wall"))
    report = project("--location centres --bc x-=wall,y+=fixed")
    assert report["input"]["sides"]["value"] == "x-=wall,x+=open,y-=wall,y+=fixed"
    assert project("--bc open")["input"]["sides"]["value"] == "x=open,y=open"


@pytest.mark.frameworks
def test_a_corrected_well_file_loads_with_the_well():
    from the_well.data import WellDataset

    Path("fixed").mkdir()
    writers.well("in.h5", U.astype("f4"), LINES, [("x", "OPEN", [0, -1]), ("y", "OPEN", [0, -1])])
    project("", output="fixed/run.hdf5")
    item = WellDataset(path="fixed", use_normalization=False)[1]
    assert_close(item["input_fields"][0].numpy(), writers.last(nearest(2))[1], 1e-5)


def test_a_plasma_has_its_magnetic_field_corrected_and_its_density_checked():
    writers.well("in.h5", U, LINES)
    with h5py.File("in.h5", "r+") as file:
        file.copy("t1_fields/velocity", "t1_fields/magnetic_field")
        file["t0_fields/density"] = np.full((1, 3, 12, 9), 2.0)
    project("")
    assert_close(load("t1_fields/velocity"), load("t1_fields/velocity", "in.h5"), 0)
    assert_close(writers.first(load("t1_fields/magnetic_field")[0]), nearest(2), 1e-10)
    assert_close(project("", program="check_mass")["mass"], [3 * [2 * 108 * STEPS[0] * STEPS[1]]])


def test_pdebench_incompressible_flow_has_walls_and_the_box_scheme():
    read = writers.pdebench_incompressible("in.h5", U)
    project("")
    assert_close(read("out.h5"), stated(U, "--spacing 1 --location centres --bc wall --scheme box"))
    assert project("", program="check_mass")["mass"] == [[108, 108, 108]]
    writers.pdebench_incompressible("in.h5", U, written=2)
    assert "never written" in project("")["text"]
    assert "--frames 0:2" in refusal("in.h5", program="check_mass")
    assert project("--frames 0:2", program="check_mass")["mass"] == [[108, 108]]


def test_pdebench_samples_are_species_unless_named_as_a_velocity():
    read = writers.pdebench_samples("in.h5", U, LINES)
    assert "species" in refusal("in.h5 -o out.h5")
    assert project("--field data --location nodes")["frames"]["group"] == 3 * ["/0000"] + 3 * [
        "/0001"
    ]
    assert_close(read("out.h5"), nearest(2), 1e-10)


def test_a_pdebench_line_is_checked_repaired_and_judged():
    x, t = (np.arange(64) + 0.5) / 64, np.arange(42) / 200
    wave = 2 + np.sin(2 * np.pi * (x - 0.4 * t[:-1, None]))
    save(**{"tensor": [wave, wave * (1 + t[:-1, None])], "x-coordinate": x, "t-coordinate": t})
    assert_close(
        project("", code=1, program="check_mass")["mass"], [0 * t[:-1] + 2, 2 + 2 * t[:-1]]
    )
    project("--method scale", program="enforce_mass")
    assert_close(load("tensor")[1], wave)
    project("--equation u_t+0.4*u_x --bc periodic", source="out.h5", program="check_pde")


def test_pdearena_is_staggered_in_a_closed_box_with_its_true_steps():
    read = writers.pdearena("in.h5", U, STEPS)
    assert project("")["frames"]["time"] == [0, 1.5, 3]
    v = np.pad(read("out.h5"), [(0, 0), (0, 0), (0, 1), (0, 1)])
    assert_close(
        np.diff(v[:, 0, :, :-1], axis=1) / STEPS[0],
        -np.diff(v[:, 1, :-1], axis=2) / STEPS[1],
        1e-10,
    )
    assert not v[:, 0, 0].any() and not v[:, 1, :, 0].any()
    assert_close(load("valid/u"), np.ones((1, 3, 12, 9)), 0)


def test_a_yee_grid():
    u = flow(LINES, shift=-0.5)
    read = writers.openpmd("in.h5", u, LINES, yee=True)
    report = project("")
    assert report["scheme"] == "staggered"
    assert "x: 12 cells on [-1, 0.5]" in report["input"]["grid"]["value"]
    assert_close(read("out.h5"), stated(u, f"--spacing {STEPS[0]},{STEPS[1]} --location faces"))


@pytest.mark.parametrize(("shift", "faces"), [(-0.5, "low"), (0.5, "high")])
def test_components_on_dimensions_of_their_own_are_on_faces(shift, faces):
    u = flow(LINES, shift=shift)
    (x, y), (dx, dy, _) = LINES, STEPS
    xarray.Dataset(
        {"u": (("time", "XG", "YC"), u[:, 0]), "v": (("time", "XC", "YG"), u[:, 1])},
        {"XC": x, "YC": y, "XG": x + shift * dx, "YG": y + shift * dy},
    ).to_netcdf("in.h5")
    project("")
    expected = stated(u, f"--spacing {dx},{dy} --location faces --faces {faces}")
    assert_close(writers.parts("uv")("out.h5"), expected)


def test_depth_runs_against_an_upward_velocity_in_a_slice_with_packed_values():
    x, z = LINES
    data = xarray.Dataset(
        {
            name: (("t", "x", "y", "depth"), values[:, :, None, ::-1])
            for name, values in zip("uvw", [U[:, 0], 0 * U[:, 0], U[:, 1]])
        },
        {"x": x, "y": [7.0], "depth": ("depth", 10 - z[::-1], {"positive": "down"})},
    )
    packing = {"dtype": "i4", "scale_factor": 1e-8, "_FillValue": -(2**31)}
    data.to_netcdf("in.h5", encoding=dict.fromkeys("uw", packing))
    project("")
    with xarray.open_dataset("out.h5") as result:
        assert_close(np.stack([result.u, result.w], 1)[:, :, :, 0, ::-1], nearest(2), 1e-6)


@pytest.mark.parametrize("ranks", [1, 3])
def test_components_in_separate_files_in_a_numbered_series(ranks):
    names, readers = [], {}
    for c, name in enumerate("uv"):
        for k in (1, 10, 2):
            names.append(f"{name}_{k}.nc")
            readers[name] = writers.netcdf(names[-1], k * U, LINES, [c])
            with h5py.File(names[-1], "r+") as file:
                file["time"][:] += k
    assert "folder" in refusal(f"{names[0]} {names[3]} -o out.nc", ranks)
    report = project("", ranks, " ".join(names), "fixed/")
    assert report["frames"]["time"] == [k + t for k in (1, 2, 10) for t in writers.TIMES]
    result = np.concatenate([readers[name](f"fixed/{name}_10.nc") for name in "uv"], axis=1)
    assert_close(result, 10 * nearest(2), 1e-9)
    project("--field U,v_1.nc:V", ranks, "u_1.nc", "named/")
    assert_close(readers["v"]("named/v_1.nc")[:, 0], nearest(2)[:, 1], 1e-10)


def test_files_without_times_are_taken_in_numeric_order():
    for k in (1, 2, 10):
        save(f"rho_{k}.h5", rho=np.full((12, 9), k), x=LINES[0], y=LINES[1])
    report = project("", 1, "rho_1.h5 rho_10.h5 rho_2.h5", code=1, program="check_mass")
    assert_close(np.divide(report["mass"][0], report["mass"][0][0]), [1, 2, 10])


def test_numbered_groups_with_times_of_their_own_are_samples():
    names = {"pred": U, "x": LINES[0], "y": LINES[1], "t": writers.TIMES}
    save(**{f"traj_{k}/{name}": values for k in (10, 9) for name, values in names.items()})
    assert project("")["frames"]["group"] == 3 * ["/traj_9"] + 3 * ["/traj_10"]
    assert_close(load("traj_10/pred"), nearest(2), 1e-10)


@pytest.mark.parametrize(
    "spoil", [lambda x: np.cumsum(np.diff(x, prepend=0).astype("f4")), lambda x: x.round(4)]
)
def test_coordinates_that_are_only_nearly_uniform(spoil):
    lines = [np.arange(n) * 2 * np.pi / n for n in (200, 24)]
    save(pred=noise(2, 200, 24), x=spoil(lines[0]), y=spoil(lines[1]), stretched=lines[1] ** 1.01)
    assert project("--bc periodic")["input"]["scheme"]["value"] == "spectral"
    assert "central2 along y" in project("--bc periodic --coords x,stretched --axes c,x,y")["text"]


def test_a_selection_of_frames_records_what_its_layout_said():
    writers.vtkhdf("in.h5", U, LINES)
    project("--frames 1:3")
    assert project("", source="out.h5", program="check_mass")["verdict"] == "pass"


def test_each_step_of_a_series_gets_its_own_new_fields():
    writers.plain_steps("in.h5", U, LINES)
    project("", program="decompose_field")
    assert project("", source="out.h5", program="check_mass")["input"]["frames"] == 3
    with h5py.File("out.h5") as file:
        names = []
        file.visit(names.append)
        parts = [
            name
            for name in names
            if name.endswith("_10")
            and name.split("/")[-1].split("_")[0] in ("solenoidal", "irrotational", "harmonic")
        ]
        assert_close(sum(file[name][()] for name in parts), writers.last(U)[1])


def test_the_other_programs_find_their_fields_by_name():
    x, y = mesh(*LINES)
    t = np.linspace(0, 2, 40)
    save(psi=(x * y).T, x=LINES[0], y=LINES[1])
    project("", program="reconstruct_curl")
    assert_close(load("velocity"), np.stack([x.T, -y.T], -1))
    save(Position=np.stack([np.cos(t), np.sin(t)], -1), Time=t)
    project("--angular-momentum 1", program="reparam_polar")
    assert_close(load("velocity"), np.stack([-np.sin(t), np.cos(t)], -1), 1e-9)
    line, time = np.meshgrid(np.linspace(0, 1, 21), t)
    save(
        u_pred=np.exp(-0.1 * np.pi**2 * time) * np.sin(np.pi * line) + 0.01,
        u=0 * line,
        X=line,
        T=time,
    )
    project("--boundary 0 --location nodes", program="enforce_values")
    assert_close(load("u_pred")[:, [0, -1]], np.zeros((40, 2)))


@pytest.mark.parametrize("kind", [h5py.string_dtype(), h5py.string_dtype("utf-8", 12), "S12"])
def test_strings_of_fixed_and_of_variable_length(kind):
    read = writers.well("in.h5", U, LINES, [("x", "periodic", [])])
    with h5py.File("in.h5", "r+") as file:
        file.attrs.create("grid_type", "cartesian", dtype=kind)
        file["dimensions"].attrs.create("spatial_dims", ["x", "y"], dtype=kind)
        file["boundary_conditions/x_periodic"].attrs.create("associated_dims", "x", dtype=kind)
        file["boundary_conditions/x_periodic"].attrs.create("bc_type", "PERIODIC", dtype=kind)
    project("")
    assert_close(read("out.h5"), stated(U, f"--spacing {STEPS[0]},{STEPS[1]} --bc x=periodic"))


@pytest.mark.parametrize("name", ['=1+1 "a" <b>&amp; é速', "it's {0} %s"])
def test_odd_names_stay_text(name):
    save(
        **{
            f"{name}/{name}": 1 + 0 * U[:, 0],
            f"{name}/x": LINES[0],
            f"{name}/y": LINES[1],
            f"{name}/t": writers.TIMES,
        }
    )
    outputs = ["--report", "a.json", "--csv", "a.csv", "--plot", "a.svg", "--vtk", "a.pvd"]
    result = run(["in.h5", "--each", "*", *outputs], program="check_mass")
    assert result.returncode == 0, result.stderr
    assert f"/{name}/{name}" in json.loads(Path("a.json").read_text())["input"]["field"]["value"]
    assert {row["group"] for row in csv.DictReader(Path("a.csv").read_text().splitlines())} == {
        f"/{name}"
    }
    assert name in "".join(ElementTree.parse("a.svg").getroot().itertext())
    (collection,) = Path().glob("a*.pvd")
    frames = [entry.get("file") for entry in ElementTree.parse(collection).iter("DataSet")]
    assert len(frames) == 3 and all(
        ElementTree.parse(frame).find(".//DataArray") is not None for frame in frames
    )
