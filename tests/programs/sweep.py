"""The cases of the sweep, each of which makes its geometry at a resolution, and how one is run."""

import itertools
import shlex
from functools import partial

import numpy as np
from support import load, save
from sweep_flows import smooth_error
from sweep_geometries import ROUND_X, box_grid, box_mesh, pipe, ring_mesh, solid_grid

SIDES = {
    "open": [("open", "open")] * 3,
    "slip": [("wall", "wall")] * 3,
    "cavity": [("noslip", "noslip")] * 3,
    "fixed": [("fixed", "fixed")] * 3,
    "channel": [("periodic", "periodic"), ("noslip", "noslip"), ("periodic", "periodic")],
    "inlet": [("fixed", "open"), ("noslip", "noslip"), ("wall", "wall")],
    "nozzle": [("fixed", "open"), ("wall", "wall"), ("open", "open")],
    "plate": [("open", "open"), ("noslip", "open"), ("open", "open")],
}
SCHEMES = [("nodes", ""), ("centres", ""), ("faces", ""), ("centres", "box")]
FOURTH_ORDER = [("nodes", "central4"), ("centres", "central4")]
MESH_VALUES = [("nodes", True), ("nodes", False), ("centres", False)]
COARSE = {2: 32, 3: 12}


def cases():
    """By name: the function of the resolution, and the coarser of two resolutions."""
    found = {}

    def add(make, n, *words, **settings):
        found["-".join(str(word) for word in words if word)] = partial(make, **settings), n

    for dimension, (kind, sides) in itertools.product((2, 3), SIDES.items()):
        n, box = COARSE[dimension], {"sides": sides[:dimension]}
        for spacing in ("uniform", "tanh", "long"):
            for location, scheme in SCHEMES + FOURTH_ORDER * (spacing == "uniform"):
                words = "grid", f"{dimension}d", spacing, location, scheme, kind
                add(box_grid, n, *words, spacing=spacing, location=location, scheme=scheme, **box)
        for spacing, (location, simplices) in itertools.product(
            ("jittered", "tanh", "long"), MESH_VALUES
        ):
            if kind != "channel":
                words = "mesh", f"{dimension}d", spacing, location, "simplices" * simplices, kind
                add(
                    box_mesh,
                    n,
                    *words,
                    spacing=spacing,
                    location=location,
                    simplices=simplices,
                    **box,
                )
    for reach, (location, simplices), wall, far in itertools.product(
        (3, 100), MESH_VALUES, ("noslip", "wall"), ("open", "fixed")
    ):
        words = "ring", reach, location, "simplices" * simplices, wall, far
        add(
            ring_mesh,
            48,
            *words,
            reach=reach,
            location=location,
            simplices=simplices,
            wall=wall,
            far=far,
        )
    for dimension, solid, (location, scheme), sticks, bc in itertools.product(
        (2, 3), ("distance", "indicator"), SCHEMES, (True, False), ("open", "x-=fixed")
    ):
        words = (
            "solid",
            f"{dimension}d",
            solid,
            location,
            scheme,
            "noslip" if sticks else "slip",
            bc,
        )
        settings = {"location": location, "scheme": scheme, "solid": solid, "sticks": sticks}
        add(solid_grid, {2: 64, 3: 24}[dimension], *words, dimension=dimension, bc=bc, **settings)
    add_axisymmetric(add)
    return found


def add_axisymmetric(add):
    """Pipes, and the flow past a sphere. The radius is y."""
    for kind in ("cavity", "channel", "inlet", "nozzle"):
        stretched = ("tanh", "long") if kind == "inlet" else ("tanh",)
        along, (_, outer), _ = SIDES[kind]
        box = {"sides": [along, ("wall", outer)]}
        for spacing in ("uniform", *stretched):
            for location, scheme in SCHEMES + FOURTH_ORDER[1:] * (spacing == "uniform"):
                settings = {"spacing": spacing, "location": location, "scheme": scheme} | box
                words = "round-grid", spacing, location, scheme, kind
                add(partial(pipe, make=box_grid), 32, *words, **settings)
        for spacing, (location, simplices) in itertools.product(
            ("jittered", *stretched) * (kind in ("cavity", "inlet")), MESH_VALUES
        ):
            settings = {"spacing": spacing, "location": location, "simplices": simplices} | box
            words = "round-mesh-2d", spacing, location, "simplices" * simplices, kind
            add(partial(pipe, make=box_mesh), 32, *words, **settings)
    for (location, simplices), wall in itertools.product(MESH_VALUES, ("noslip", "wall")):
        settings = {"location": location, "simplices": simplices, "wall": wall, "far": "open"}
        words = "round-ring", location, "simplices" * simplices, wall
        add(ring_mesh, 48, *words, reach=3, is_round=True, **settings)
    for solid, (location, scheme), sticks in itertools.product(
        ("distance", "indicator"), SCHEMES, (True, False)
    ):
        settings = {"location": location, "scheme": scheme, "solid": solid, "sticks": sticks}
        words = "round-solid", solid, location, scheme, "noslip" if sticks else "slip"
        add(solid_grid, 64, *words, dimension=2, bc="x-=fixed", is_round=True, **settings)


def errors(geometry, seed):
    """By name: what a network might add to the exact flow."""
    wave = smooth_error(geometry.lengths, geometry.is_periodic, seed)
    random = np.random.default_rng(seed)

    def vanishing(at):
        """On no-slip walls, and for the radial component also on an axis."""
        factors = np.tile(geometry.vanishing(at)[:, None], at.shape[1])
        if ROUND_X in geometry.options:
            factors[:, 1] *= np.tanh(4 * at[:, 1])
        return factors

    return {
        "smooth": geometry.sample(lambda at: 0.05 * wave(at) * vanishing(at)),
        "missing the wall": geometry.sample(lambda at: 0.05 * wave(at)),
        "noise": geometry.sample(lambda at: 0.01 * random.standard_normal(at.shape)),
    }


def write(geometry, field, truth):
    """Saves a case, and returns the options that read it."""
    names = "uvw"[: len(field)]
    datasets = dict(geometry.datasets)
    for name, values, own, true in zip(names, geometry.components, field, truth):
        datasets |= {name: own.reshape(values.shape), f"true_{name}": true.reshape(values.shape)}
    save(**datasets)
    options = f"--field {','.join(names)} --bc {geometry.bc} {geometry.options}"
    if "fixed" in geometry.bc:
        options += f" --balance --boundary-values {','.join(f'true_{name}' for name in names)}"
    return options


def result(count):
    return [load(name).ravel() for name in "uvw"[:count]]


def error_after(batch, geometry, error):
    truth = geometry.sample(geometry.flow)
    field = [true + part for true, part in zip(truth, error)] if error else truth
    words = shlex.split(write(geometry, field, truth))
    code, text = batch.run(["project_divfree", "in.h5", "-o", "out.h5", "--overwrite", *words])
    assert code == 0, text
    return geometry.measure([own - true for own, true in zip(result(len(truth)), truth)])
