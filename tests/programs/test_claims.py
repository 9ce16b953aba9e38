"""Two runs never share an output. The first is stopped at a known system call meanwhile."""

import os
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support import BUILD, assert_close, fourier_projection, load, noise, refusal, run, save
from tracing import calls_on_outputs, trace

GRID = "--axes t,c,x,y --spacing 1 --bc periodic --endpoint distinct"
FLOW = f"--field u {GRID}"
DENSITY = "--density rho --axes t,x,y --spacing 1"
ORBIT = "--radius r --dt 1 --angular-momentum 1"
SERIES = f"a.h5 b.h5 c.h5 {FLOW} -o out/ --vtk out/v.pvd --report r.json"
CHECK = f"a.h5 {DENSITY} --csv t.csv --plot p.svg --tol 1"


@pytest.fixture(autouse=True)
def inputs(in_own_folder):
    for seed, name in enumerate("abc"):
        u = noise(2, 2, 6, 5, seed=seed)
        save(f"{name}.h5", u=u, rho=9 + u[:, 0], r=np.ones(9))


@contextmanager
def stopped(arguments, call="fallocate", program="project_divfree", faults=()):
    """A run that stands still after its first system call `call`. Its `finish` lets it go on."""
    process = subprocess.Popen(
        [
            *("strace", "-e", f"inject={call}:signal=STOP:when=1", *faults),
            *(BUILD / "bin" / program, *arguments.split()),
        ],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert any("stopped by SIGSTOP" in line for line in process.stderr)
    # strace says that before it has dealt with the stop. A kill must wait until it sleeps again.
    while "State:\tR" in Path(f"/proc/{process.pid}/status").read_text():
        os.sched_yield()
    child = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())

    def finish(how=signal.SIGCONT):
        os.kill(child, how)
        process.stderr.read()
        return process.wait()

    try:
        yield finish
    finally:
        if process.poll() is None:
            finish(signal.SIGKILL)


def assert_projected(result, source):
    assert_close(load("u", result), [fourier_projection(u, [1, 1]) for u in load("u", source)])


def assert_series_is_whole():
    for name in ("a.h5", "b.h5", "c.h5"):
        assert_projected(f"out/{name}", name)
    assert Path("out/v.pvd").read_text().count("<DataSet") == 6
    assert len(list(Path("out/v_vtk").iterdir())) == 6


def assert_refused(arguments, name, ranks=1, program="project_divfree"):
    message = refusal(f"{arguments} --overwrite", ranks, program=program)
    assert f"another run is writing '{name}'" in message and "another name" in message


@pytest.mark.parametrize("faults", [(), ("-e", "inject=link,linkat:error=EPERM")])
def test_every_output_is_claimed_with_or_without_hard_links(faults):
    assert run(SERIES).returncode == 0
    Path("link").symlink_to("out")
    with stopped(f"{SERIES} --overwrite", faults=faults) as finish:
        assert_refused(f"b.h5 c.h5 {FLOW} -o out/", "out/b.h5")
        assert_refused(f"a.h5 {FLOW} -o out/c.h5 --resume", "out/c.h5", 3)
        assert_refused(f"a.h5 {FLOW} -o new/deep/ --vtk out/v.pvd", "out/v.pvd", 2)
        assert_refused(f"a.h5 {FLOW} -o new.h5 --report out/v_vtk", "out/v_vtk")
        assert_refused(f"a.h5 {FLOW} --dry-run --report r.json", "r.json")
        assert_refused(f"a.h5 {DENSITY} -o link/b.h5", "link/b.h5", program="enforce_mass")
        assert_refused(f"a.h5 {DENSITY} --csv out/v_vtk", "out/v_vtk", 2, program="check_mass")
        assert_refused(
            f"a.h5 {ORBIT} -o o.h5 --vtk out/v.pvd", "out/v.pvd", 2, program="reparam_polar"
        )
        assert "working files" in refusal(f"a.h5 {FLOW} -o out/b.h5.partial --overwrite")
        assert run(f"a.h5 {FLOW} -o out/d.h5").returncode == 0
        assert finish() == 0
    assert_series_is_whole()
    assert not list(Path().rglob("*.partial*"))


def test_a_checkers_table_and_plot_are_claimed():
    with stopped(CHECK, "rename", "check_mass") as finish:
        assert_refused(f"b.h5 {DENSITY} --csv t.csv", "t.csv", program="check_mass")
        assert_refused(f"b.h5 {DENSITY} --csv u.csv --plot p.svg", "p.svg", 2, program="check_mass")
        assert finish() == 0
    assert Path("t.csv").stat().st_size > 0 and "</svg>" in Path("p.svg").read_text()


def test_a_killed_run_blocks_nobody():
    with stopped(SERIES) as finish:
        assert finish(signal.SIGKILL) == -signal.SIGKILL
    with stopped(f"b.h5 {FLOW} -o out/") as finish:
        assert run(f"c.h5 {FLOW} -o out/", 2).returncode == 0
        assert finish() == 0
    assert run(f"{SERIES} --overwrite").returncode == 0
    assert_series_is_whole()
    assert not list(Path().rglob("*.partial*"))


def test_a_run_whose_claim_was_not_seen_names_nothing():
    with stopped(SERIES) as first:
        Path("out/b.h5.partial.lock").unlink()
        with stopped(f"b.h5 {FLOW} -o out/") as second:
            assert first() == 3
            assert not list(Path("out").glob("*.h5"))
            assert second() == 0
    assert_projected("out/b.h5", "b.h5")
    assert not list(Path().rglob("*.partial*"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kill_at", "between", "is_resumed"),
    [
        ("frame_000005", f"b.h5 {FLOW} -o other.h5 --report r.json", True),
        ("frame_000005", f"b.h5 {FLOW} -o other.h5 --vtk out/v.pvd", False),
        ("frame_000005", f"a.h5 {FLOW} -o out/b.h5", False),
        ("rename", f"a.h5 {FLOW} -o out/c.h5", False),
    ],
    ids=["the report", "the export", "a result", "a result that was whole"],
)
def test_resuming_takes_nothing_that_a_run_in_between_left(kill_at, between, is_resumed):
    command = ["project_divfree", *SERIES.split(), "--overwrite"]
    calls = calls_on_outputs(trace(".", command).stderr)
    kill = next(kill for kill, rest in calls if kill_at in (kill[0] + rest) and kill[0] != "openat")
    shutil.rmtree("out")
    Path("r.json").unlink()
    assert trace(".", command, kill).returncode == -signal.SIGKILL
    with stopped(f"{between} --overwrite") as finish:
        finish(signal.SIGKILL)
    result = run([*command[1:], "--resume"])
    assert result.returncode == 0 and ("frames were done" in result.stdout) == is_resumed
    assert_series_is_whole()


def test_outputs_far_outnumber_the_descriptors():
    save(rho=np.ones((1500, 2, 3)))
    result = run(
        "in.h5 --density rho --axes n,t,x --spacing 1 --vtk v.pvd --vtk-frames 0 -o out.h5",
        program="enforce_mass",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100)),
    )
    assert result.returncode == 0, result.stderr
    assert len(list(Path().glob("*.pvd"))) == 1500 and not list(Path().glob("*.partial*"))


@pytest.mark.parametrize(
    ("program", "options"),
    [("enforce_mass", "--density a --axes t,x --spacing 1"), ("reparam_polar", ORBIT)],
)
def test_a_series_far_outnumbers_the_descriptors(program, options):
    for k in range(300):
        save(f"s{k:03}.h5", **({"r": [1.0]} if options == ORBIT else {"a": np.ones((1, 4))}))
    arguments = f"{' '.join(f's{k:03}.h5' for k in range(300))} {options} -o out/"

    def limit(hard):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, hard))

    if options == ORBIT:
        assert "ulimit -Hn" in refusal(arguments, program=program, preexec_fn=limit(100))
    result = run(arguments, program=program, preexec_fn=limit(1000 if options == ORBIT else 100))
    assert result.returncode == 0, result.stderr
    assert len(list(Path("out").iterdir())) == 300
