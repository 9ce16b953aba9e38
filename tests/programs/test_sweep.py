"""No harm, in what users measure, over the geometries, sides and locations of sweep.py."""

import re
import zlib

import numpy as np
import pytest
import sweep
from support import assert_close, project
from sweep import error_after, result, write

pytestmark = pytest.mark.slow

CASES = sweep.cases()
# How many times the error of values, gradients and wall shear may grow.
LIMITS = {"smooth": (1.01, 1.2, 1.5), "missing the wall": (1.01, 1.2, 2), "noise": (1.01, 1.2, 1.5)}
# The families of docs/accuracy.md that exceed those: a pattern of names, of inputs, and the limits.
EXCEPTIONS = [
    ("(tanh|long)-centres.*-cavity", "missing", (1.01, 4.5, 2)),
    ("mesh-.*(tanh|long)-centres-(fixed|inlet|nozzle)", "smooth|missing", (1.01, 1.8, 2)),
    ("(tanh-nodes-simplices-slip|ring.*simplices-wall)", "smooth|missing", (1.01, 2, 2)),
    ("ring.*centres", "smooth|missing", (1.01, 2.2, 2)),
    ("mesh-.*long-nodes", "noise", (1.1, 1.2, 1.5)),
    ("mesh-.*plate", "missing", (1.05, 1.2, 2)),
    ("round-mesh.*tanh-nodes-cavity", "missing", (1.01, 1.8, 2)),
    ("round-ring-nodes-wall", "missing", (1.01, 1.3, 2)),
    ("round-ring-centres-wall", "missing", (1.01, 2.4, 2)),
    ("round-ring-centres-noslip", "missing", (1.01, 4.7, 2)),
    ("round-solid.*centres", "missing", (1.01, 1.8, 2)),
    ("round-solid-indicator-centres-noslip", "smooth", (1.01, 1.2, 2)),
]
# Those in which the exact flow may be moved as much on a geometry that is twice as fine.
NOT_CONVERGING = "jittered-centres|indicator|mesh-3d-long-centres-fixed"


def seed_of(name):
    return zlib.crc32(name.encode())


def is_chosen(name, share):
    return seed_of(name) % share == 0


def limits_of(name, kind):
    wider = [
        limits
        for names, kinds, limits in EXCEPTIONS
        if re.search(names, name) and re.match(kinds, kind)
    ]
    return np.max([LIMITS[kind], *wider], axis=0)


# All of the 2-D cases, and a seeded share of the costlier 3-D ones.
@pytest.mark.parametrize("name", [name for name in CASES if "3d" not in name or is_chosen(name, 5)])
def test_errors_do_not_grow_and_the_exact_flow_converges(name, batch):
    make, n = CASES[name]
    coarse, fine = make(n), make(2 * n)
    moved = [error_after(batch, geometry, None) for geometry in (coarse, fine)]
    if not re.search(NOT_CONVERGING, name):
        assert (moved[1] < 0.9 * moved[0] + 1e-9).all(), moved
    geometry, allowance = (coarse, moved[0]) if "3d" in name else (fine, moved[1])
    for kind, error in sweep.errors(geometry, seed_of(name)).items():
        before, after = geometry.measure(error), error_after(batch, geometry, error)
        assert (after <= limits_of(name, kind) * before + allowance).all(), (kind, before, after)


@pytest.mark.parametrize("name", [name for name in CASES if is_chosen(name[::-1], 8)])
def test_three_ranks_give_the_same(name, batch):
    make, n = CASES[name]
    geometry = make(n)
    errors = list(sweep.errors(geometry, seed_of(name)).values())
    error = errors[1 + seed_of(name) % 2]
    error_after(batch, geometry, error)
    alone, truth = result(len(error)), geometry.sample(geometry.flow)
    project(write(geometry, [true + part for true, part in zip(truth, error)], truth), 3)
    for shared, expected in zip(result(len(error)), alone):
        assert_close(shared, expected, 1e-5)
