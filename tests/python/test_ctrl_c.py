"""Ctrl-C, forks and exits while the core is at work. The scripts wait for states, not times."""

import os
import signal
import subprocess
import sys

import pytest

START = """
import multiprocessing, os, signal, threading, time
import numpy as np
import divfree
from divfree import _core

signal.signal(signal.SIGINT, signal.default_int_handler)
u = np.random.default_rng(0).standard_normal((2, 16, 16))
keywords = dict(axes="c,x,y", spacing=1, mask=u[0] < 1.5)

def press_when(is_ready):
    def press():
        while not is_ready():
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)
    threading.Thread(target=press, daemon=True).start()

def repeat(work):
    while True:
        work()
"""
# PETSc writes the matrix into a pipe as it sets up, and is stuck once the pipe is full.
STUCK = """
import select
os.mkfifo("pipe")
pipe = os.open("pipe", os.O_RDWR)
press_when(lambda: select.select([pipe], [], [], 0)[0])
def set_up():
    divfree.Projector((2, 80, 80), axes="c,x,y", spacing=1, mask=np.eye(80) == 0)
"""
STUCK_OPTIONS = "-pc_type jacobi -mat_view ascii:pipe"
ENDLESS_OPTIONS = (
    "-pc_type none -ksp_type richardson -ksp_richardson_scale 1e-30 -ksp_max_it 2000000000 "
    "-ksp_monitor ascii:iterations"
)
ITERATING = "lambda: os.path.exists('iterations') and os.path.getsize('iterations')"


def run_python(code, petsc_options="", exit_code=0):
    environment = {**os.environ, "PETSC_OPTIONS": petsc_options}
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", START + code]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, env=environment)
    assert result.returncode == exit_code, result.stderr
    assert exit_code or result.stderr == ""
    return result.stdout


def test_ctrl_c_is_answered_while_a_library_sets_up():
    code = """
try:
    set_up()
except KeyboardInterrupt:
    print(_core.must_wait())
threading.Thread(target=repeat, args=[lambda: os.read(pipe, 2**16)], daemon=True).start()
projector = divfree.Projector(u.shape, **keywords)
print(projector.divergence(projector(u)) < 1e-10)
"""
    assert run_python(STUCK + code, STUCK_OPTIONS) == "True\nTrue\n"


@pytest.mark.slow
def test_ctrl_c_ends_a_script_whose_set_up_goes_on():
    run_python(STUCK + "set_up()", STUCK_OPTIONS, exit_code=-signal.SIGINT)


@pytest.mark.slow
def test_ctrl_c_stops_the_iterations():
    code = f"""
press_when({ITERATING})
try:
    divfree.project(np.stack([u] * 100), **keywords | dict(axes="n,c,x,y"))
except KeyboardInterrupt:
    print(divfree.enforce_mass(np.ones(4), axes="x", spacing=1, location="centres", mass=8))
"""
    assert run_python(code, ENDLESS_OPTIONS) == "[2. 2. 2. 2.]\n"


@pytest.mark.slow
def test_an_interrupted_projector_gives_the_same_results():
    code = """
many = np.random.default_rng(1).standard_normal((80, *u.shape))
projector = divfree.Projector(many.shape, **keywords | dict(axes="n,c,x,y", bc="x-=fixed"))
expected = projector(many[:2]), projector.adjoint(many[:2])
for work in [projector, projector.adjoint] * 3:
    try:
        press_when(_core.must_wait)
        repeat(lambda: work(many))
    except KeyboardInterrupt:
        assert np.array_equal((projector(many[:2]), projector.adjoint(many[:2])), expected)
"""
    run_python(code)


def test_a_fork_while_another_thread_solves():
    code = """
projector = divfree.Projector(u.shape, **keywords)
expected = projector(u)
threading.Thread(target=repeat, args=[lambda: projector(u)], daemon=True).start()
def work():
    assert np.array_equal(projector(u), expected)
    assert np.array_equal(divfree.project(u, **keywords), expected)
for _ in range(4):
    while not _core.must_wait():
        time.sleep(0.001)
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    print(child.exitcode)
"""
    assert run_python(code) == "0\n" * 4


@pytest.mark.slow
def test_objects_are_dropped_and_python_exits_while_a_thread_solves():
    code = f"""
kept = divfree.Projector(u.shape, **keywords)
threading.Thread(target=divfree.project, args=[u], kwargs=keywords, daemon=True).start()
while not ({ITERATING})():
    time.sleep(0.001)
del kept
raise SystemExit(7)
"""
    run_python(code, ENDLESS_OPTIONS, exit_code=7)
