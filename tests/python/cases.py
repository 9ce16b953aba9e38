"""Small geometries, as a shape and keywords, and the same keywords as a program's options."""

import numpy as np
from mesh_support import extruded
from scipy.spatial import Delaunay
from support import noise, project, save


def stretched(count, power=1.4):
    return 0.2 + np.linspace(0, 1, count) ** power


def block(shape, *index):
    inside = np.zeros(shape, bool)
    inside[index] = True
    return inside


def field(shape, seed=0):
    if isinstance(shape[0], int):
        return noise(*shape, seed=seed)
    return tuple(noise(*part, seed=seed + 10 * k) for k, part in enumerate(shape))


def triangles():
    points = np.stack(np.meshgrid(np.linspace(0, 1, 6), np.linspace(0, 0.8, 5)), -1)
    points[1:-1, 1:-1] += 0.03 * noise(3, 4, 2)
    points = points.reshape(-1, 2)
    return {"points": points, "cells": Delaunay(points).simplices}


MESH = triangles()
CELLS = len(MESH["cells"])
LAYER = dict(zip(("points", "cells"), extruded(MESH["points"], MESH["cells"], 0, 0.1)))
# A square beside two smaller cells, whose common node hangs on its edge.
HANGING = {
    "points": np.array([[0, 0], [2, 0], [2, 2], [0, 2], [2, 1], [3, 0], [3, 1], [3, 2.0]]),
    "cells": np.array([[0, 1, 2, 3], [1, 5, 6, 4], [4, 6, 7, 2]]),
}
STRETCHED = {"coords": (stretched(6), stretched(5))}
HOLE = block((7, 6), slice(3, 5), slice(2, 4))
BALL = np.hypot(*np.ogrid[-4.2:4:9j, -3.4:3.6:8j]) - 1.7

PROJECTIONS = {
    "periodic": ((2, 2, 6, 5), dict(axes="n,c,x,y", spacing=(0.1, 0.3), bc="periodic")),
    "periodic_3d": ((3, 4, 5, 3), dict(axes="z,x,y,c", spacing=(1, 2, 3), bc="periodic")),
    "repeated": ((2, 6, 5), dict(axes="c,x,y", spacing="pi/4", bc="periodic", endpoint="repeated")),
    "channel": (
        (5, 2, 6, 2),
        dict(axes="y,c,x,t", bc="x=periodic,y=wall", location="centres", **STRETCHED),
    ),
    "descending": (
        (2, 6, 5),
        dict(axes="c,x,y", coords=(stretched(6)[::-1], stretched(5)), bc="x-=fixed"),
    ),
    "held": (
        (2, 6, 5),
        dict(axes="c,x,y", bc="x-=fixed,y=noslip", location="nodes", **STRETCHED),
    ),
    "held_centres": (
        (2, 6, 5),
        dict(axes="c,x,y", bc="x-=fixed,y-=wall", location="centres", **STRETCHED),
    ),
    "balanced": ((2, 6, 5), dict(axes="c,x,y", bc="fixed", balance=True, **STRETCHED)),
    "central4": ((2, 9, 8), dict(axes="c,x,y", spacing=0.1, scheme="central4")),
    "box": ((2, 6, 5), dict(axes="c,x,y", spacing=0.1, scheme="box", bc="wall")),
    "staggered": (((5, 7), (6, 6)), dict(axes="y,x", bc="x-=fixed,y=wall", **STRETCHED)),
    "high_faces": (
        (2, 6, 5),
        dict(axes="c,x,y", spacing=1, location="faces", faces="high", bc="y=periodic"),
    ),
    "mask": ((2, 7, 6), dict(axes="c,x,y", spacing=0.1, mask=~HOLE, bc="x-=fixed")),
    "walled_mask": ((2, 7, 6), dict(axes="c,x,y", spacing=0.1, mask=~HOLE, bc="mask=wall")),
    "solid": (
        (7, 6, 2),
        dict(
            axes="y,x,c",
            coords=(stretched(6), stretched(7)[::-1]),
            solid=HOLE,
            bc="x-=fixed,y=wall",
            location="centres",
        ),
    ),
    "distance": (
        (2, 9, 8),
        dict(
            axes="c,x,y", spacing=0.1, location="nodes", solid_distance=BALL, bc="x-=fixed,y=noslip"
        ),
    ),
    "distance_faces": (
        ((10, 8), (9, 9)),
        dict(axes="x,y", spacing=0.1, solid_distance=BALL, density=2 + BALL, bc="solid=wall"),
    ),
    "box_solid": (
        (2, 7, 6),
        dict(axes="c,x,y", spacing=0.1, scheme="box", solid=HOLE, bc="x-=fixed"),
    ),
    "thin_wall_cells": (
        (2, 6, 8),
        dict(axes="c,x,y", coords=(stretched(7), stretched(9, 3)), scheme="box", bc="y=noslip"),
    ),
    "earlier_defaults": (
        (2, 9, 8),
        dict(
            axes="c,x,y",
            spacing=0.1,
            location="nodes",
            solid=BALL < 0,
            bc="y=noslip",
            norm="volume",
            spread="off",
            ends="numpy",
            surface="staircase",
        ),
    ),
    "medium": (
        (2, 6, 5),
        dict(
            axes="c,x,y",
            density=np.exp(0.3 * noise(6, 5)),
            weight=np.exp(0.3 * noise(6, 5, seed=1)),
            bc="x-=fixed",
            **STRETCHED,
        ),
    ),
    "mesh_nodes": ((2, 30, 2), dict(axes="t,p,c", bc="x-=fixed,y-=noslip,y+=wall", **MESH)),
    "mesh_cells": ((2, CELLS), dict(axes="c,p", bc="x-=fixed,y=wall", **MESH)),
    "mesh_periodic": ((30, 2), dict(axes="p,c", bc="x=periodic,y=wall", **MESH)),
    "polygons": ((3, 2), dict(axes="p,c", bc="wall,x+=open", **HANGING)),
    "one_cell_thick": ((60, 3), dict(axes="p,c", bc="x=wall,y-=fixed,z=wall", **LAYER)),
    "mesh_types": (
        (30, 2),
        dict(axes="p,c", tags=4 * (MESH["points"][:, 0] == 0), bc="4=fixed", **MESH),
    ),
}
HELD = [name for name, (_, keywords) in PROJECTIONS.items() if "fixed" in keywords.get("bc", "")]

DENSITIES = {
    "line": ((4, 9), dict(axes="t,x", spacing=0.1)),
    "nodes": ((5, 3, 6, 2), dict(axes="y,t,x,n", location="nodes", **STRETCHED)),
    "descending": ((3, 6), dict(axes="t,x", coords=(stretched(7)[::-1],), location="centres")),
    "mask": ((3, 7, 6), dict(axes="t,x,y", spacing=0.1, mask=~HOLE)),
    "mesh": ((3, 30), dict(axes="t,p", **MESH)),
}

POTENTIALS = {
    "stream": ((2, 6, 5), dict(axes="n,x,y", spacing=(0.1, 0.2), bc="periodic")),
    "stretched": ((5, 6), dict(axes="y,x", coords=(stretched(6)[::-1], stretched(5)))),
    "vector": ((5, 4, 6, 3), dict(axes="z,x,y,c", spacing=(1, 2, 3), bc="x=periodic")),
    "staggered": ((5, 6), dict(axes="y,x", location="faces", **STRETCHED)),
    "periodic_faces": ((6, 5), dict(axes="x,y", spacing=1, scheme="staggered", bc="periodic")),
    "box": ((6, 5), dict(axes="x,y", spacing=0.5, scheme="box")),
    "mesh": ((30,), dict(axes="p", **MESH)),
    "gradient": ((6, 5), dict(axes="x,y", gradient=True, **STRETCHED)),
    "face_gradient": ((6, 5), dict(axes="x,y", gradient=True, location="faces", **STRETCHED)),
    "vorticity": ((6, 5), dict(axes="x,y", vorticity=True, bc="wall", location="nodes", spacing=1)),
    "mesh_vorticity": ((30,), dict(axes="p", vorticity=True, bc="wall", **MESH)),
}

VALUES = {
    "rod": ((2, 9, 8), dict(axes="n,t,x", spacing=0.1, dt=0.5, boundary="t", initial="sin(pi*x)")),
    "vector": (
        (5, 2, 6),
        dict(
            axes="y,c,x",
            coords=(stretched(6)[::-1], stretched(5)),
            bc="x-=fixed",
            boundary="y,x+2",
            blend=0.6,
        ),
    ),
    "centres": (
        (4, 6, 5),
        dict(axes="t,x,y", location="centres", boundary="x*y", initial=1, **STRETCHED),
    ),
    "ends": (
        (6, 5),
        dict(axes="x,y", bc="x=periodic", endpoint="repeated", boundary=2, **STRETCHED),
    ),
}


def save_as_options(**keywords):
    """Saves each array in in.h5 under its keyword's name, and returns the options."""
    datasets, words = {}, []
    if "solid_distance" in keywords:
        datasets["sdf"], keywords["solid"] = keywords.pop("solid_distance"), "sdf<0"
    for name, value in keywords.items():
        if isinstance(value, np.ndarray):
            datasets[name], value = value + 0, name
        elif isinstance(value, tuple):
            if isinstance(value[0], np.ndarray):
                datasets |= {f"{name}{k}": part for k, part in enumerate(value)}
                value = [f"{name}{k}" for k in range(len(value))]
            value = ",".join(map(str, value))
        words.append("--" + name.replace("_", "-") + ("" if value is True else f" '{value}'"))
    save(**datasets)
    return " ".join(words)


def run_program(program, code=0, **keywords):
    """Runs a program with the keywords as its options, and returns the report."""
    return project(save_as_options(**keywords), program=program, code=code)
