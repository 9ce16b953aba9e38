"""The report's changes and errors, against NumPy's differences of the written fields."""

import itertools

import numpy as np
import pytest
from mesh_support import geometry, square
from support import load, noise, project, save

STRETCHED = [np.cumsum(1.3 ** np.arange(n)) for n in (8, 7, 6)]


def joined(parts):
    values = np.concatenate([np.ravel(part) for part in parts])
    return values[~np.isnan(values)]


def check_report(report, u, v, truth, measures):
    """Fields are lists of components, with NaN where they do not count."""

    def ratio(name, field, base):
        own, other = joined(measures[name](field)), joined(measures[name](base))
        return pytest.approx(np.linalg.norm(own - other) / np.linalg.norm(other), rel=1e-10)

    measures = {"values": list, **measures}
    assert report["change"] == ratio("values", v, u)
    assert report["gradient_change"] == ratio("gradient", v, u)
    assert report["shear_change"] == ratio("shear", v, u)
    largest = np.abs(joined(v) - joined(u)).max()
    assert report["largest_change"] == pytest.approx(largest)
    assert report["worst"]["largest_change"]["relative"] == pytest.approx(
        largest / np.sqrt(np.mean(joined(u) ** 2))
    )
    for stage, field in (("before", u), ("after", v)):
        error = report["error"]
        assert error[stage] == ratio("values", field, truth)
        assert error["gradient"][stage] == ratio("gradient", field, truth)
        assert error["shear"][stage] == ratio("shear", field, truth)
        assert error["largest"][stage] == pytest.approx(np.abs(joined(field) - joined(truth)).max())


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("obstacle", ["", "solid", "mask"])
@pytest.mark.parametrize("space", ["yx", "xyz"])
@pytest.mark.parametrize("location", ["nodes", "centres", "faces"])
def test_grids(location, space, obstacle, ranks):
    """Components and axes are both in the stored order here. The first and last axis have walls."""
    axes = range(len(space))
    lines = STRETCHED[: len(space)]
    points = lines if location == "nodes" else [(x[1:] + x[:-1]) / 2 for x in lines]
    places = [
        [lines[a] if location == "faces" and a == c else points[a] for a in axes] for c in axes
    ]
    blocked = np.zeros([len(x) for x in points], bool)
    blocked[3:5, 2:4] = bool(obstacle)

    def blocked_for(c):
        if location != "faces":
            return blocked
        cells = np.moveaxis(blocked, c, 0)
        return np.moveaxis(np.r_[cells[:1], cells] | np.r_[cells, cells[-1:]], 0, c)

    def along(a, values):
        return np.reshape(values, [-1 if b == a else 1 for b in axes])

    def gradient(field):
        return [
            np.diff(field[c], axis=a) / along(a, np.diff(places[c][a]))
            for c, a in itertools.product(axes, axes)
        ]

    def shear(field):
        for c, a in itertools.permutations(axes, 2):
            for end, inner in ((0, 1), (-1, -2)) if a in (0, axes[-1]) else ():
                first, second = field[c].take(end, a), field[c].take(inner, a)
                if location == "nodes":
                    yield (second - first) / (lines[a][inner] - lines[a][end])
                else:
                    yield first / (points[a][end] - lines[a][end])
            widths = np.gradient(lines[a]) if location == "nodes" else np.diff(lines[a])
            for step in (-1, 1) if obstacle == "solid" else ():
                yield (2 * field[c] / along(a, widths))[np.roll(blocked_for(c), step, a)]

    def counted(field):
        return [np.where(blocked_for(c), np.nan, field[c]) for c in axes]

    u, truth = ([noise(*blocked_for(c).shape, seed=c + k) for c in axes] for k in (0, 5))
    save(
        solid=blocked,
        mask=~blocked,
        **dict(zip(space, lines)),
        **{"u" + letter: values for letter, values in zip(space, u)},
        **{"r" + letter: values for letter, values in zip(space, truth)},
    )
    names = {kind: ",".join(kind + letter for letter in sorted(space)) for kind in ("u", "r", "")}
    report = project(
        f"--field {names['u']} --reference {names['r']} --axes {space} --coords {names['']} "
        f"--location {location} --bc {space[0]}=noslip,{space[-1]}=noslip --balance "
        f"--ranks-per-frame {ranks} " + f"--{obstacle} {obstacle}" * bool(obstacle),
        ranks,
    )
    u, v = counted(u), counted([load("u" + letter) for letter in space])
    check_report(report, u, v, counted(truth), {"gradient": gradient, "shear": shear})
    c = np.argmax([np.nanmax(np.abs(b - a)) for a, b in zip(u, v)])
    index = np.unravel_index(np.nanargmax(np.abs(v[c] - u[c])), u[c].shape)
    place = {letter: line[i] for letter, line, i in zip(space, places[c], index)}
    assert report["worst"]["largest_change"]["place"] == pytest.approx(
        [place[letter] for letter in sorted(space)]
    )


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("location", ["nodes", "centres"])
def test_meshes(location, ranks):
    points, cells, _ = square(6)
    turn = np.array([[0.8, 0.6], [-0.6, 0.8]])
    on_wall = points[:, 1] == 0
    points = (points * [1, 0.2]) @ turn
    tangent, normal = turn
    wall_cells = np.flatnonzero(on_wall[cells].sum(axis=1) == 2)
    if location == "nodes":
        places = points
        pairs = {tuple(sorted(edge)) for cell in cells for edge in itertools.combinations(cell, 2)}
    else:
        places = points[cells].mean(axis=1)
        pairs = {
            (a, b)
            for a, b in itertools.combinations(range(len(cells)), 2)
            if len({*cells[a], *cells[b]}) == 4
        }
    low, high = np.array(list(pairs)).T

    def gradient(field):
        return [
            (u[high] - u[low]) / np.linalg.norm(places[high] - places[low], axis=1) for u in field
        ]

    def shear(field):
        speed = tangent @ field
        if location == "centres":
            return [(speed / (places @ normal))[wall_cells]]
        return [((geometry(points, cells)[1] @ normal) * speed[cells]).sum(axis=1)[wall_cells]]

    u, truth = noise(2, len(places), 2)
    save(u=u, truth=truth, points=points, cells=cells, tags=on_wall.astype(int))
    report = project(
        "--field u --points points --cells cells --tags tags --bc 1=noslip --reference truth", ranks
    )
    v = load()
    check_report(report, u.T, v.T, truth.T, {"gradient": gradient, "shear": shear})
    assert report["worst"]["largest_change"]["place"] == pytest.approx(
        places[np.abs(v - u).max(axis=1).argmax()]
    )


def test_max_change_sees_harm_in_cells_that_have_no_volume():
    y = np.r_[0, np.geomspace(1e-9, 1, 12)]
    u = np.zeros((2, 8, len(y)))
    u[0] = 1
    save(u=u, x=np.arange(8.0), y=y)
    options = "--field u --axes c,x,y --coords x,y --location nodes --bc y-=noslip"
    report = project(f"{options} --max-change 0.2", code=1)
    assert report["change"] >= np.sqrt(1 / len(y)) - 1e-12
    assert report["largest_change"] == pytest.approx(1)


def test_frames_are_pooled_and_the_largest_change_names_its_own():
    u = noise(3, 2, 8, 6)
    u[1, 0, 4, 2] = 50
    save(u=u)
    report = project("--field u --axes t,c,x,y --spacing 1,2 --bc periodic", 2)
    slopes = [
        np.array([joined([np.diff(f, axis=1), np.diff(f, axis=2) / 2]) for f in field])
        for field in (load() - u, u)
    ]
    assert report["gradient_change"] == pytest.approx(np.divide(*map(np.linalg.norm, slopes)))
    assert report["frames"]["gradient_change"] == pytest.approx(
        np.divide(*np.linalg.norm(slopes, axis=2))
    )
    assert report["frames"]["largest_change"] == pytest.approx(np.abs(load() - u).max((1, 2, 3)))
    assert report["worst"]["largest_change"]["frame"] == 1
    assert "shear_change" not in report


def test_the_slopes_of_a_uniform_reference_count_as_its_speed_over_the_length():
    error = 0.01 * noise(2, 9, 5)
    save(u=3 + error, truth=np.full((2, 9, 5), 3.0))
    report = project("--field u --axes c,x,y --spacing 0.5 --reference truth")
    slopes = joined([np.diff(error, axis=1), np.diff(error, axis=2)]) / 0.5
    assert report["error"]["gradient"]["before"] == pytest.approx(
        np.sqrt(np.mean(slopes**2)) / (3 / 4)
    )


def test_enforce_mass_weighs_points_alike_too():
    rho = 2 + 0.1 * noise(8)
    save(rho=rho, x=STRETCHED[0])
    report = project("--density rho --axes x --coords x --mass 30", program="enforce_mass")
    assert report["change"] == pytest.approx(
        np.linalg.norm(load("rho") - rho) / np.linalg.norm(rho)
    )
