"""The work of a run grows with the job and no faster. It is counted in system calls, not timed."""

import os
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import assert_close, load, noise, project, save
from tracing import bytes_read, calls_of_ranks

slow = pytest.mark.slow

GRID = "--axes x,y --spacing 1 --dt 1"
ONES = {name: np.ones((6, 6)) for name in ("rho", "u", "v")}


def files_opened(command):
    return sum(log.count('.h5"') for log in calls_of_ranks(command, "openat"))


@pytest.mark.parametrize(
    "command",
    [
        "check_mass --density rho --velocity u,v --source rho",
        "project_divfree --field u,v --density rho",
        pytest.param("enforce_mass --density rho --velocity u,v --mass budget", marks=slow),
    ],
)
def test_every_file_of_a_series_is_opened_equally_often(command):
    save(**ONES)
    names = [shutil.copy("in.h5", f"f{k:02}.h5") for k in range(24)]
    few, many = (files_opened(f"{command} {GRID} {' '.join(names[:n])}") for n in (6, 24))
    assert 6 < few < many < 4.5 * few


def test_steps_that_are_datasets_of_one_group_see_only_their_own_neighbours():
    """Every look at a linked dataset opens its file."""
    steps = [f"{k / 4:g}" for k in range(40)]
    save(x=np.arange(6.0), y=np.arange(6.0), **{f"u_{t}": noise(2, 6, 6) for t in steps})
    with h5py.File("in.h5", "r+") as file:
        for t in steps:
            file[f"p_{t}"] = h5py.ExternalLink("pressure.h5", "p")
    save("pressure.h5", p=noise(6, 6))
    command = "project_divfree in.h5 --field u_%T --axes c,x,y --vtk v.pvd --vtk-fields p"
    opened = sum(log.count('pressure.h5"') for log in calls_of_ranks(command, "openat"))
    assert len(steps) <= opened < len(steps) ** 2
    assert Path("v.pvd").read_text().count("<DataSet") == len(steps)


def write_along_time(name, frames, side, chunk):
    """Every point holds the number of its frame. Returns the size of the file."""
    steps = np.arange(frames, dtype="f4")[:, None, None]
    with h5py.File(name, "w") as file:
        dataset = file.create_dataset(
            "rho", (frames, side, side), "f4", chunks=(frames, chunk, chunk), compression="gzip"
        )
        packed = zlib.compress(np.broadcast_to(steps, dataset.chunks).tobytes(), 1)
        for i, j in np.ndindex(side // chunk, side // chunk):
            dataset.id.write_direct_chunk((0, i * chunk, j * chunk), packed)
    return os.path.getsize(name)


@slow
@pytest.mark.parametrize("ranks", [1, 2])
def test_chunks_along_time_are_decoded_twice_however_many_batches_they_span(ranks, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").resolve()))
    frames = 1000
    size = write_along_time("in.h5", frames, 256, 16)
    command = "check_mass in.h5 --density rho --axes t,x,y --spacing 1 --csv table.csv"
    logs = calls_of_ranks(command, "read,pread64", ranks)
    assert size < sum(bytes_read(log, "in.h5") for log in logs) < 2.2 * size
    table = np.genfromtxt("table.csv", delimiter=",", names=True)
    assert_close(table["mass"], np.arange(frames) * 256.0**2)
    assert not list(Path("scratch").glob("divfree*"))


@pytest.mark.parametrize(
    ("axes", "shape", "chunks", "selection", "ranks"),
    [
        ("t,x,y", (150, 96, 96), (150, 7, 40), "", 1),
        pytest.param("x,y,t", (96, 96, 150), (16, 16, 100), "--frames 9:140", 3, marks=slow),
        pytest.param("n,t,x,y", (5, 60, 96, 96), (4, 3, 32, 96), "--frames 1:59", 1, marks=slow),
        pytest.param("n,t,n,x,y", (3, 9, 4, 96, 96), (3, 9, 3, 50, 50), "", 2, marks=slow),
    ],
)
def test_a_companion_whose_chunks_span_many_batches_reads_like_a_plain_one(
    axes, shape, chunks, selection, ranks
):
    truth = (2 + 0.1 * noise(*shape)).astype(">f4")
    save(rho=np.full(shape, 2, "f4"))
    save("plain.h5", rho=truth)
    with h5py.File("packed.h5", "w") as file:
        file.create_dataset("rho", data=truth, chunks=chunks, compression="lzf")
    options = f"--density rho --axes {axes} --spacing 1 {selection} --reference"
    plain, packed = (
        project(f"{options} {name}:rho --tol 1", ranks, program="check_mass")["frames"]
        for name in ("plain.h5", "packed.h5")
    )
    assert packed == plain
    logs = calls_of_ranks(f"check_mass in.h5 {options} packed.h5:rho", "read,pread64")
    assert sum(bytes_read(log, "packed.h5") for log in logs) < 3.1 * os.path.getsize("packed.h5")


def test_a_run_that_surveys_and_rewrites_chunks_along_time_reads_them_only_a_few_times():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset(
            "v", data=noise(300, 2, 32, 32), chunks=(300, 2, 16, 16), compression="lzf"
        )
        size = file["v"].id.get_storage_size()
    options = "--field v --axes t,c,x,y --spacing 1 --bc periodic --endpoint distinct"
    logs = calls_of_ranks(f"project_divfree in.h5 -o out.h5 {options}", "pread64")
    assert sum(bytes_read(log, "in.h5") for log in logs) < 4.1 * size


def test_values_that_a_result_keeps_come_right_from_chunks_along_samples():
    given = noise(3, 40, 3, 24, 24).astype("f4")
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", data=given, chunks=(3, 40, 3, 8, 8), compression="gzip")
    save("plain.h5", u=given)
    options = "--field u[c=0:2] --axes n,n,c,x,y --spacing 1"
    project(options)
    project(options, source="plain.h5", output="expected.h5")
    assert np.array_equal(load(), load(path="expected.h5"))
    assert np.array_equal(load()[:, :, 2], given[:, :, 2])
