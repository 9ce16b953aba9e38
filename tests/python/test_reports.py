"""The reports of project, curl and decompose, and potentials beside obstacles and on meshes."""

import dataclasses
import pickle

import divfree
import numpy as np
import pytest
from cases import CELLS, HOLE, LAYER, MESH, POTENTIALS, PROJECTIONS, STRETCHED, field, run_program
from mesh_support import extruded
from support import assert_close, load, mesh, noise

pytestmark = pytest.mark.filterwarnings("ignore:the input flows", "ignore:the field jumps")

X, Y = mesh(*2 * [np.arange(12) * np.pi / 6])
PERIODIC = dict(spacing="pi/6", bc="periodic")
VORTEX = np.array([np.sin(X) * np.cos(Y), -np.cos(X) * np.sin(Y)])
GRADIENT = np.array([np.sin(X) * np.cos(Y), np.cos(X) * np.sin(Y)])


def assert_same_figures(ours, theirs, key=""):
    """Every figure in Python's report is in the program's, and is None where that lacks it."""
    if isinstance(ours, dict):
        assert ours.keys() == (theirs or {}).keys(), key
        for name in ours:
            assert_same_figures(ours[name], theirs[name], f"{key}.{name}")
    elif dataclasses.is_dataclass(ours):
        for name in vars(ours).keys() - {"notes", "spread"}:
            assert_same_figures(getattr(ours, name), theirs.get(name), f"{key}.{name}")
    elif ours is None or isinstance(ours, str):
        assert ours == theirs, key
    else:
        assert np.ravel(ours) == pytest.approx(np.ravel(theirs), rel=1e-6, abs=1e-9), key


@pytest.mark.parametrize(
    "name",
    ["periodic", "channel", "held", "balanced", "staggered", "solid", "medium", "one_cell_thick"],
)
def test_a_projection_reports_what_the_program_does(name):
    shape, keywords = PROJECTIONS[name]
    u, reference = field(shape), field(shape, seed=1)
    theirs = run_program("project_divfree", field=u, reference=reference, **keywords)
    v, report = divfree.project(u, reference=reference, return_report=True, **keywords)
    assert_same_figures(report, theirs)
    assert len(report.notes) == len(theirs["notes"])
    assert report.spread == theirs["input"].get("spread", {}).get("value")
    assert any("the change is large" in note for note in report.notes)
    for with_report, without in zip(v, divfree.project(u, **keywords), strict=True):
        assert_close(with_report, without, 1e-12)


def test_figures_have_their_closed_forms_by_sample_and_time():
    size = np.array([[0, 3, 1], [2, 0.5, 0]])
    u = 4 * VORTEX + size.T[..., None, None, None] * GRADIENT
    projector = divfree.Projector(u.shape, axes="t,n,c,x,y", **PERIODIC)
    v, report = projector(u, reference=4 * VORTEX, return_report=True)
    assert_close(v, 4 * VORTEX + 0 * u)
    assert_close(report.frames.change, size / np.hypot(4, size))
    assert_close(report.frames.error_before, size / 4)
    assert (report.worst.change.sample, report.worst.change.frame) == (0, 1)
    assert report.largest_change == pytest.approx(3)
    assert report.error.after < 1e-14 < report.error.before
    assert (report.shear_change, report.spread) == (None, None)
    assert pickle.loads(pickle.dumps(report)).change == report.change
    with pytest.raises(dataclasses.FrozenInstanceError):
        report.change = 0


def test_float32_is_measured_as_it_is_returned():
    u = noise(2, 12, 12).astype("f4")
    projector = divfree.Projector(u.shape, axes="c,x,y", **PERIODIC)
    v, report = projector(u, return_report=True)
    assert v.dtype == np.float32
    assert 1e-9 < report.divergence.after == pytest.approx(projector.divergence(v), rel=0.5)
    assert report.error is None and report.frames.change.shape == ()


def test_notes_use_keywords_and_a_side_may_have_a_dot_in_its_name():
    psi = np.sin(X) * np.sin(3 * Y)
    truth = divfree.curl(psi, axes="x,y", scheme="central2", **PERIODIC)
    keywords = dict(axes="x,y,c", reference=truth, return_report=True, **PERIODIC)
    notes = divfree.project(truth, **keywords)[1].notes
    assert any(note.startswith('scheme="central2" suits') for note in notes)
    tags = {"in.let": np.flatnonzero(MESH["points"][:, 0] == 0)}
    keywords = dict(axes="p,c", tags=tags, bc={"in.let": "fixed"}, return_report=True, **MESH)
    report = divfree.project(np.tile([1.0, 0], (30, 1)), **keywords)[1]
    assert report.flux["in.let"].after == pytest.approx(-0.8)


def test_a_report_has_the_notes_on_how_the_field_was_read():
    keywords = dict(axes="c,x,y", spacing=1, location="nodes", bc="x=wall", return_report=True)
    notes = divfree.project(np.ones((2, 9, 8)), **keywords)[1].notes
    assert any("flows through side x-" in note for note in notes)


@pytest.mark.parametrize(
    ("u", "keywords", "message"),
    [
        (VORTEX[None], dict(reference=VORTEX), "return_report=True"),
        (VORTEX[None], dict(reference=VORTEX * np.nan, return_report=True), "not finite"),
        (VORTEX[None], dict(reference=VORTEX[:, 1:], return_report=True), "has the shape"),
        (VORTEX[None][:0], dict(return_report=True), "no frames"),
    ],
)
def test_bad_requests_for_a_report_are_refused(u, keywords, message):
    with pytest.raises(divfree.InputError, match=message):
        divfree.project(u, axes="n,c,x,y", **PERIODIC, **keywords)


CURLS = {
    **{name: POTENTIALS[name] for name in ("staggered", "mesh", "face_gradient", "vorticity")},
    "mask": ((7, 6), dict(axes="x,y", spacing=0.1, mask=~HOLE)),
    "distance": ((7, 6), dict(axes="y,x", spacing=0.1, solid_distance=0.5 - HOLE, gradient=True)),
    "cloud": ((30,), dict(axes="p", points=MESH["points"])),
    "body_fitted": ((12, 12), dict(axes="x,y", coords=(X + 0.1 * Y**2, Y), location="nodes")),
    "walls": ((6, 5), dict(axes="x,y", bc="y=wall", location="nodes", **STRETCHED)),
    "mean": ((6, 5), dict(axes="x,y", spacing=1, bc="periodic", vorticity=True)),
}


@pytest.mark.parametrize("name", CURLS)
def test_a_curl_reports_what_the_program_does(name):
    shape, keywords = CURLS[name]
    theirs = run_program("reconstruct_curl", field=noise(*shape), **keywords)
    u, report = divfree.curl(noise(*shape), return_report=True, **keywords)
    assert_same_figures(report, theirs)
    assert list(report.notes) == theirs["notes"]
    if not isinstance(u, tuple):
        assert_close(u, load("velocity"))


def test_a_curl_beside_a_solid_uses_only_the_fluid():
    x, y = mesh(np.arange(7.0), np.arange(6.0))
    psi = np.where(HOLE, np.nan, 2 * y + x)
    u = divfree.curl(psi, axes="x,y", spacing=1, solid=HOLE)
    assert_close(u, np.where(HOLE[..., None], np.nan, [2, -1]))
    for keywords, message in [
        (dict(mask=HOLE | True), "not finite"),
        (dict(mask=x > 3), "not finite"),
        (dict(mask=y == 0), "one point thick"),
        (dict(solid=HOLE, ends="smooth"), "Drop `ends`"),
        (dict(solid=HOLE, scheme="box"), 'scheme="central2"'),
    ]:
        with pytest.raises(divfree.InputError, match=message):
            divfree.curl(psi, axes="x,y", spacing=1, **keywords)


@pytest.mark.parametrize(
    ("shape", "keywords"),
    [
        ((2, 5, 6, 2), dict(axes="t,y,x,c", bc="y=wall", location="nodes", **STRETCHED)),
        ((5, 4, 6, 3), dict(axes="z,x,y,c", spacing=(1, 2, 3), bc="x=periodic")),
        ((7, 6, 2), dict(axes="x,y,c", spacing=1, solid_distance=0.5 - HOLE)),
        ((30, 2), dict(axes="p,c", bc="y=wall", **MESH)),
        ((60, 2), dict(axes="p,c", **LAYER)),
        ((30, 2), dict(axes="p,c", points=MESH["points"])),
        ((144, 2), dict(axes="p,c", points=np.c_[X.ravel(), Y.ravel()])),
        ((12, 12, 2), dict(axes="x,y,c", coords=(X + 0.1 * Y**2, Y), location="nodes")),
    ],
)
def test_a_decomposition_reports_what_the_program_does(shape, keywords):
    theirs = run_program("decompose_field", field=noise(*shape), **keywords)
    parts, report = divfree.decompose(noise(*shape), return_report=True, **keywords)
    assert_same_figures(report, theirs)
    assert len(report.notes) == len(theirs["notes"])
    for name in ("solenoidal", "irrotational", "harmonic", "phi"):
        assert_close(getattr(parts, name), load(name), 1e-9)
    assert_close(parts.potential, load("A" if shape[-1] == 3 else "psi"), 1e-9)


@pytest.mark.filterwarnings("ignore:the input's divergence")
def test_energies_have_their_closed_forms():
    u = 2 * VORTEX + GRADIENT + 1
    parts, report = divfree.decompose(u, axes="c,x,y", return_report=True, **PERIODIC)
    assert_close(parts.irrotational, GRADIENT)
    assert dataclasses.astuple(report.energy) == pytest.approx(np.pi**2 * np.array([4, 1, 4, 9]))
    assert parts.streamfunction_misfit == report.streamfunction.misfit < 1e-13


@pytest.mark.parametrize("thin_axis", [0, 1, 2])
def test_values_on_nodes_are_averaged_to_cells_with_any_third_component(thin_axis):
    points, cells, _ = extruded(MESH["points"], MESH["cells"], thin_axis, 0.1)
    u = noise(60, 3)
    parts, report = divfree.decompose(u, axes="p,c", points=points, cells=cells, return_report=True)
    assert parts.phi.shape == (CELLS,)
    assert_close(sum(parts[:3]), u[cells].mean(axis=1))
    assert_close(parts.harmonic[:, thin_axis], u[cells, thin_axis].mean(axis=1))
    assert any("averaged to the cells" in note for note in report.notes)
