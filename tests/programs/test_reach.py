"""Values that no balance reaches are counted, and never pass for checked."""

import numpy as np
import pytest
from mesh_support import cell_balance, square
from support import assert_close, load, noise, project, refusal, save

PLAIN = "--axes c,x,y --spacing 1"
FIELD = f"--field u {PLAIN}"


def check(options, ranks=1, code=0, source="in.h5"):
    return project(options, ranks, source, code=code, program="check_mass")


def reached_by_central_differences(mask):
    """A point has a balance if no neighbour is outside. Past a side, it is its own neighbour."""

    def neighbours(flags, a):
        index = np.arange(flags.shape[a])
        return [flags.take(index + step, a, mode="clip") for step in (-1, 1)]

    axes = range(mask.ndim)
    balanced = mask & np.all([neighbours(mask, a) for a in axes], axis=(0, 1))
    return np.array([np.any(neighbours(balanced, a), axis=0) for a in axes])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("space", ["x,y", "x,y,z"])
def test_the_edge_a_thin_branch_and_specks_are_counted_and_left_alone(space, ranks):
    dimension = space.count(",") + 1
    mask = np.zeros((20, 14, 8)[:dimension], bool)
    inner = (slice(1, 7),) * (dimension - 2)
    mask[:9, 2:11, *inner] = mask[9:, 4:6, *inner] = True
    mask[15, 12, *(3,) * (dimension - 2)] = mask[12:14, 0:2, *(3,) * (dimension - 2)] = True
    u = noise(dimension, *mask.shape)
    save(u=u, mask=mask)
    missed = mask & ~reached_by_central_differences(mask)
    expected = {"count": missed.sum(), "share": missed.sum() / mask.sum() / dimension, "regions": 2}
    options = f"--field u --axes c,{space} --spacing 1 --mask mask --ranks-per-frame {ranks}"
    assert project(options, ranks)["unreached"] == pytest.approx(expected)
    assert ((load() == u) == (missed | ~mask)).all()
    assert check("", ranks, source="out.h5")["unreached"] == pytest.approx(expected)
    assert project(options, ranks, program="decompose_field")["unreached"] == pytest.approx(
        expected
    )


def test_on_a_box_only_the_cells_at_a_missing_open_face_have_no_balance():
    save(u=noise(2, 6, 5))
    assert project(FIELD)["unreached"]["count"] == 0
    report = project(f"{FIELD} --location faces --bc y=periodic")
    assert report["unreached"]["count"] == 5
    assert_close(load()[1, -1], noise(2, 6, 5)[1, -1], 0)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("location", ["centres", "faces"])
@pytest.mark.parametrize("beside_another", [False, True])
def test_a_vessel_two_points_wide_is_no_success(beside_another, location, ranks):
    mask = np.zeros((16, 14), bool)
    mask[:, 10:12] = True
    mask[:, :7] = beside_another
    u = np.zeros((2, *mask.shape))
    u[0, :, 10:12] = np.arange(16)[:, None]
    save(u=u, mask=mask)
    options = f"{PLAIN} --location {location} --mask mask --ranks-per-frame {ranks}"
    cause = "the region of 32 points at (0.5, 10.5, 0)" if beside_another else "any value"
    for program in ("project_divfree", "decompose_field"):
        message = refusal(f"in.h5 --field u {options} -o out.h5", ranks, program=program)
        assert f"no balance reaches {cause}" in message
    report = check(f"--velocity u {options}", ranks, code=4)
    assert cause in report["text"]
    assert report["unreached"]["regions"] == 1

    assert "--bc mask=wall" in message
    check(f"--velocity u {options} --bc mask=wall", ranks, code=1)
    project(f"--field u {options} --bc mask=wall", ranks)
    assert np.ptp(load()[0, :, 10:12].sum(axis=1)) < 1e-8


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_region_that_is_too_thin_for_derivatives_is_no_success_either(ranks):
    mask = np.zeros((24, 24), bool)
    mask[:, :12] = mask[5, 15] = True
    vessel = mask | (np.arange(24) == 18)
    x, y = np.indices(mask.shape)
    save(u=[1.0 * x, -1.0 * y], psi=1.0 * x * y, mask=mask, vessel=vessel)
    shared = f"--ranks-per-frame {ranks} --mask"
    equation = f"{FIELD} --equation continuity {shared}"
    curl = f"--field psi --axes x,y --spacing 1 {shared}"
    project(f"{equation} mask", ranks, program="check_pde")
    project(f"{curl} mask", ranks, program="reconstruct_curl")
    region = "the region of 24 points at (0, 18, 0)"
    assert region in project(f"{equation} vessel", ranks, code=4, program="check_pde")["text"]
    assert region in refusal(f"in.h5 {curl} vessel -o new.h5", ranks, program="reconstruct_curl")


def test_a_mask_that_is_mostly_specks_is_refused():
    mask = np.zeros((20, 20), bool)
    mask[::2, ::2] = mask[:5, :5] = True
    save(u=noise(2, 20, 20), mask=mask)
    assert "region of 1 point at" in refusal(f"in.h5 {FIELD} --mask mask -o out.h5")


def test_a_budget_that_sees_no_flux_is_no_target():
    mask = np.zeros((8, 6), bool)
    mask[:, 2:4] = True
    save(rho=np.ones((3, 8, 6)), u=noise(3, 2, 8, 6), mask=mask)
    options = "--density rho --velocity u --axes t,c,x,y --spacing 1 --dt 1 --mask mask"
    assert "no balance" in refusal(f"in.h5 {options} -o out.h5", 2, program="enforce_mass")
    check(options, code=4)


@pytest.mark.parametrize(
    ("program", "options"),
    [
        ("project_divfree", "--field u"),
        ("decompose_field", "--field u"),
        ("reconstruct_curl", "--field rho"),
        ("enforce_mass", "--density rho"),
        ("enforce_values", "--field rho --symmetry x"),
    ],
)
def test_a_frame_with_an_empty_mask_is_refused(program, options):
    mask = np.ones((3, 8, 6))
    mask[1] = 0
    save(u=noise(3, 2, 8, 6), rho=np.ones((3, 8, 6)), mask=mask)
    axes = "t,c,x,y" if options == "--field u" else "t,x,y"
    arguments = f"in.h5 {options} --axes {axes} --spacing 1 --mask mask -o out.h5"
    assert "frame 1: no value counts" in refusal(arguments, 2, program=program)


def test_the_checkers_cannot_judge_an_empty_mask():
    save(u=noise(2, 8, 8), mask=np.zeros((8, 8)))
    assert "no value counts" in check(f"--velocity u {PLAIN} --mask mask", code=4)["text"]
    project(f"{FIELD} --mask mask --equation continuity", code=4, program="check_pde")


@pytest.mark.parametrize("ranks", [1, 3])
def test_cells_at_the_open_sides_of_a_mesh(ranks):
    points, cells, _ = square(6)
    is_inner = (points % 1 != 0).all(axis=1)
    units = np.eye(2 * len(cells)).reshape(-1, len(cells), 2)
    missed = sum(np.abs(cell_balance(points, cells, u)[is_inner]).max() < 1e-15 for u in units)
    options = "--field u --points points --cells cells"
    save(u=noise(len(cells), 2), points=points, cells=cells)
    assert project(options, ranks)["unreached"]["count"] == missed > 0

    strip = cells[(points[cells, 1] < 0.25).all(axis=1)] + len(points)
    cells = np.r_[cells, strip]
    save(u=noise(len(cells), 2), points=np.r_[points, points + [0, 2]], cells=cells)
    assert "the region of 12 points" in refusal(f"in.h5 {options} -o new.h5", ranks)
