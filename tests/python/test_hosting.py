"""MPI and PETSc inside Python leave the interpreter, its other packages and its children alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import divfree
import pytest
from cases import PROJECTIONS, field
from support import BUILD, assert_close, save

MPIEXEC = os.environ.get("MPIEXEC", "mpirun")
SLOW = pytest.mark.slow
# The mask takes the solve through PETSc's matrices and solvers, and the walls through LAPACK.
WORK = """
import numpy as np
import divfree
u = np.random.default_rng(0).standard_normal((2, 8, 8))
kept = []
for keywords in [dict(bc="periodic"), dict(bc="wall", location="nodes"), dict(mask=u[0] < 1.5)]:
    kept.append(divfree.Projector(u.shape, axes="c,x,y", spacing=1, **keywords))
    assert kept[-1].divergence(kept[-1](u)) < 1e-10 < kept[-1].divergence(u)
"""
OTHERS = """
import h5py
from mpi4py import MPI
assert MPI.COMM_WORLD.allreduce(1) == 1
with h5py.File("own.h5", "w") as file:
    file["a"] = [1]
"""
TORCH = "import torch; assert torch.fft.rfft(torch.ones(4) @ torch.eye(4))[0] == 4"


def run_python(code, *launcher):
    command = [*launcher, sys.executable, "-c", code]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("first", ["us", "them"])
@pytest.mark.parametrize(
    "others",
    [
        pytest.param(OTHERS, id="hdf5_and_mpi"),
        pytest.param(TORCH + OTHERS, id="also_torch", marks=pytest.mark.frameworks),
    ],
)
def test_either_may_come_first(first, others):
    parts = (WORK, others, WORK) if first == "us" else (others, WORK, others)
    assert run_python("".join(parts)) == ""


def test_handlers_and_environment_stay_as_they_were():
    watch = """
import subprocess, sys
def state():
    signals = [line for line in open("/proc/self/status") if line[:6] in ("SigIgn", "SigCgt")]
    # Signals from 32 on are the C library's own, for threads.
    masks = [int(line.split()[1], 16) % 2**31 for line in signals]
    return masks, sorted(subprocess.check_output("env").splitlines())
before = state()
"""
    after = f"""
assert state() == before, (before, state())
assert not {{"torch", "jax", "mpi4py"}} & set(sys.modules)
subprocess.run([{MPIEXEC!r}, "-n", "2", "echo", "child"], check=True)
"""
    assert run_python(watch + WORK + after) == "child\nchild\n"


@pytest.mark.frameworks
def test_installed_frameworks_are_not_imported():
    listing = "import sys; print({'torch', 'jax'} & set(sys.modules))"
    assert run_python(WORK + listing) == "set()\n"


def test_freed_memory_goes_back_to_the_system():
    measure = """
def pages():
    return int(open("/proc/self/statm").read().split()[1])
start = pages()
large = np.ones(2**24)
full = pages()
del large
print((pages() - start) / (full - start))
"""
    assert float(run_python(WORK + measure)) < 0.1


def test_forked_workers_use_the_parents_projectors():
    fork = """
import multiprocessing
def work(k):
    return kept[k](u)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(np.array_equal(pool.map(work, range(3)), [work(k) for k in range(3)]))
"""
    assert run_python(WORK + fork) == "True\n"


def test_each_rank_works_alone():
    assert run_python(WORK + "print(1, end='')", MPIEXEC, "-n", "2") == "11"
    lone = f"from mpi4py import MPI\nif MPI.COMM_WORLD.rank: exec({WORK!r}); print(1)"
    assert run_python(lone, MPIEXEC, "-n", "2") == "1\n"


def slurm_step(tasks):
    """A launcher that sets the variables of a plain srun."""
    variables = dict(
        STEP_ID=0, STEPID=0, PROCID=0, LOCALID=0, NODEID=0, JOBID=1, JOB_ID=1, NNODES=1
    )
    variables |= dict(NTASKS=tasks, STEP_NUM_TASKS=tasks, NODELIST="here", STEP_NODELIST="here")
    return ["env", *(f"SLURM_{name}={value}" for name, value in variables.items())]


@pytest.mark.parametrize(
    "launcher",
    [
        pytest.param(slurm_step(4), id="srun", marks=SLOW),
        pytest.param([*slurm_step(4), "PMI_RANK=0", "PMI_SIZE=4"], id="pmi2", marks=SLOW),
        pytest.param([MPIEXEC, "-n", "2"], id="mpirun", marks=SLOW),
    ],
)
def test_one_rank_and_its_children_work_under_a_launcher(launcher):
    code = f"""
import multiprocessing, os, subprocess, sys
if os.environ.get("OMPI_COMM_WORLD_RANK", "0") == "0":
    before = sorted(subprocess.check_output("env").splitlines())
    def work_in_child(method):
        child = multiprocessing.get_context(method).Process(target=exec, args=({WORK!r}, {{}}))
        child.start()
        child.join()
        print(child.exitcode)
    work_in_child("fork")
    exec({WORK!r})
    work_in_child("spawn")
    print(sorted(subprocess.check_output("env").splitlines()) == before)
"""
    assert run_python(code, *launcher) == "0\n0\nTrue\n"


@SLOW
def test_a_late_import_of_mpi4py_cannot_split_a_job():
    late = """
try:
    from mpi4py import MPI
except ImportError as error:
    print("before the first call" in str(error), end="")
"""
    assert run_python(WORK + late, MPIEXEC, "-n", "2") == "TrueTrue"


@pytest.mark.frameworks
def test_under_torchrun_in_a_step_of_slurm():
    Path("work.py").write_text(WORK + "print(1, end='')")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    assert subprocess.check_output([*slurm_step(2), *torchrun, *address, "work.py"]) == b"11"


def test_programs_under_a_plain_srun():
    save("in.h5", u=field((2, 8, 8)))
    command = [
        BUILD / "bin/project_divfree",
        "in.h5",
        "--axes=c,x,y",
        "--spacing=1",
        "-o",
        "out.h5",
    ]
    several = subprocess.run([*slurm_step(4), *command], capture_output=True, text=True)
    assert several.returncode == 2 and "srun --mpi=pmi" in several.stderr
    assert not Path("out.h5").exists()
    subprocess.run([*slurm_step(1), *command], check=True)
    assert Path("out.h5").exists()


def test_work_after_the_end_of_mpi_is_an_exception():
    late = """
MPI.Finalize()
try:
    kept[2](u)
except divfree.SolverError as error:
    print(error)
del kept
"""
    assert "finalised" in run_python("from mpi4py import MPI" + WORK + late)


@pytest.mark.parametrize("name", ["periodic", "solid"])
def test_threads_share_a_projector(name):
    shape, keywords = PROJECTIONS[name]
    projector = divfree.Projector(shape, **keywords)
    fields = [field(shape, seed) for seed in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(projector, fields)), list(map(projector, fields)), 0)
