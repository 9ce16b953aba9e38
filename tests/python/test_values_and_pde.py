"""enforce_values and check_pde, against closed forms and against the programs."""

import dataclasses

import divfree
import numpy as np
import pytest
from cases import HOLE, LAYER, MESH, STRETCHED, field, run_program, stretched
from mesh_support import square
from support import assert_close, load, mesh, noise

PI = np.pi
REGULAR = dict(zip(("points", "cells"), square(4, jitter=0)))

ENFORCED = {
    "symmetric_vector": (
        (3, 7, 2, 7),
        dict(axes="t,y,c,x", spacing=1 / 6, dt=0.1, symmetry="xy", boundary="y,x", initial="y,x"),
    ),
    "odd_scalars": ((6, 5, 2), dict(axes="y,x,c", spacing=1, symmetry="x=odd", scalars=True)),
    "contradiction": ((2, 3, 9), dict(axes="n,t,x", spacing=1 / 8, initial=0, boundary="x")),
    "mask": ((3, 7, 6), dict(axes="t,x,y", spacing=1, mask=~HOLE, boundary="x", initial="x")),
    "mask_edge": ((7, 6), dict(axes="x,y", spacing=1, mask=~HOLE, bc="mask=fixed", boundary="y")),
    "solid": ((2, 7, 6), dict(axes="c,x,y", spacing=1, solid=HOLE, symmetry="y", boundary="x,0")),
    "faces": (((5, 7), (6, 6)), dict(axes="y,x", boundary="y,x", **STRETCHED)),
    "undecided_ends": ((8, 6), dict(axes="x,y", spacing=1, bc="x=periodic", boundary=0)),
    "mesh": ((2, 30, 2), dict(axes="t,p,c", dt=1, bc="x-=fixed", boundary="t,y", blend=1, **MESH)),
    "symmetric_mesh": ((25, 2), dict(axes="p,c", symmetry="x,xy", **REGULAR)),
    "one_cell_thick": ((60, 3), dict(axes="p,c", boundary="y,z,1", **LAYER)),
}


def lookup(report, key):
    for part in key.split("."):
        report = report[part]
    return report


def assert_reports_agree(report, printed):
    """Each figure of Python's report is the program's."""

    def compare(ours, theirs):
        if dataclasses.is_dataclass(ours):
            for key, value in vars(ours).items():
                compare(value, theirs.get(key))
        elif ours is None or isinstance(ours, str | bool):
            assert ours == theirs
        else:
            theirs = np.array(theirs, float).ravel()
            np.testing.assert_allclose(np.ravel(ours), theirs, rtol=1e-7, atol=1e-13)

    for key, value in vars(report).items():
        if key not in ("frames", "notes", "residuals", "equations", "components"):
            compare(value, printed.get(key))
    for key, table in report.frames.items():
        if "residuals" in printed or not key.startswith("residuals"):
            compare(table, lookup(printed["frames"], key))
    for note in report.notes:
        assert note.split(". ")[0] in " ".join(printed["text"].split())


@pytest.mark.parametrize("name", ENFORCED)
def test_enforce_values_agrees_with_the_program(name):
    shape, keywords = ENFORCED[name]
    u = field(shape)
    printed = run_program("enforce_values", field=u, **keywords)
    v, report = divfree.enforce_values(u, return_report=True, **keywords)
    plain = divfree.enforce_values(u, **keywords)
    parts = zip(v, plain, "01") if isinstance(u, tuple) else [(v, plain, "")]
    for measured, unmeasured, suffix in parts:
        assert_close(measured, load("field" + suffix))
        assert (measured == unmeasured).all()
    assert_reports_agree(report, printed)


def test_values_outside_a_mask_pass_through_and_others_must_be_finite():
    u = np.where(HOLE, np.nan, 1).astype("f4")
    u[3, 2] = 7
    keywords = dict(axes="x,y", spacing=1, mask=~HOLE, bc="x-=fixed", boundary=0.1, blend=0.5)
    v, report = divfree.enforce_values(u, return_report=True, **keywords)
    s = np.minimum(np.arange(7) / 3, 1)[:, None]
    fade = 1 - 10 * s**3 + 15 * s**4 - 6 * s**5
    np.testing.assert_allclose(v, np.where(HOLE, u, 1 - 0.9 * fade), rtol=1e-6)
    assert v.dtype == "f4" and report.exact and report.initial is None
    assert report.boundary.before == pytest.approx(0.9)
    assert report.boundary.after == pytest.approx(float(np.float32(0.1)) - 0.1)
    u[1, 4] = np.inf
    with pytest.raises(divfree.InputError, match=r"not finite at the index \(1, 4\)"):
        divfree.enforce_values(u, **keywords)


@pytest.mark.parametrize("return_report", [False, True])
def test_a_result_that_float32_cannot_hold_is_refused(return_report):
    with pytest.raises(divfree.InputError, match="range of float32"):
        divfree.enforce_values(
            np.ones(5, "f4"), axes="x", spacing=1, boundary=1e40, return_report=return_report
        )


def rod(alpha=0.1, dtype="f8"):
    t, x = np.linspace(0, 2, 21), stretched(40, 1.1)[::-1] - 0.2
    u = np.exp(-alpha * PI**2 * t)[:, None] * np.sin(PI * x)
    return u.astype(dtype), dict(axes="t,x", coords=(x.astype(dtype),), time=t.astype(dtype))


def taylor_green():
    t, y, x = mesh(np.arange(9) / 10, *[np.arange(17) * PI / 8] * 2)
    decay = np.exp(-0.2 * t)
    p = (np.cos(2 * x) + np.cos(2 * y)) * decay**2 / 4
    u = np.stack([np.sin(x) * np.cos(y) * decay, -np.cos(x) * np.sin(y) * decay, p], -1)
    return u, dict(axes="t,y,x,c", spacing="pi/8", dt=0.1, bc="periodic", location="nodes")


def checks():
    heat = dict(equation="heat", param="alpha=0.1")
    u, line = rod(dtype="f4")
    sparse = np.where(noise(*u.shape) > 1, u + np.float32(0.01), np.float32("nan"))
    yield "float32", 0, u, dict(initial="sin(pi*x)", boundary=0, **heat, **line)
    yield "reference", 1, u, dict(reference=sparse, frames="3:9", **heat, **line)
    yield "integers", 4, np.round(100 * u).astype("i2"), heat | line
    yield "flat", 4, 0 * u + 3, heat | line
    yield "samples", 1, np.stack([u, rod(0.2, "f4")[0]]), heat | line | dict(axes="n,t,x")
    u, box = taylor_green()
    yield "navier_stokes", 1, u, dict(equation="navier-stokes", param="nu=0.15", **box)
    yield "vector", 0, u[..., :2], dict(equation="continuity", **box)
    x, y = mesh(*2 * [np.arange(24) / 23])
    inside = np.hypot(x - 0.5, y - 0.5) > 0.1
    masked = dict(axes="x,y", spacing=1 / 23, mask=inside, bc="mask=fixed", boundary="x")
    yield (
        "mask",
        1,
        np.where(inside, np.exp(x) * np.sin(y), np.nan),
        dict(equation="heat", **masked),
    )
    points, cells, _ = square(8)
    on_mesh = dict(axes="p", points=points, cells=cells, equation="u_xx+u_yy=-3*u")
    for name, (x, y) in (("nodes", points.T), ("cells", points[cells].mean(axis=1).T)):
        yield name, 0, np.exp(x) * np.sin(2 * y), dict(boundary="exp(x)*sin(2*y)", **on_mesh)


CHECKS = {name: rest for name, *rest in checks()}


@pytest.mark.parametrize("name", CHECKS)
def test_check_pde_agrees_with_the_program(name):
    code, u, keywords = CHECKS[name]
    printed = run_program("check_pde", code, field=u, **keywords)
    report = divfree.check_pde(
        u, **keywords, components=["field"] if "c" not in keywords["axes"] else None
    )
    assert_reports_agree(report, printed)
    assert list(report.equations) == list(printed["equations"].values())


def test_a_wrong_coefficient_is_a_violation_of_its_own_size():
    u, line = rod()
    right = divfree.check_pde(u, equation="heat", param={"alpha": 0.1}, boundary=0, **line)
    assert right.verdict == right.boundary.verdict == "pass" and right.initial is None
    assert (right.frames["residual.value"] < right.frames["residual.floor"]).all()
    keywords = dict(equation=["T_t = k*T_xx", "0*T"], components=["T"], param={"k": 0.15}, **line)
    wrong = divfree.check_pde(u, **keywords)
    assert [each.verdict for each in wrong.residuals] == ["violation", "pass"]
    assert wrong.residual.value == pytest.approx(0.05 / 0.25, rel=1e-3)
    assert divfree.check_pde(u, tol=0.21, **keywords).verdict == "pass"


def test_notes_spell_keywords_and_name_frames():
    u, line = rod()
    assert "Add `initial`" in divfree.check_pde(0 * u, equation="u_t", **line).notes[0]
    u[7, 3] = np.nan
    report = divfree.check_pde(u, equation="heat", param="alpha=1/10", **line)
    assert report.verdict == "violation" and report.residual.where == "frame 7"
    assert "NaN or infinity, first in frame 7" in report.notes[0]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        (dict(equation="heat"), 'param="alpha=VALUE"'),
        (dict(equation="u_t", time=None), "Pass `dt` or `time`"),
        (dict(equation="u", param={"u_x": 1}), "needs a name"),
        (dict(equation="k*u", param={"k": np.nan}), "not finite"),
        (dict(equation="u", tol=-1), "no tolerance"),
        (dict(equation="u", reference=np.ones(3)), "`reference` has the shape"),
        (dict(equation="u", components=["a", "b"]), "2 names"),
        (dict(equation="u", initial=0, frames="1:"), "`frames` leaves out"),
        (dict(equation="u", location="faces"), "on faces"),
    ],
)
def test_bad_checks_are_refused(keywords, message):
    u, line = rod()
    with pytest.raises(divfree.InputError, match=message):
        divfree.check_pde(u, **line | keywords)


def test_check_pde_refuses_a_scheme_that_it_would_not_use():
    with pytest.raises(divfree.InputError, match="`scheme` would have no effect"):
        divfree.check_pde(np.ones(16), axes="x", spacing=1, equation="u_x", scheme="spectral")
