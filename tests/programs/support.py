"""Runs the programs as a user does, and holds the NumPy versions that they are checked against."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("DIVFREE_BUILD", ROOT / "build"))
REAL = Path(os.environ.get("DIVFREE_REAL_DATA", ROOT / "../shared/real")).resolve()
SANITIZED = "DIVFREE_SANITIZED" in os.environ
TOOLS = BUILD / "tests/tools"
# Makes a program list the HDF5 identifiers and PETSc objects that it has "never freed".
LISTING_LEAKS = ["env", f"LD_PRELOAD={TOOLS / 'libopen_ids.so'}", "PETSC_OPTIONS=-objects_dump all"]


def launcher(ranks):
    return [] if ranks == 1 else [os.environ.get("MPIEXEC", "mpirun"), "-n", str(ranks)]


def run(arguments, ranks=1, program="project_divfree", **options):
    words = shlex.split(arguments) if isinstance(arguments, str) else arguments
    # Open MPI otherwise waits a second before it ends a job whose exit code is not 0.
    environment = {**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"}
    command = [*launcher(ranks), *LISTING_LEAKS, BUILD / "bin" / program, *words]
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=environment, **options
    )
    assert "never freed" not in result.stdout, result.stdout
    return result


def project(options, ranks=1, source="in.h5", output="out.h5", code=0, program="project_divfree"):
    """Returns the report, with what was printed under "text"."""
    Path("report.json").unlink(missing_ok=True)
    target = "" if program.startswith("check") else f"-o {output}"
    result = run(f"{source} {target} --overwrite --report report.json {options}", ranks, program)
    assert result.returncode == code, result.stdout + result.stderr
    return {**json.loads(Path("report.json").read_text()), "text": result.stdout}


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(arguments, ranks=1, code=2, **options):
    """Returns the one message of a run that must fail and leave the folder as it was."""
    before = snapshot()
    result = run(arguments, ranks, **options)
    assert result.returncode == code, result.stdout + result.stderr
    messages = [line for line in result.stderr.splitlines() if line.startswith("error: ")]
    assert len(messages) == 1, result.stderr
    assert ranks > 1 or result.stderr == messages[0] + "\n"
    assert not any(sign in result.stderr for sign in ("HDF5-DIAG", "PETSC ERROR", "Signal:"))
    assert snapshot() == before
    return messages[0]


def save(path="in.h5", **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values


def load(name="u", path="out.h5"):
    with h5py.File(path) as file:
        return file[name][()]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def mesh(*lines):
    return np.meshgrid(*lines, indexing="ij")


def relative(divergence, steps, *fields):
    speeds = np.max([[np.abs(component).max() for component in field] for field in fields], axis=0)
    return np.abs(divergence).max() / np.sum(speeds.astype(float) / steps)


def gradient_divergence(field, steps):
    return sum(
        np.gradient(u.astype(float), h, axis=a) for a, (u, h) in enumerate(zip(field, steps))
    )


def smooth_divergence(field, steps):
    """The central one, on values that cubics continue past the sides. Short axes are one-sided."""
    total = 0
    for a, (u, h) in enumerate(zip(field, steps)):
        line = np.moveaxis(u.astype(float), a, 0)
        slope = np.gradient(line, h, axis=0)
        for end, inward in ((0, 1), (-1, -1)) if len(line) >= 8 else ():
            near = line[end::inward]
            ghost = 4 * near[0] - 6 * near[1] + 4 * near[2] - near[3]
            slope[end] = inward * (near[1] - ghost) / (2 * h)
        total = total + np.moveaxis(slope, 0, a)
    return total


def wavenumbers(shape, steps):
    lines = [2 * np.pi * np.fft.fftfreq(n, h) for n, h in zip(shape, steps)]
    return np.array(mesh(*[np.where(2 * np.arange(len(k)) == len(k), 0, k) for k in lines]))


def fourier_divergence(field, steps):
    k = wavenumbers(field[0].shape, steps)
    return np.fft.ifftn(sum(1j * ka * np.fft.fftn(u.astype(float)) for ka, u in zip(k, field))).real


def fourier_projection(field, steps):
    """The spectral projection of a field whose axes are its components and then space."""
    space = tuple(range(1, field.ndim))
    k = wavenumbers(field.shape[1:], steps)
    modes = np.fft.fftn(field.astype(float), axes=space)
    squared = (k**2).sum(axis=0)
    modes -= k * (k * modes).sum(axis=0) / np.where(squared == 0, 1, squared)
    return np.fft.ifftn(modes, axes=space).real


def assert_close(actual, expected, tolerance=1e-12):
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def least_change(u, balance, weights=1.0, target=0.0):
    """The nearest v with balance(v) = target, by dense least squares."""
    root = np.broadcast_to(np.sqrt(weights), u.shape).ravel()
    matrix = np.array([balance(unit.reshape(u.shape)).ravel() for unit in np.eye(u.size)]).T
    step = np.linalg.lstsq(matrix / root, (balance(u) - target).ravel(), rcond=1e-11)[0]
    return u - (step / root).reshape(u.shape)
