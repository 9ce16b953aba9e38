"""Fits the compiled core into a process that has signals, forks and other users of MPI.

The extension calls `host` as it is imported.
"""

import _thread
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import numpy as np

# The extension's functions, and the methods of its classes, whose time grows with the problem.
LONG_CALLS = {
    "": ["resolve", "decompose", "check_pde", "orbit", "require_no_halo"],
    "Geometry": ["of"],
    "Survey": ["add"],
    "Correction": ["survey"],
    "Projector": ["__init__", "project", "project_and_report", "adjoint", "divergence", "factors"],
    "Reconstruction": ["__init__", "apply", "transposed", "rebuild"],
    "MassArrays": ["check", "write_targets"],
    "RepairSettings": ["repair", "require_repair"],
    "Values": ["__init__", "write_marks", "apply", "apply_and_measure", "factors"],
}
# A call with no more values than this is soon over, and a thread would slow it noticeably.
FEW_VALUES = 40_000


def host(core: ModuleType) -> None:
    os.register_at_fork(
        before=core.before_fork,
        after_in_parent=core.after_fork_in_parent,
        after_in_child=core.after_fork_in_child,
    )
    sys.meta_path.insert(0, _LateMpiGuard(core))
    for class_name, names in LONG_CALLS.items():
        owner: Any = getattr(core, class_name) if class_name else core
        if "__init__" in names:  # nanobind calls its own classes' constructors directly.
            owner = type(class_name, (owner,), {"__module__": core.__name__})
            setattr(core, class_name, owner)
        for name in names:
            setattr(owner, name, _interruptible(core, getattr(owner, name)))


class _LateMpiGuard:
    """Refuses imports that would give each rank of a job a world of its own."""

    def __init__(self, core: ModuleType) -> None:
        self._core = core

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in ("mpi4py.MPI", "petsc4py.PETSc") and self._core.has_left_job():
            raise ImportError(
                "divfree has already started MPI for this process alone, so it cannot reach the "
                f"other ranks. Import {name} before the first call of divfree",
                name=name,
            )


def _count_values(arguments: Iterable[object]) -> int:
    """Counts the values in the arguments that are arrays, or fields of up to three arrays."""
    count = 0
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            count += argument.size
        elif isinstance(argument, list | tuple):
            count += sum(part.size for part in argument[:3] if isinstance(part, np.ndarray))
    return count


def _interruptible(core: ModuleType, function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets the main thread, which alone handles signals, leave the work to another and wait.

    A factorisation cannot be stopped halfway. After Ctrl-C the other thread therefore goes on to
    the next point where it can stop, and keeps the arguments alive until then.
    """

    @functools.wraps(function)
    def call(*arguments: object, **keywords: object) -> Any:
        if threading.current_thread() is not threading.main_thread() or (
            0 < _count_values((*arguments, *keywords.values())) <= FEW_VALUES
            and not core.must_wait()
        ):
            return function(*arguments, **keywords)

        interruption = core.Interruption()
        results: list[object] = []
        errors: list[BaseException] = []
        running = threading.Lock()
        running.acquire()

        def work() -> None:
            try:
                interruption.watch()
                results.append(function(*arguments, **keywords))
            except BaseException as error:
                errors.append(error)
            finally:
                running.release()

        try:
            try:
                _thread.start_new_thread(work, ())
            except RuntimeError:  # Python is exiting, or the process may have no more threads.
                return function(*arguments, **keywords)
            # A signal that another thread receives does not end the wait, so it is kept short.
            while not running.acquire(timeout=0.1):
                pass
        finally:
            interruption.request()
        if errors:
            raise errors.pop()
        return results.pop()

    return call
