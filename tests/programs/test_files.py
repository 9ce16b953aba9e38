"""How inputs are read, and that results can stand in for them."""

import itertools
import shlex
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from support import assert_close, fourier_projection, load, noise, project, refusal, save

STEPS = [0.5, 0.2]
GRID = "--spacing 0.5,0.2 --bc periodic"
OPTIONS = f"--field u --axes t,c,x,y {GRID}"
U = noise(5, 2, 7, 6)


def projected(frames, steps=STEPS):
    return np.array([fourier_projection(frame, steps) for frame in frames])


@pytest.mark.parametrize("seed", range(12))
def test_any_axis_order_on_any_groups_of_ranks(seed):
    ranks, per_frame = [(1, 1), (2, 1), (3, 3), (3, 2), (4, 2), (5, 2)][seed % 6]
    order = np.random.default_rng(seed).permutation(6)
    u = noise(3, 2, 3, 5, 4, 7)
    chunks = None if seed < 6 else (2, 1, 2, 2, 3, 2)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset(
            "u", data=u.transpose(order), chunks=chunks and tuple(np.take(chunks, order))
        )
    axes = ",".join("ntcxyz"[a] for a in order)
    report = project(
        f"--field u --axes {axes} --spacing 1,2,3 --bc periodic --ranks-per-frame {per_frame}",
        ranks,
    )
    expected = np.array([projected(sample, [1, 2, 3]) for sample in u])
    assert_close(load(), expected.transpose(order))
    assert list(zip(report["frames"]["sample"], report["frames"]["frame"])) == list(
        itertools.product(range(3), range(2))
    )


@pytest.mark.parametrize("axes", ["tcxy", "xyct"])
def test_many_batches_and_pieces(axes):
    u = noise(45, 2, 96, 80)
    order = ["tcxy".index(axis) for axis in axes]
    save(u=u.transpose(order))
    project(f"--field u --axes {axes} {GRID}", 2)
    assert_close(load(), projected(u).transpose(order))


@pytest.mark.parametrize("ranks", [1, 3])
def test_descending_float32_coordinates(ranks):
    x, y = np.float32(100 + 0.5 * np.arange(7)), np.float32(0.2 * np.arange(6))
    save(u=U[0, 0, ::-1, ::-1].T, v=U[0, 1, ::-1, ::-1].T, x=x[::-1], y=y[::-1])
    project("--field u,v --axes y,x --coords x,y --bc periodic", ranks)
    assert_close(np.array([load("u").T, load("v").T])[:, ::-1, ::-1], projected(U)[0], 1e-6)


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("dtype", ["<f2", ">f2", ">f4", "<f8"])
@pytest.mark.parametrize(
    "storage",
    [
        {},
        {"compression": "lzf", "shuffle": True},
        {
            "compression": "gzip",
            "chunks": (2, 3, 4, 4),
            "maxshape": (None, 3, 7, 6),
            "fletcher32": True,
        },
    ],
)
def test_the_result_is_a_drop_in_replacement(storage, dtype, ranks):
    u = np.concatenate([U, np.ones((5, 1, 7, 6))], axis=1).astype(dtype)
    with h5py.File("in.h5", "w", userblock_size=512) as file:
        dataset = file.create_dataset("flow/u", data=u, **storage)
        file["x"] = np.arange(7.0)
        file["x"].make_scale("x")
        dataset.dims[2].attach_scale(file["x"])
        dataset.attrs.update(
            units="m/s", fixed=np.bytes_("abc"), grid=file["x"].ref, names=["a", "é"]
        )
        file.attrs["title"] = "run"
    with open("in.h5", "r+b") as file:
        file.write(b"a header")
    original = Path("in.h5").read_bytes()
    project(f"--field 'flow/u[c=0:2]' --axes t,c,x,y {GRID}", ranks)

    assert Path("in.h5").read_bytes() == original
    assert Path("out.h5").read_bytes()[:512] == original[:512]
    with h5py.File("in.h5") as before, h5py.File("out.h5") as after:
        old, new = before["flow/u"], after["flow/u"]
        assert_close(new[:, :2], projected(u[:, :2]), 1e-6)
        assert_close(new[:, 2], u[:, 2], 0)
        assert new.dtype.itemsize == max(4, old.dtype.itemsize)
        for setting in ("compression", "shuffle", "chunks", "maxshape", "fletcher32"):
            assert getattr(new, setting) == getattr(old, setting)
        assert set(new.attrs) == set(old.attrs)
        assert (new.attrs["units"], new.attrs["fixed"], list(new.attrs["names"])) == (
            "m/s",
            b"abc",
            ["a", "é"],
        )
        assert after[new.attrs["grid"]].name == new.dims[2][0].name == "/x"
        assert len(after["x"].attrs["REFERENCE_LIST"]) == 1
        assert after.attrs["title"] == "run"
        record = after["divfree"].attrs
        assert (record["format_version"], record["scheme"], record["bc"]) == (
            3,
            "spectral",
            "x=periodic,y=periodic",
        )
        assert "flow/u[c=0:2]" in shlex.split(record["command"])


def test_a_lossy_filter_does_not_undo_the_correction():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=U, scaleoffset=2)
    project(OPTIONS)
    assert_close(load(), projected(load(path="in.h5")))


def test_chunks_that_were_never_written():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", U.shape, "f8", chunks=(1, 1, 4, 6))[:, :, :4] = U[:, :, :4]
    project(OPTIONS, 2)
    assert_close(load(), projected(load(path="in.h5")))


def test_dtype_f64_keeps_the_full_precision():
    save(u=U.astype(np.float32))
    project(f"{OPTIONS} --dtype f64")
    assert_close(load(), projected(U.astype(np.float32)))


@pytest.mark.parametrize("zlib", [False, True])
def test_packed_netcdf_opens_in_netcdf_afterwards(zlib):
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in zip("txy", (None, 7, 6)):
            file.createDimension(name, size)
        file.createVariable("x", "f8", "x")[:] = 0.5 * np.arange(7)
        for c, name in enumerate("uv"):
            variable = file.createVariable(name, "i2", tuple("txy"), zlib=zlib, fill_value=-999)
            variable.setncatts({"scale_factor": -0.01, "add_offset": 1.0, "units": "m/s"})
            variable[:] = np.ma.masked_greater(U[:, c], U.max() - 1e-9)
        stored = np.ma.stack([file["u"][:], file["v"][:]], axis=1)
    options = f"--field u,v --axes t,x,y {GRID}"
    assert "fill value" in refusal(f"in.nc {options} -o out.nc")
    project(f"{options} --skip-bad-frames", 2, "in.nc", "out.nc")
    with netCDF4.Dataset("out.nc", "a") as file:
        assert (file["u"].dimensions, file["u"].units, file["u"].dtype) == (
            tuple("txy"),
            "m/s",
            "f4",
        )
        assert file["divfree"].scheme == "spectral"
        result = np.ma.stack([file["u"][:], file["v"][:]], axis=1)
    expected = [old if old.mask.any() else fourier_projection(old.data, STEPS) for old in stored]
    assert_close(result.filled(99), np.ma.stack(expected).filled(99), 1e-6)


def link_virtually(file):
    layout = h5py.VirtualLayout(U.shape, "f8")
    for name, part in (("a.h5", slice(0, 2)), ("b.h5", slice(2, 5))):
        save(name, u=U[part])
        layout[part] = h5py.VirtualSource(name, "u", U[part].shape)
    file.create_virtual_dataset("g/u", layout)


def link_dataset(file):
    save("a.h5", u=U)
    file["g/u"] = h5py.ExternalLink("a.h5", "u")


def link_group(file):
    save("a.h5", **{"inner/u": U, "inner/other": [1, 2]})
    file["g"] = h5py.ExternalLink("a.h5", "inner")


def link_softly_to_group(file):
    save("a.h5", **{"inner/u": U})
    file["h"] = h5py.ExternalLink("a.h5", "/")
    file["g"] = h5py.SoftLink("/h/inner")


def store_externally(file):
    file.create_dataset("g/u", data=U, external=[("a.h5", 0, U.nbytes)])


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    "link", [link_virtually, link_dataset, link_group, link_softly_to_group, store_externally]
)
def test_files_behind_the_input_stay_the_same(link, ranks):
    with h5py.File("in.h5", "w") as file:
        link(file)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    options = f"--field g/u --axes t,c,x,y {GRID}"
    assert "never changed" in refusal(f"in.h5 {options} -o a.h5 --overwrite", ranks)
    project(options, ranks)
    assert {path: path.read_bytes() for path in before} == before
    if link is link_group:
        assert list(load("g/other")) == [1, 2]
    Path("a.h5").unlink()
    assert_close(load("g/u"), projected(U))
    refusal(f"in.h5 {options} -o new.h5", ranks)


def test_selected_frames_make_a_plain_file():
    u = noise(3, 5, 2, 7, 6)
    save(u=u, other=[1], x=0.5 * np.arange(7), y=0.2 * np.arange(6), t=np.arange(5) ** 2)
    project(
        "--field u --axes n,t,c,x,y --coords x,y --time t --bc periodic --samples 1:2 --frames 2:",
        2,
    )
    assert_close(load(), [projected(u[1, 2:])])
    assert_close(load("t"), [4, 9, 16])
    with h5py.File("out.h5") as file:
        assert set(file) == {"u", "x", "y", "t", "divfree"}


def test_a_series_of_files_gives_a_folder_of_results():
    for k, frame in enumerate(U):
        with h5py.File(f"step{k}.h5", "w") as file:
            file["u"] = frame
            file.attrs["t"] = k / 10
    options = f"--field u --axes c,x,y {GRID} --time @t"
    report = project(f"{options} --frames 1:", 2, "step0.h5 step1.h5 step2.h5", "fixed/")
    assert report["frames"]["frame"] == [1, 2]
    assert_close([load(path=path) for path in sorted(Path("fixed").iterdir())], projected(U[1:3]))
    assert "order of time" in refusal(f"step1.h5 step0.h5 {options} -o new/")
    assert "folder" in refusal(f"step0.h5 step1.h5 {options} -o new.h5")


def test_each_group_has_its_own_grid():
    fields = {"run2/u": U, "run10/u": noise(2, 2, 4, 9), "other/u": U}
    save(**fields)
    assert project(f"{OPTIONS} --each 'run*'", 3)["frames"]["case"] == [0] * 5 + [1] * 2
    for name, u in fields.items():
        assert_close(load(name), projected(u) if name.startswith("run") else u)


@pytest.mark.parametrize("name", ["a b", "a,b", "x:y@z", "u[c=0]", "{change}", "=\"<&'é"])
def test_odd_names_are_taken_as_written(name):
    save(**{name: U})
    report = project(f"--field {shlex.quote(name)} --axes t,c,x,y {GRID}")
    assert_close(load(name), projected(U))
    assert name in report["input"]["field"]["value"]
    assert name in report["text"]


@pytest.mark.parametrize(("dtype", "storage"), [(">f8", {"compression": "gzip"}), ("f2", {})])
def test_links_and_references_lead_to_the_corrected_field(dtype, storage):
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset("real", data=U.astype(dtype), **storage)
        file["u"], file["hard"] = h5py.SoftLink("/real"), dataset
        file["cell"] = np.array([dataset.ref], dtype=h5py.ref_dtype)
        file.attrs["field"] = dataset.ref
    project(OPTIONS)
    with h5py.File("out.h5") as file:
        for way in ("u", "real", "hard", file["cell"][0], file.attrs["field"]):
            assert_close(file[way][()], projected(U.astype(dtype)), 1e-6)


def test_netcdf_hides_no_corrected_value_and_keeps_its_axes_in_a_selection():
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in zip("txy", U[:, 0].shape):
            file.createDimension(name, size)
        file.createVariable("t", "i8", "t")[:] = 2**60 + np.arange(5)
        file["t"].units = "ns"
        file.createVariable("u", "u2", tuple("txy"), fill_value=0)
        file["u"].setncatts({"scale_factor": 1e-3, "add_offset": -10.0})
        file.createVariable("v", "f4", tuple("txy")).valid_range = [-1.0, 1.0]
        file["u"][:], file["v"][:] = U[:, 0], U[:, 1].clip(-1, 1)
    for selection, times in (("", range(5)), ("--frames 1:3", [1, 2])):
        options = f"--field u,v --axes t,x,y --spacing 1 --location nodes --bc wall {selection}"
        project(options, source="in.nc", output="out.nc")
        with netCDF4.Dataset("out.nc") as file:
            assert not np.ma.is_masked(file["u"][:]) and not np.ma.is_masked(file["v"][:])
            assert (file["u"].dimensions, file["t"].units) == (tuple("txy"), "ns")
            assert list(file["t"][:] - 2**60) == list(times)


def test_files_further_behind_the_input_are_checked_and_kept():
    save("base.h5", u=U)
    save("side.h5", other=[1])
    for name, source in (("mid.h5", "base.h5"), ("in.h5", "mid.h5")):
        layout = h5py.VirtualLayout(U.shape, "f8")
        layout[:] = h5py.VirtualSource(source, "u", U.shape)
        with h5py.File(name, "w") as file:
            file.create_virtual_dataset("u", layout)
            file["other"] = h5py.ExternalLink("side.h5", "other")
    for output in ("base.h5", "side.h5"):
        assert "never changed" in refusal(f"in.h5 {OPTIONS} -o {output} --overwrite")
    Path("base.h5").unlink()
    assert "base.h5:u is missing" in refusal(f"in.h5 {OPTIONS} -o out.h5")


def test_exact_uneven_coordinates_far_from_zero_stay_uneven():
    save(u=U, x=5e6 + np.cumsum([0, 20, 21, 20, 19, 20, 20.0]), y=np.arange(6.0))
    assert "stretched" in project("--field u --axes t,c,x,y --coords x,y")["input"]["grid"]["value"]


def test_a_dataset_of_the_users_named_divfree_is_not_dropped():
    save(u=U, divfree=U)
    assert "Rename it" in refusal(f"in.h5 {OPTIONS} -o out.h5")
