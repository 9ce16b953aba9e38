"""An input may lead to the files in its own folder. No other file's contents reach a result."""

import os
import shlex
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import ROOT, assert_close, fourier_projection, load, noise, project, refusal, save

U = noise(3, 2, 7, 6)
PROJECTED = np.array([fourier_projection(frame, [1, 1]) for frame in U])
PRIVATE = 1000 + np.cumsum(np.random.default_rng(1).uniform(1, 2, 7))
GRID = "--axes t,c,x,y --spacing 1 --bc periodic"
OPTIONS = f"--field g/u {GRID}"


@pytest.fixture(autouse=True)
def folders(in_own_folder):
    for folder in ("data/parts", "data/.hidden", "data2", "private"):
        Path(folder).mkdir(parents=True)


def virtual(file, name, part, values):
    save(part, values=values)
    layout = h5py.VirtualLayout(values.shape, "f8")
    layout[:] = h5py.VirtualSource(os.path.abspath(part), "values", values.shape)
    file.create_virtual_dataset(name, layout)


def numbered_virtual(file, name, part, values):
    """Makes a virtual dataset with a part for each frame, which the file names by a pattern."""
    save(part, **{f"100%_{k}": frame[None] for k, frame in enumerate(values)})
    rest, ones = values.shape[1:], (1,) * (values.ndim - 1)
    space = h5py.h5s.create_simple(values.shape, (h5py.h5s.UNLIMITED, *rest))
    space.select_hyperslab((0,) * values.ndim, (h5py.h5s.UNLIMITED, *ones), None, (1, *rest))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    frame = h5py.h5s.create_simple((1, *rest))
    creation.set_virtual(space, os.path.abspath(part).encode(), b"100%%_%b", frame)
    folder, leaf = os.path.split(name)
    group = file.require_group(folder or "/")
    h5py.h5d.create(group.id, leaf.encode(), h5py.h5t.NATIVE_DOUBLE, space, creation)


def linked(file, name, part, values):
    with h5py.File(part, "w", libver=("v110", "v110")) as other:
        other["values"] = values
    file[name] = h5py.ExternalLink(os.path.abspath(part), "values")


def raw(file, name, part, values):
    values.tofile(part)
    storage = [(os.path.abspath(part), 0, values.nbytes)]
    file.create_dataset(name, values.shape, values.dtype, external=storage)


def raw_behind_a_neighbour(file, name, part, values):
    with h5py.File("data/neighbour.h5", "w") as neighbour:
        raw(neighbour, "values", part, values)
    file[name] = h5py.ExternalLink("neighbour.h5", "values")


WAYS = [virtual, numbered_virtual, linked, raw, raw_behind_a_neighbour]


def store_field(way, part):
    with h5py.File("data/in.h5", "w") as file:
        way(file, "g/u", part, U)


def states(*folders):
    """The time of change also shows a write that left the bytes as they were."""
    files = [path for folder in folders for path in Path(folder).rglob("*") if path.is_file()]
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def run_in(batch, arguments, program="project_divfree"):
    return batch.run([program, *shlex.split(arguments), "-o", "out.h5", "--overwrite"])


def assert_refused(batch, arguments, program="project_divfree"):
    code, text = run_in(batch, arguments, program)
    assert code == 2 and "hidden or outside the folder" in text, text
    assert not list(Path().glob("out.h5*"))


def assert_done(batch, arguments, program="project_divfree"):
    before = states("data", "private")
    code, text = run_in(batch, arguments, program)
    assert code == 0, text
    assert states("data", "private") == before


@pytest.mark.parametrize("way", WAYS)
def test_parts_below_the_inputs_folder_are_read_and_never_written(batch, way):
    store_field(way, "data/parts/a")
    os.symlink("data", "shortcut")
    os.symlink("../data/in.h5", "data2/alias.h5")
    for source in ("data/in.h5", "shortcut/in.h5", "data2/alias.h5"):
        assert_done(batch, f"{source} {OPTIONS}")
        assert_close(load("g/u"), PROJECTED)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "part", ["private/a", "data2/a", "data/.a", "data/.hidden/a", "data/door/a", "data/alias"]
)
def test_parts_elsewhere_are_refused(batch, way, part):
    os.symlink("../private", "data/door")
    os.symlink("../private/a", "data/alias")
    store_field(way, part)
    assert_refused(batch, f"data/in.h5 {OPTIONS}")


@pytest.mark.parametrize(("way", "ranks"), [(raw, 1), (virtual, 2), (linked, 2)])
def test_the_refusal_names_a_remedy_that_works(way, ranks, monkeypatch):
    store_field(way, "private/.a")
    monkeypatch.setenv("DIVFREE_LINK_ROOT", "data2")
    message = refusal(f"data/in.h5 {OPTIONS} -o out.h5", ranks)
    assert f"/g/u leads to '{Path('private/.a').resolve()}'" in message
    monkeypatch.setenv("DIVFREE_LINK_ROOT", message.split("DIVFREE_LINK_ROOT=")[1].rstrip("."))
    project(OPTIONS, ranks, "data/in.h5")
    assert_close(load("g/u"), PROJECTED)


def test_relative_storage_is_judged_where_hdf5_reads_it(monkeypatch):
    with h5py.File("data/in.h5", "w") as file:
        file.create_dataset("g/u", U.shape, "f8", external=[("a", 0, U.nbytes)])
    U.tofile("data/a")
    assert "HDF5_EXTFILE_PREFIX='${ORIGIN}'" in refusal(f"data/in.h5 {OPTIONS} -o out.h5")
    (2 * U).tofile("a")
    assert "outside" in refusal(f"data/in.h5 {OPTIONS} -o out.h5")
    monkeypatch.setenv("HDF5_EXTFILE_PREFIX", "${ORIGIN}")
    project(OPTIONS, source="data/in.h5")
    assert_close(load("g/u"), PROJECTED)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("options", ["", "--dtype f64", "--frames 1:"])
def test_unrelated_parts_stay_links_or_are_dropped(batch, way, options):
    with h5py.File("data/in.h5", "w") as file:
        file["g/u"] = U.astype("f4")
        way(file, "g/other", "private/a", PRIVATE)
    assert_done(batch, f"data/in.h5 {OPTIONS} {options}")
    assert not any(value.tobytes() in Path("out.h5").read_bytes() for value in PRIVATE)
    with h5py.File("out.h5") as file:
        assert ("other" in list(file["g"])) == ("--frames" not in options)


@pytest.mark.parametrize("way", [virtual, raw])
def test_a_dimension_scale_is_copied_only_from_the_inputs_folder(batch, way):
    for part in ("private/a", "data/a"):
        with h5py.File("data/in.h5", "w") as file:
            file["g/u"] = U
            way(file, "serial", part, PRIVATE[:5])
            file["serial"].make_scale()
            file["g/u"].dims[0].attach_scale(file["serial"])
        if part == "private/a":
            assert_refused(batch, f"data/in.h5 {OPTIONS} --frames 1:")
    assert_done(batch, f"data/in.h5 {OPTIONS} --frames 1:")
    assert_close(load("serial"), PRIVATE[:5], 0)


@pytest.mark.parametrize("way", WAYS)
def test_coordinates_from_elsewhere_are_refused_whether_named_or_found(batch, way):
    with h5py.File("data/in.h5", "w") as file:
        file["u"], file["y"] = U, np.arange(6)
        way(file, "x", "private/a", PRIVATE)
    assert_refused(batch, "data/in.h5")
    assert_refused(batch, "data/in.h5 --field u --axes t,c,x,y --coords x,y")


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("project_divfree", f"--field g/back {GRID}"),
        ("project_divfree", f"--field u {GRID} --time g@times"),
        ("decompose_field", f"--field u {GRID} --name g"),
    ],
)
def test_attributes_from_elsewhere_are_refused(batch, program, options):
    with h5py.File("private/a.h5", "w") as file:
        file.attrs["times"] = PRIVATE[:3]
        file["back"] = h5py.ExternalLink("../data/in.h5", "u")
    save("data/in.h5", u=U, g=h5py.ExternalLink("../private/a.h5", "/"))
    assert_refused(batch, f"data/in.h5 {options}", program)


def test_an_xdmf_mesh_keeps_to_its_own_folder(batch):
    samples = ROOT / "tests/io/meshes"
    save("data/in.h5", u=noise(7, 2))
    for folder, check in ("parts", assert_done), ("../private", assert_refused):
        shutil.copy(samples / "facets.h5", f"data/{folder}")
        text = (samples / "facets.xdmf").read_text()
        Path("data/mesh.xdmf").write_text(text.replace("facets.h5", f"{folder}/facets.h5"))
        Path("out.h5").unlink(missing_ok=True)
        check(batch, "data/in.h5 --field u --mesh data/mesh.xdmf")


def test_a_layout_takes_no_attributes_from_elsewhere(batch):
    with h5py.File("private/a.h5", "w") as file:
        file.attrs.update(ng=0, nx=7, ny=6, xmax=PRIVATE[0], ymax=PRIVATE[1])
    state = {"state/x-velocity/data": U[0, 0], "state/y-velocity/data": U[0, 1]}
    save("data/in.h5", grid=h5py.ExternalLink("../private/a.h5", "/"), **state)
    assert_refused(batch, "data/in.h5")


@pytest.mark.parametrize("dtype", ["f8", "f2"])
def test_an_external_link_back_into_the_input_is_not_written_through(batch, dtype):
    with h5py.File("data/in.h5", "w") as file:
        file.create_dataset("real", data=U.astype(dtype)).attrs["valid_min"] = -9
        file["g/u"] = h5py.ExternalLink(os.path.abspath("data/in.h5"), "real")
    assert_done(batch, f"data/in.h5 {OPTIONS}")
    assert_close(load("g/u"), PROJECTED, 1e-2)


def test_a_new_field_replaces_a_link_and_leaves_its_file_alone(batch):
    with h5py.File("data/in.h5", "w") as file:
        linked(file, "psi", "data/a.h5", U[:, 0])
        linked(file, "velocity", "private/a.h5", PRIVATE)
    options = "--field psi --axes t,x,y --spacing 1 --bc periodic"
    assert_done(batch, f"data/in.h5 {options}", "reconstruct_curl")
    assert load("velocity").size == U.size
