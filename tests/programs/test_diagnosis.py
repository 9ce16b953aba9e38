"""A wrong reading is named with its remedy, and what is not handled is refused by name."""

import re
import shlex
from pathlib import Path

import h5py
import layout_writers as writers
import numpy as np
import pytest
import scipy.io
import xarray
from flows import flow, grid_lines
from support import assert_close, load, mesh, noise, project, refusal, run, save

SQUARE = 2 * [np.arange(24) / 8]
U = flow(SQUARE, 0.002)
LINES = grid_lines((12, 9))


def finding(options, ranks=1):
    notes = [
        note for note in project(f"{options} --force", ranks)["notes"] if "times smaller" in note
    ]
    return notes[0] if notes else ""


@pytest.mark.parametrize(
    ("values", "options", "remedy"),
    [
        (U.swapaxes(2, 3), "", "--axes t,c,y,x"),
        (U[:, ::-1], "", "--field 'u[c=1,0]'"),
        (flow(SQUARE, 0, -0.5), "", "--location faces --faces low"),
        (flow(SQUARE, 0, 0.5), "--location faces", "--location faces --faces high"),
        (flow(SQUARE, 0), "--location faces", "--location centres"),
        (U[:, :, :, ::-1], "", "Axis y may run against its component"),
    ],
)
def test_a_better_reading_is_named(values, options, remedy):
    save(u=values)
    assert remedy in finding(f"--field u --axes t,c,x,y --spacing 1/8 {options}")


def test_the_remedy_for_any_order_in_three_dimensions_leaves_nothing_to_say():
    lines = grid_lines((14, 12, 10))
    save(u=flow(lines, 0.002).transpose(0, 1, 3, 4, 2))
    options = "--field u --spacing 0.125,0.1875,0.25"
    notes = {finding(f"{options} --axes t,c,x,y,z", ranks) for ranks in (1, 2, 3)}
    assert len(notes) == 1 and "--axes t,c,y,z,x" in notes.pop()
    assert finding(f"{options} --axes t,c,y,z,x") == ""


def test_normalised_channels_or_a_wrong_spacing_show_as_factors():
    save(u=U * np.array([1, 20])[:, None, None])
    note = finding("--field u --axes t,c,x,y --spacing 1/8")
    assert float(re.search(r"--scale in the ratio 1,(\S+)", note)[1]) == pytest.approx(
        0.05, rel=0.02
    )
    assert float(re.search(r"--spacing 0.125,([\d.]+)", note)[1]) == pytest.approx(2.5, rel=0.02)
    assert finding("--field u --axes t,c,x,y --spacing 1/8 --scale 1,0.05") == ""


def test_right_readings_of_noise_and_of_coarse_modes_draw_no_remark():
    x, y = mesh(*2 * [np.arange(16) * np.pi / 8])
    for values in (
        U,
        noise(3, 2, 24, 24),
        [[3 * np.sin(x) * np.cos(3 * y), -np.cos(x) * np.sin(3 * y)]],
    ):
        save(u=values)
        assert finding("--field u --axes t,c,x,y --spacing 1") == ""


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_guess_stands_only_if_the_data_bears_it_out(ranks):
    save(pred=U, x=SQUARE[0], y=SQUARE[1])
    assert project("", ranks)["input"]["axes"]["source"] == "guessed from the shapes"
    for values, cause in [
        (U.swapaxes(2, 3), "--axes n,c,y,x"),
        (U * np.array([1, 20])[:, None, None], "normalised"),
        (noise(*U.shape), "neither the shapes nor the values"),
    ]:
        save(pred=values, x=SQUARE[0], y=SQUARE[1])
        assert cause in refusal("in.h5 -o new.h5", ranks)


def test_a_scalar_on_a_square_grid_needs_its_axes_unless_they_do_not_matter():
    save(psi=U[0, 0], rho=1 + 0 * U[:, 0], x=SQUARE[0], y=SQUARE[1], t=[0, 1, 2])
    assert "--axes" in refusal("in.h5 -o out.h5", program="reconstruct_curl")
    assert project("", program="check_mass")["mass"] == [[9, 9, 9]]


def test_two_likely_fields_are_not_chosen_between():
    save(velocity=U, B=U, x=SQUARE[0], y=SQUARE[1])
    assert "--field" in refusal("in.h5 -o out.h5")


def test_a_mask_is_taken_only_if_the_field_vanishes_outside_it():
    inside = np.hypot(*mesh(*SQUARE)) < 2.5
    save(pred=U * inside, mask=inside, dx=0.125)
    project("")
    project("--field pred --axes n,c,x,y --spacing 1/8 --mask mask", output="stated.h5")
    assert_close(load("pred"), load("pred", "stated.h5"), 0)
    save(pred=U * inside, mask=~inside, dx=0.125)
    assert "--solid mask" in refusal("in.h5 -o new.h5")


def test_a_dry_run_on_an_unknown_file_gives_a_command_that_works():
    save(**{"my run/a": U, "my run/b": U[:, 0], "loss": np.ones(5)})
    result = run("in.h5 --dry-run", ranks=2)
    assert result.returncode == 2
    assert "/my run/a (3, 2, 24, 24)" in result.stdout and "/loss (5)" in result.stdout
    command = shlex.split(result.stdout.splitlines()[-1].replace("DX", "0.125"))
    assert command[0] == "project_divfree" and run(command[1:]).returncode == 0
    assert np.abs(load("my run/a", "fixed.h5") - U).max() < 0.2


def sphere(path, **attributes):
    coordinates = {"a": ("a", LINES[0] * 60, attributes), "b": ("b", LINES[1] * 60, attributes)}
    xarray.Dataset({name: (("a", "b"), flow(LINES)[0, 0]) for name in "uv"}, coordinates).to_netcdf(
        path
    )


def changed(writer, change):
    def write(path):
        writer(path, flow(LINES), LINES)
        with h5py.File(path, "r+") as file:
            change(file)

    return write


def constant_component(file):
    del file["data/5/fields/B/y"]
    file.create_group("data/5/fields/B/y").attrs.update(value=0.0, shape=[9, 12])


def lost_parts(file):
    layout = h5py.VirtualLayout((3, 2, 12, 9), "f8")
    layout[:] = h5py.VirtualSource("in/in_p0.h5", "tasks/u", layout.shape)
    del file["tasks/u"]
    file.create_virtual_dataset("tasks/u", layout)


def unknown_filter(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("pred", data=flow(LINES), compression="lzf")
        file["x"], file["y"] = LINES
    lzf, unknown = ((number).to_bytes(2, "little") for number in (32000, 32999))
    Path(path).write_bytes(
        re.sub(lzf + b"(?=.{6}lzf)", unknown, Path(path).read_bytes(), flags=re.S)
    )


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: sphere(path, units="degrees_north"), "latitude-longitude"),
        (
            lambda path: save(path, u=U[0, 0], v=U[0, 1], Lat=SQUARE[0], x=SQUARE[1]),
            "latitude-longitude",
        ),
        (lambda path: writers.well(path, flow(LINES), LINES, grid_type="spherical"), "spherical"),
        (lambda path: writers.openpmd(path, flow(LINES), LINES, geometry="thetaMode"), "thetaMode"),
        (lambda path: writers.dedalus(path, flow(LINES), LINES, ["phi", "r"]), "Curved"),
        (
            lambda path: writers.dedalus(path, flow(LINES), LINES, ["kx", "kz"]),
            "spectral coefficients",
        ),
        (lambda path: writers.plain_parts(path, 1j * flow(LINES), LINES), "complex"),
        (changed(writers.openpmd, constant_component), "constant component"),
        (changed(writers.dedalus, lost_parts), "in_p0.h5"),
        (
            changed(
                writers.vtkhdf,
                lambda f: f["VTKHDF"].attrs.modify("Direction", np.eye(3)[::-1].ravel()),
            ),
            "rotated",
        ),
        (
            changed(writers.netcdf, lambda f: f["y"].attrs.create("units", "pixel")),
            "cannot be compared",
        ),
        (unknown_filter, "filter 32999"),
        (lambda path: save(path, **dict(zip("xytuv", noise(5, 50)))), "space and time"),
    ],
)
def test_what_is_not_handled_is_refused_by_name(write, cause):
    write("in.h5")
    assert cause in refusal("in.h5 -o out.h5")


@pytest.mark.parametrize("options", ["--coords a,b", "--spacing 1"])
def test_options_do_not_make_a_sphere_flat(options):
    sphere("in.h5", units="degrees")
    assert "Curved" in refusal(f"in.h5 --field u,v --axes x,y {options} -o out.h5")


def classic_netcdf(path):
    with scipy.io.netcdf_file(path, "w") as file:
        file.createDimension("x", 3)


@pytest.mark.parametrize(
    ("name", "write", "kind"),
    [
        ("my run.npz", lambda path: np.savez(path, u=U), ".npz"),
        ("a.npy", lambda path: np.save(path, U), ".npy"),
        ("a.mat", lambda path: scipy.io.savemat(path, {"u": U}), "MATLAB v5"),
        ("a.nc", classic_netcdf, "classic netCDF"),
        ("a.dat", lambda path: np.savetxt(path, U[0, 0], header="x, y_true, y_pred"), "text"),
    ],
)
def test_other_formats_are_named_with_the_command_that_converts_them(name, write, kind):
    write(name)
    message = refusal([name, "-o", "out.h5"])
    assert kind in message.split("HDF5 file but")[1]
    assert shlex.split(message.split("`")[1]) == ["python", "-m", "divfree", "convert", name]
    assert not Path("out.h5").exists()
