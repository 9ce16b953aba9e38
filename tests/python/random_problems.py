"""Draws random geometries and fields on them, as keywords that Python and the programs share."""

from dataclasses import dataclass, field

import numpy as np
from mesh_support import extruded, square


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def awkward_line(rng, count):
    """Rising coordinates with the faults of real files. Most stand for equal steps."""
    step = pick(rng, np.pi / 24, 1 / 7, 0.1, 37 / 3)
    x = step * np.arange(count)
    return pick(
        rng,
        x,
        x + 1e6,
        (x - 1).round(4),
        (x + np.e).round(6),
        (x + 3).astype("f4"),
        (x + 3).astype("f4").astype("f8"),
        np.cumsum(np.full(count, step)),
        np.cumsum(np.full(count, step, "f4")),
        np.arange(count) * 2 - 5,
        np.cumsum(rng.integers(2, 4, count)),
        x[-1] * np.linspace(0.2, 1, count) ** 1.5,
    )


@dataclass
class Space:
    """`letters` and `shape` are those of a scalar's spatial axes."""

    dimension: int
    letters: str
    shape: tuple
    keywords: dict
    # The letters of the axes along which a vector's component has one more value.
    staggered: str = ""
    # The letters of the axes whose last values repeat the first.
    wrapped: str = ""
    has_third: bool = False
    directions: str = field(init=False)

    def __post_init__(self):
        self.directions = "xyz"[: self.dimension] if self.letters == "p" else sorted(self.letters)


def draw_sides(rng, letters, kinds):
    """Each axis gets one kind for both its sides, or a kind for each, or is not named."""
    entries = []
    closed = [kind for kind in kinds if kind != "periodic"]
    for letter in letters:
        one_each = [f"{letter}{end}={pick(rng, *closed)}" for end in "-+" if closed]
        both = [f"{letter}={pick(rng, *kinds)}"]
        entries += pick(rng, [], both, both, one_each)
    return {"bc": ",".join(entries)} if entries else {}


def draw_obstacle(rng, shape):
    """A ball that is thick enough to resolve, and leaves the sides of the box free."""
    offsets = np.indices(shape).T - (np.array(shape) - 1) / 2 + rng.uniform(-0.3, 0.3, len(shape))
    distance = np.linalg.norm(offsets, axis=-1).T - rng.uniform(1.2, 1.8)
    return pick(rng, {"mask": distance > 0}, {"solid": distance < 0}, {"solid_distance": distance})


def draw_grid(rng, kinds, dimensions, locations, obstacles):
    dimension = pick(rng, *dimensions)
    names = pick(rng, "xyz", "xyz", "xz", "yz") if dimension == 2 else "xyz"
    letters = "".join(rng.permutation(list(names[:dimension])))
    has_obstacle = obstacles and dimension == 2 and rng.random() < 0.4
    shape = tuple(rng.integers(*(4, 7) if dimension == 3 else (8, 13), dimension).tolist())
    location = pick(rng, *locations)
    keywords = {"location": location} if location else {}
    if not location:
        kinds = [kind for kind in kinds if kind not in ("wall", "noslip")] or ["open"]
    if rng.random() < 0.35:
        keywords["spacing"] = pick(rng, "pi/16", 0.1, tuple(rng.uniform(0.1, 0.3, dimension)))
        keywords |= pick(rng, {}, {"origin": -1.5})
    else:
        has_edges = location in ("centres", "faces") and rng.random() < 0.5
        lines = [awkward_line(rng, shape[letters.index(a)] + has_edges) for a in sorted(letters)]
        keywords["coords"] = tuple(line[:: pick(rng, 1, 1, -1)] for line in lines)
    keywords |= draw_sides(rng, letters, kinds)
    periodic = [a for a in letters if f"{a}=periodic" in keywords.get("bc", "")]
    space = Space(dimension, letters, shape, keywords)
    if location == "faces":
        space.staggered = pick(rng, "", "".join(a for a in letters if a not in periodic))
        keywords |= pick(rng, {}, {"faces": "high"})
    elif periodic:
        space.wrapped = "".join(a for a in periodic if location and rng.random() < 0.4)
        keywords |= pick(rng, {}, {}, {"endpoint": "distinct"}, {"endpoint": "repeated"})
    if has_obstacle:
        keywords |= draw_obstacle(rng, shape)
    return space


def draw_points(rng, kinds, on_cells):
    """A mesh, a cloud, a body-fitted grid, or a list of points that form a lattice."""
    count = int(rng.integers(5, 8))
    points, triangles, quadrilaterals = square(count, seed=int(rng.integers(100)))
    points = points * rng.uniform(0.5, 2, 2) + pick(rng, 0, -3, 1e3)
    points = pick(rng, points, points.round(4), points.astype("f4"))
    sides = draw_sides(rng, "xy", [kind for kind in kinds if kind != "periodic"] or ["open"])
    cells = pick(rng, triangles, quadrilaterals)
    size = len(cells) if on_cells and rng.random() < 0.5 else len(points)
    form = pick(rng, "mesh", "mesh", "layer", "cloud", "fitted", "listed", "lattice", "lattice")
    if form == "mesh":
        return Space(2, "p", (size,), dict(points=points, cells=cells) | sides)
    if form == "layer":
        points, layer, _ = extruded(points, cells, 2, 0.25)
        size = size if size == len(cells) else len(points)
        return Space(2, "p", (size,), dict(points=points, cells=layer) | sides)
    if form == "cloud":
        return Space(2, "p", (len(points),), dict(points=rng.permutation(points)) | sides)
    if form == "listed":
        return Space(2, "p", (len(points),), dict(points=points, shape=(count + 1,) * 2) | sides)
    if form == "fitted":
        table = points.reshape(count + 1, count + 1, 2)
        places = pick(rng, dict(points=table), dict(coords=(table[..., 0], table[..., 1])))
        return Space(2, "xy", table.shape[:2], places | sides)
    lines = [awkward_line(rng, n)[:: pick(rng, 1, -1)] for n in (count + 3, count + 2)]
    lattice = np.stack(np.meshgrid(*lines, indexing=pick(rng, "ij", "xy")), -1).reshape(-1, 2)
    return Space(2, "p", (len(lattice),), dict(points=lattice) | draw_sides(rng, "xy", kinds))


def draw_sphere(rng, *_, **__):
    """A regular or Gaussian grid, over the globe or a region, stored in any order."""
    rows, columns = rng.integers(9, 14, 2)
    gaussian = np.degrees(np.arcsin(np.polynomial.legendre.leggauss(rows)[0]))
    regular = np.linspace(-90, 90, rows)
    whole = pick(rng, regular, gaussian, np.linspace(-90, 90, rows + 1)[1:])
    lat, lon = whole, np.arange(columns) * 360 / columns - pick(rng, 0, 180)
    if rng.random() < 0.3:
        lat, lon = regular / 3 + 20, pick(rng, lon, lon / 5)
    kind = pick(rng, "f8", "f4")
    coords = tuple(line[:: pick(rng, 1, -1)].astype(kind) for line in (lon, lat))
    keywords = {"geometry": "sphere", "coords": coords} | pick(rng, {}, {"planet_radius": 2.0})
    letters = pick(rng, "xy", "yx")
    shape = tuple(int(columns if letter == "x" else rows) for letter in letters)
    if rng.random() < 0.3:
        keywords |= draw_obstacle(rng, shape)
    return Space(2, letters, shape, keywords)


def draw_space(
    rng,
    kinds=("open", "periodic", "periodic", "wall", "noslip", "fixed"),
    dimensions=(2, 2, 2, 3),
    locations=(None, "nodes", "nodes", "centres", "faces"),
    obstacles=True,
    on_cells=True,
):
    if rng.random() < 0.3:
        space = draw_points(rng, kinds, on_cells)
    else:
        space = draw_grid(rng, kinds, dimensions, locations, obstacles)
    radial = pick(rng, *space.directions)
    is_periodic = f"{radial}=periodic" in space.keywords.get("bc", "")
    if space.dimension == 2 and not is_periodic and rng.random() < 0.25:
        space.keywords |= {"geometry": "axisymmetric", "radial": str(radial)}
    return space


def draw_values(rng, space, frames, shape):
    """A wave and some noise, with the axes of the frames and then those of space."""
    phases = np.tensordot(rng.uniform(0.2, 0.7, len(shape)), np.indices(shape), 1)
    values = np.sin(phases + rng.uniform(0, 6)) + 0.05 * rng.standard_normal((*frames, *shape))
    for letter in space.wrapped:
        line = np.moveaxis(values, len(frames) + space.letters.index(letter), 0)
        line[-1] = line[0]
    return values


def draw_field(rng, space, is_vector, frames=None):
    """Returns a field and its `axes`. The axes n, t and c stand anywhere among those of space."""
    frames = pick(rng, {}, {"t": 2}, {"n": 2, "t": 2}) if frames is None else frames
    arrays = []
    for direction in space.directions if is_vector else "-":
        extra = [a == direction and a in space.staggered for a in space.letters]
        arrays.append(draw_values(rng, space, tuple(frames.values()), np.add(space.shape, extra)))
    if is_vector and space.has_third:
        place = next(k for k, letter in enumerate("xyz") if letter not in space.directions)
        arrays.insert(place, np.zeros_like(arrays[0]))
    own = "".join(frames) + space.letters
    if is_vector and not space.staggered and rng.random() < 0.7:
        arrays, own = [np.stack(arrays)], "c" + own
    axes = list(space.letters)
    for letter in own[: -len(space.letters)]:
        axes.insert(pick(rng, 0, 0, len(axes), rng.integers(len(axes))), letter)
    kind = pick(rng, "f8", "f8", "f4")
    arrays = [array.transpose([own.index(a) for a in axes]).astype(kind) for array in arrays]
    return arrays[0] if len(arrays) == 1 else tuple(arrays), ",".join(axes)
