"""Ranks share out the files of a series and the compression of a result."""

import json
import re
import resource
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
from support import assert_close, load, noise, project, refusal, save
from tracing import bytes_read, calls_of_ranks

slow = pytest.mark.slow

FRAMES = "--field u --axes t,c,x,y --spacing 1"
STORAGE = {
    "gzip": {"chunks": (1, 2, 20, 18), "compression": "gzip", "compression_opts": 2},
    "ragged": {"chunks": (3, 1, 7, 5), "compression": "gzip", "shuffle": True, "fletcher32": True},
    "lzf": {"chunks": (2, 2, 20, 9), "compression": "lzf"},
    "single": {"chunks": (5, 2, 20, 18), "compression": "gzip"},
    "growing": {"chunks": (8, 2, 9, 9), "compression": "gzip", "maxshape": (None, 2, 20, 18)},
    "spreading": {"chunks": (2, 2, 32, 9), "compression": "gzip", "maxshape": (None, 2, None, 18)},
    "swapped": {"chunks": (1, 1, 20, 18), "compression": "gzip", "dtype": ">f8", "fillvalue": 7},
    "contiguous": {},
}


def filters_of(dataset):
    properties = dataset.id.get_create_plist()
    filters = [properties.get_filter(k)[:3] for k in range(properties.get_nfilters())]
    return filters, dataset.chunks, dataset.maxshape, dataset.dtype, dataset.fillvalue


@pytest.mark.parametrize(("ranks", "version"), [(1, "earliest"), (3, "v110")])
def test_a_compressed_result_has_the_inputs_filters_and_the_plain_results_values(ranks, version):
    u = noise(5, 2, 20, 18)
    u[1:4] = 0  # LZF stores noise as it is, and compresses only such frames.
    with h5py.File("in.h5", "w", libver=(version, "v110")) as file:
        for name, storage in STORAGE.items():
            file.create_dataset(f"{name}/u", data=u, **storage)
    project(f"{FRAMES} --each '*' --save-multiplier", ranks)
    with h5py.File("in.h5") as given, h5py.File("out.h5") as result:
        expected = result["contiguous/u"][()]
        assert np.abs(expected - u).max() > 0.1
        for name in STORAGE:
            assert filters_of(result[name]["u"]) == filters_of(given[name]["u"])
            assert_close(result[name]["u"][()], expected)


def test_every_rank_compresses_a_share_and_netcdf_reads_the_result():
    u = noise(48, 2, 128, 128).astype("f4")
    save("plain.h5", u=u)
    with netCDF4.Dataset("in.nc", "w") as file:
        for name, size in zip("tcxy", (None, *u.shape[1:])):
            file.createDimension(name, size)
        chunks = (1, 2, 128, 128)
        file.createVariable("u", "f4", tuple("tcxy"), zlib=True, complevel=1, chunksizes=chunks)
        file["u"][:] = u
    options = f"{FRAMES} --bc periodic --endpoint distinct"
    logs = calls_of_ranks(f"project_divfree in.nc -o out.nc {options}", "read,pread64", 3)
    shares = sorted(bytes_read(log, "out.nc.raw.partial") / u.nbytes for log in logs)
    assert shares[-3:] == pytest.approx([1 / 3] * 3, abs=0.05)
    project(options, source="plain.h5")
    with netCDF4.Dataset("in.nc") as given, netCDF4.Dataset("out.nc") as result:
        assert result["u"].filters() == given["u"].filters()
        assert np.array_equal(result["u"][:], load())


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=slow)])
def test_a_disk_that_fills_while_chunks_are_stored_loses_nothing(ranks):
    """The input and the scratch file fit. The result does not, since it compresses less well."""
    u = np.zeros((100, 2, 64, 64))
    u[:, :, 20, 30] = noise(100, 2)
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=u, chunks=(1, 2, 64, 64), compression="gzip")
        file["other"] = np.ones(2**20)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9 << 20, 9 << 20))

    message = refusal(f"in.h5 -o out.h5 {FRAMES} --force", ranks, 3, preexec_fn=limit_files)
    assert "cannot write" in message and "'out.h5'" in message


def write_series(count, **storage):
    for k in range(count):
        with h5py.File(f"s{k}.h5", "w") as file:
            file.create_dataset("u", data=noise(2, 12, 10, seed=k), **(storage if k % 2 else {}))
            file["rho"] = 2 + 0.1 * noise(12, 10, seed=100 + k)
    return " ".join(f"s{k}.h5" for k in range(count))


SERIES = "--field u --axes c,x,y --spacing 1 --dt 0.5 --density rho"


@pytest.mark.parametrize(
    ("ranks", "more", "groups"),
    [(3, "", 3), pytest.param(5, "--ranks-per-frame 2", 2, marks=slow)],
)
def test_groups_take_whole_files_and_give_the_results_of_one_rank(ranks, more, groups):
    names = write_series(7, compression="gzip")
    alone = project(SERIES, source=names, output="alone/")
    shared = project(f"{SERIES} {more} --vtk v.pvd", ranks, source=names, output="shared/")
    assert shared["ranks"]["groups"] == groups
    assert shared["frames"]["frame"] == list(range(7))
    assert_close(shared["frames"]["change"], alone["frames"]["change"], 1e-8)
    for name in names.split():
        assert_close(load(path=f"shared/{name}"), load(path=f"alone/{name}"), 1e-8)
    assert Path("v.pvd").read_text().count("<DataSet") == 7
    assert not list(Path().rglob("*.partial*"))


@slow
def test_each_result_of_a_series_is_written_by_one_group():
    names = write_series(6)
    logs = calls_of_ranks(f"project_divfree {names} -o out/ {SERIES}", "write,pwrite64", 3)
    written = [set(re.findall(r"/(s\d)\.h5\.partial>", log)) for log in logs]
    assert sorted(name for own in written for name in own) == [f"s{k}" for k in range(6)]
    assert sum(map(bool, written)) == 3


@slow
@pytest.mark.parametrize(
    ("program", "options", "code"),
    [
        ("check_mass", "--density rho --velocity u", 1),
        ("enforce_mass", "--density rho --velocity u --mass budget", 0),
    ],
)
def test_figures_that_span_files_are_those_of_one_rank(program, options, code):
    names = write_series(7)
    options += " --axes c,x,y --spacing 1 --dt 0.5"
    alone, shared = (project(options, n, names, "out/", code, program) for n in (1, 3))
    assert shared["ranks"]["groups"] == 3
    assert json.dumps(shared["frames"]) == json.dumps(alone["frames"])


@pytest.mark.parametrize(
    ("ranks", "more"), [(3, ""), pytest.param(4, "--ranks-per-frame 2", marks=slow)]
)
def test_the_earliest_fault_of_a_series_is_reported_on_any_number_of_ranks(ranks, more):
    names = write_series(7, compression="gzip")
    for name in ("s4.h5", "s5.h5"):
        with h5py.File(name, "r+") as file:
            file["u"][1, 2, 3] = np.nan
    alone, shared = (refusal(f"{names} -o out/ {SERIES} {more}", n) for n in (1, ranks))
    assert alone == shared and "s4.h5" in alone


def test_the_groups_of_one_file_are_shared_too():
    save(**{f"g{k}/u": noise(2, 12, 10, seed=k) for k in range(5)})
    options = "--each 'g*' --field u --axes c,x,y --spacing 1"
    project(options, output="alone.h5")
    assert project(options, 3)["ranks"]["groups"] == 3
    for k in range(5):
        assert_close(load(f"g{k}/u"), load(f"g{k}/u", "alone.h5"))
