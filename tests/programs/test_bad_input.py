"""Each fault gets one message that names it, and leaves nothing behind."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import SANITIZED, noise, project, refusal, run, save

GOOD = {"--field": "u", "--axes": "t,c,x,y", "--spacing": "1", "-o": "out.h5"}
OUTPUTS = "--vtk a.pvd --report report.json"


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    late_nan = noise(6, 2, 8, 7)
    late_nan[5, 1, 7, 6] = np.nan
    save(
        u=noise(6, 2, 8, 7),
        late_nan=late_nan,
        a=noise(6, 8, 7),
        b=noise(6, 8, 8),
        three=noise(6, 3, 8, 7),
        x=np.arange(8),
        y=np.arange(7),
        zigzag=[0, 1, 2, 4, 3, 5, 6],
        flat=[0, 1, 2, 3, 3, 5, 6],
        waves=1j * noise(6, 2, 8, 7),
        text="abc",
        empty=np.zeros((0, 2, 8, 7)),
    )
    Path("text.h5").write_text("x,y,u,v\n" * 200)
    Path("cut.h5").write_bytes(Path("in.h5").read_bytes()[:9000])
    Path("empty.h5").touch()
    Path("notes.txt").write_text("not a report")


def command(changes, source="in.h5"):
    options = {**GOOD, **changes}
    return " ".join(
        [source, *(f"{key} {value}" for key, value in options.items() if value is not None)]
    )


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(
    ("source", "changes", "cause"),
    [
        ("none.h5", {}, "no file 'none.h5'"),
        ("text.h5", {}, "not an HDF5 file"),
        ("cut.h5", {}, "truncated"),
        ("in.h5", {"--field": "w"}, "no dataset '/w' in 'in.h5'. Choose among: /a (6, 8, 7)"),
        ("in.h5", {"--field": "late_nan"}, "NaN at index [5, 1, 7, 6]"),
        ("in.h5", {"--field": "a,b", "--axes": "t,x,y"}, "disagree along y"),
        ("in.h5", {"--spacing": None, "--coords": "x,zigzag"}, "entry 4 is 3 after 4"),
        ("in.h5", {"-o": "none/out.h5"}, "cannot write 'none/out.h5'"),
        ("in.h5", {"--field": "late_nan", "-o": "new/deep/"}, "NaN"),
        ("in.h5", {"--bogus": "1"}, "--bogus"),
    ],
)
def test_on_any_rank_count(source, changes, cause, ranks):
    assert cause in refusal(f"{command(changes, source)} {OUTPUTS}", ranks)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"--field": "waves"}, "complex"),
        ({"--field": "text"}, "not real numbers"),
        ({"--field": "empty"}, "is empty"),
        ({"--field": "three"}, "/three[c=0:2]"),
        ({"--field": "three[c=2:4]"}, "within 0:3"),
        ({"--field": "a,a", "--axes": "t,x,y"}, "twice"),
        ({"--field": "b", "--axes": None}, "--axes"),
        ({"--axes": "c,x,y"}, "has 4 axes"),
        ({"--axes": "t,c,x,x"}, "at most once"),
        ({"--spacing": None, "--axes": "t,c,x,z"}, "spacing of the grid is unknown"),
        ({"--spacing": "0"}, "positive"),
        ({"--spacing": "1,1,1"}, "3 entries"),
        ({"--coords": "x,y"}, "already places"),
        ({"--spacing": None, "--coords": "y,x"}, "disagrees with the 8 points along x"),
        ({"--spacing": None, "--coords": "x,flat"}, "not monotonic"),
        ({"--bc": "wall"}, "--location"),
        ({"--bc": "slip"}, "open, periodic, wall, noslip, fixed"),
        ({"--bc": "z=periodic"}, "does not have"),
        ({"--bc": "x=open,x=periodic"}, "two values"),
        ({"--bc": "x-=periodic"}, "only one side"),
        ({"--endpoint": "repeated"}, "periodic"),
        ({"--scheme": "box", "--location": "nodes"}, "scheme box"),
        ({"--scheme": "central4"}, "at least 8"),
        ({"--boundary-values": "1,0"}, "fixed"),
        ({"--bc": "x-=fixed", "--boundary-values": "inlet"}, "or name a dataset"),
        ({"--bc": "x-=fixed", "--boundary-values": "1"}, "2 components"),
        ({"--bc": "x-=fixed", "--boundary-values": "1/y,0"}, "not finite"),
        ({"--bc": "x-=fixed", "--boundary-values": "t,0"}, "--dt"),
        ({"--reference": "a,b"}, "disagrees"),
        ({"--reference": "late_nan"}, "/late_nan"),
        ({"--scale": "1,0"}, "has a 0"),
        ({"--frames": "4:9"}, "within 0:6"),
        ({"--time": "x"}, "disagrees"),
        ({"--solver-tol": "nan"}, "--solver-tol"),
        ({"--vtk": "a.vtk"}, ".pvd"),
        ({"--vtk": "a.pvd", "--vtk-fields": "speed"}, "velocity, velocity_original"),
        ({"--vtk": "none/a.pvd"}, "cannot write"),
        ({"--report": "out.h5"}, "two outputs"),
        ({"--report": "notes.txt"}, "--overwrite"),
        ({"--report": "text.h5"}, "names another format"),
        ({"-o": "text.h5"}, "--overwrite"),
        ({"-o": "./in.h5 --overwrite"}, "never changed"),
    ],
)
def test_options(changes, cause):
    assert cause in refusal(command(changes))


@pytest.mark.parametrize(("source", "cause"), [("empty.h5", "not an HDF5"), (".", "regular file")])
def test_inputs_that_hold_nothing(source, cause):
    assert cause in refusal(command({}, source))


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_the_input_under_another_name_is_no_output(link):
    link("in.h5", "out.h5")
    assert "never changed" in refusal(command({"--overwrite": ""}))


def test_a_failed_run_keeps_the_earlier_result():
    project("--field u --axes t,c,x,y --spacing 1 --vtk a.pvd")
    assert "NaN" in refusal(f"{command({'--field': 'late_nan'})} {OUTPUTS} --overwrite", 2)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_damaged_chunk(ranks):
    with h5py.File("in.h5", "w") as file:
        dataset = file.create_dataset(
            "u", data=noise(6, 2, 8, 7), chunks=(1, 2, 8, 7), compression="gzip"
        )
        dataset.id.write_direct_chunk((4, 0, 0, 0), b"not what gzip wrote")
    assert "cannot read /u" in refusal(command({}), ranks)


@pytest.mark.parametrize("changes", [{"--dtype": "f64"}, {"--vtk": "a.pvd"}])
def test_a_full_disk(changes):
    save(u=noise(1, 2, 1024, 1024).astype(np.float32))

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (12_000_000, 12_000_000))

    assert "cannot write" in refusal(command(changes), code=3, preexec_fn=limit_file_size)


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer reserves terabytes of address space")
@pytest.mark.parametrize(
    ("frames", "side", "code", "cause"),
    [
        (1, 10**6, 2, "--with-64-bit-indices"),
        (1, 46_000, 3, "GB of memory"),
        (9 * 10**7, 64, 3, "GB of memory"),
    ],
)
def test_a_tiny_file_that_declares_a_huge_field(frames, side, code, cause):
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (frames, 2, side, side), "f4", chunks=(1, 1, 64, 64))

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2**34, 2**34))

    assert cause in refusal(command({}), code=code, preexec_fn=limit_memory)


def test_a_factorisation_that_runs_out_of_memory_says_so():
    points = np.random.default_rng(0).random((4000, 2))
    save(p=points, u=np.sin(3 * points))
    # This option leaves MUMPS a tenth of the workspace that it needs.
    options = "in.h5 --field u --points p --axes p,c -o out.h5 -- -mat_mumps_icntl_14 -90"
    message = refusal(options, code=3)
    assert "out of memory" in message and "converge" not in message


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer reserves terabytes of address space")
def test_a_tight_limit_on_memory_gives_a_message_and_no_hang():
    points = np.random.default_rng(0).random((4000, 2))
    save(p=points, u=np.sin(3 * points))
    options = "in.h5 --field u --points p --axes p,c"

    def limit(megabytes):
        return lambda: resource.setrlimit(resource.RLIMIT_DATA, 2 * (megabytes << 20,))

    # This leaves room for the problem, and none for the workspace of OpenBLAS.
    assert "out of memory" in refusal(options, code=3, preexec_fn=limit(130))
    assert run(options, preexec_fn=limit(400)).returncode == 0


def test_values_that_float32_cannot_hold_exactly_enough():
    save(u=(1e4 + noise(1, 2, 8, 8)).astype(np.float32))
    assert "--dtype f64" in refusal(command({"--offset": "-1e4"}), code=3)
