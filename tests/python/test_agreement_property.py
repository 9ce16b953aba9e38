"""On random problems, Python and the programs agree to rounding, or else both refuse."""

import json
import os
import shlex
import warnings
from pathlib import Path

import divfree
import h5py
import numpy as np
import pytest
from batch import Batch
from cases import save_as_options
from random_problems import draw_field, draw_space, draw_sphere, pick
from support import load

# Multiplies the number of problems, for a longer search.
EFFORT = int(os.environ.get("DIVFREE_PROPERTY_EFFORT", 1))
WARNINGS = ("times smaller", "flows through side", "jumps between")


@pytest.fixture(scope="module")
def batch():
    process = Batch()
    yield process
    process.close()


def stored(name):
    """A result as Python would give it: one array, or a tuple of components."""
    with h5py.File("out.h5") as file:
        names = [name + suffix for suffix in ("0", "1", "2", "/x", "/y", "/z")]
        parts = [part for part in names if part in file]
    return tuple(map(load, parts)) if parts else load(name)


def arranged(result, axes):
    """The programs write new datasets with the axes of frames, then those of space, then c."""
    letters, ranks = axes.replace(",", ""), {"n": 0, "t": 0, "c": 3}

    def transposed(array):
        own = (letters.replace("c", "") + "c")[: array.ndim]
        own = letters if sorted(own) == sorted(letters) else own
        return array.transpose([own.index(a) for a in sorted(own, key=lambda a: ranks.get(a, 2))])

    if not isinstance(result, tuple):
        return transposed(result)
    parts = tuple(map(transposed, result))
    return np.stack(parts, -1) if len({part.shape for part in parts}) == 1 else parts


def assert_same(result, written, floor=0.0):
    """Solves stop at a tolerance, and float32 rounds the input as well as the result."""
    results, arrays = (x if isinstance(x, tuple) else (x,) for x in (result, written))
    assert [np.shape(x) for x in results] == [np.shape(x) for x in arrays]
    scale = max(floor, *(np.nanmax(np.abs(array), initial=0) for array in arrays))
    for own, array in zip(results, arrays):
        tolerance = 3e-6 if np.float32 in (np.asarray(own).dtype, array.dtype) else 1e-8
        np.testing.assert_allclose(own, array, rtol=0, atol=tolerance * scale)


def projection(rng):
    space = draw_space(rng)
    space.has_third = space.dimension == 2 and not space.staggered and rng.random() < 0.1
    u, axes = draw_field(rng, space, True)
    keywords = dict(space.keywords, axes=axes, solver_tol=1e-12)
    if "fixed" in keywords.get("bc", ""):
        keywords["balance"] = True
    if "points" not in keywords and rng.random() < 0.3:
        keywords["scheme"] = pick(rng, "central2", "central4", "box")
    keywords |= pick(rng, {}, {}, {"norm": "volume"}, {"spread": "off"}, {"ends": "numpy"})
    return "field", u, keywords, lambda v, report: assert_same(v, stored("field"))


def draw_density(rng):
    space = draw_space(rng, dimensions=(1, 2, 2, 3), locations=(None, "nodes", "centres"))
    values, axes = draw_field(rng, space, False, pick(rng, {"t": 3}, {"n": 2, "t": 3}))
    return values + 2, dict(space.keywords, axes=axes)


def mass_check(rng):
    def compare(check, report):
        assert_same(np.atleast_2d(check.mass), np.array(report["mass"]))
        assert check.verdict == report["verdict"]

    return "density", *draw_density(rng), compare


def mass_repair(rng):
    density, keywords = draw_density(rng)
    keywords |= pick(rng, {}, {"min": 1.2}, {"method": "scale"}, {"method": "nearest", "max": 2.9})
    return "density", density, keywords, lambda v, report: assert_same(v, stored("density"))


def curl(rng):
    space = draw_space(rng, ("open", "periodic"), on_cells=False)
    space.staggered = ""
    gradient = rng.random() < 0.3
    is_vector = space.dimension == 3 and not gradient
    if is_vector and space.keywords.get("location") == "faces":
        space.keywords = {**space.keywords, "location": "nodes"}
        space.keywords.pop("faces", None)
    potential, axes = draw_field(rng, space, is_vector)
    keywords = dict(space.keywords, axes=axes) | ({"gradient": True} if gradient else {})

    def compare(u, report):
        assert_same(arranged(u, axes), stored("velocity"))

    return "field", potential, keywords, compare


def decomposition(rng):
    space = draw_space(rng, ("open", "periodic", "wall"))
    u, axes = draw_field(rng, space, True)

    def compare(parts, report):
        for name in ("solenoidal", "irrotational", "harmonic", "phi"):
            assert_same(arranged(getattr(parts, name), axes), stored(name), floor=1)

    return "field", u, dict(space.keywords, axes=axes), compare


def values(rng):
    space = draw_space(
        rng,
        ("open", "periodic", "fixed"),
        dimensions=(1, 2, 2, 3),
    )
    u, axes = draw_field(rng, space, rng.random() < 0.3, {"t": 4})
    formula = f"sin({space.directions[0]}/50)"
    keywords = dict(space.keywords, axes=axes, dt=0.25)
    keywords |= pick(rng, {"boundary": formula + "+t"}, {"initial": formula})
    return "field", u, keywords, lambda v, report: assert_same(v, stored("field"))


def equation(rng):
    space = draw_space(rng, dimensions=(1, 2, 2, 3), locations=(None, "nodes", "centres"))
    u, axes = draw_field(rng, space, False, pick(rng, {"t": 6}, {"n": 2, "t": 6}))
    x = space.directions[0]
    keywords = dict(space.keywords, axes=axes, dt=0.25, equation=f"u_t + u*u_{x} = 0.1*u_{x}{x}")

    def compare(check, report):
        assert check.verdict == report["verdict"]
        for name in ("value", "floor"):
            assert getattr(check.residual, name) == pytest.approx(report["residual"][name], 1e-6)

    return "field", u, keywords, compare


def is_answered(batch, program, function, problem):
    """Runs one problem both ways, and asserts that they agree. Returns False if both refuse."""
    name, field, keywords, compare = problem
    options = shlex.split(save_as_options(**{name: field}, **keywords))
    output = [] if program.startswith("check") else ["-o", "out.h5"]
    command = [program, "in.h5", *options, *output, "--overwrite", "--report", "report.json"]
    code, text = batch.run(command)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = function(field, **keywords)
            except (divfree.InputError, divfree.SolverError) as error:
                assert code == (2 if isinstance(error, divfree.InputError) else 3), error
                assert "--" not in str(error), "the message spells an option for the command line"
                return False
        assert code in (0, 1, 4), "only the program refuses"
        report = json.loads(Path("report.json").read_text())
        compare(result, report)
        for topic in WARNINGS:
            own = [warning for warning in caught if topic in str(warning.message)]
            assert len(own) == sum(topic in note for note in report["notes"]), topic
    except Exception as error:
        error.add_note(f"{shlex.join(command)}\n{text}")
        raise
    return True


@pytest.mark.parametrize(
    ("program", "function", "draw", "count"),
    [
        ("project_divfree", "project", projection, 120),
        ("check_mass", "check_mass", mass_check, 40),
        ("enforce_mass", "enforce_mass", mass_repair, 40),
        ("reconstruct_curl", "curl", curl, 50),
        ("decompose_field", "decompose", decomposition, 40),
        ("enforce_values", "enforce_values", values, 40),
        ("check_pde", "check_pde", equation, 30),
    ],
)
def test_random_problems(batch, program, function, draw, count):
    answered, failures = 0, []
    for seed in range(count * EFFORT):
        problem = draw(np.random.default_rng(seed))
        try:
            answered += is_answered(batch, program, getattr(divfree, function), problem)
        except Exception as error:
            failures.append(f"Seed {seed}: {error!r}\n{error.__notes__[-1]}")
    assert not failures, "\n".join(failures)
    assert answered > 0.7 * count * EFFORT


@pytest.mark.parametrize(
    ("program", "function", "draw"),
    [
        ("project_divfree", "project", projection),
        ("check_mass", "check_mass", mass_check),
        ("enforce_mass", "enforce_mass", mass_repair),
        ("reconstruct_curl", "curl", curl),
        ("decompose_field", "decompose", decomposition),
    ],
)
def test_random_problems_on_spheres(batch, monkeypatch, program, function, draw):
    monkeypatch.setitem(globals(), "draw_space", draw_sphere)
    test_random_problems(batch, program, function, draw, 15)
