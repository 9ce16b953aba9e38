"""Writes small OpenFOAM cases in its text format."""

from pathlib import Path


def write_file(path, kind, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = f"version 2.0; format ascii; class {kind}; object {path.name};"
    path.write_text(f"FoamFile\n{{ {header} }}\n{body}\n")


def listed(rows):
    return f"{len(rows)}\n(\n" + "\n".join(map(str, rows)) + "\n)"


def tuples(rows, counted=False):
    return listed([f"{len(row) if counted else ''}({' '.join(map(str, row))})" for row in rows])


def prism_faces(polygon, count):
    """The outward faces of an anticlockwise polygon that is swept to the nodes `count` later."""
    rim = [[a, b, b + count, a + count] for a, b in zip(polygon, [*polygon[1:], polygon[0]])]
    return [list(polygon[::-1]), [node + count for node in polygon], *rim]


def write_case(folder, points, polygons, patch_of, types, velocities, is_baffle=None):
    """One layer of cells. `points` has those of the back and then those of the front.

    `patch_of` names the patch of a face from its corners, and `velocities` maps times to U.
    """
    owners = {}
    for cell, polygon in enumerate(polygons):
        for face in prism_faces(polygon, len(points) // 2):
            key = cell if is_baffle and is_baffle(points[face]) else None
            owners.setdefault((frozenset(face), key), []).append((cell, face))
    inner = sorted((own[0][0], own[1][0], own[0][1]) for own in owners.values() if len(own) == 2)
    cells, faces, entries = [row[0] for row in inner], [row[2] for row in inner], []
    for name, kind in types.items():
        start = len(faces)
        for own in owners.values():
            if len(own) == 1 and patch_of(points[own[0][1]]) == name:
                cells.append(own[0][0])
                faces.append(own[0][1])
        entries.append(
            f"{name} // type patch;\n{{ inGroups 1(all); type {kind};\n"
            f"nFaces {len(faces) - start}; startFace {start}; }}"
        )
    mesh = Path(folder, "constant/polyMesh")
    write_file(mesh / "points", "vectorField", tuples(points))
    write_file(mesh / "faces", "faceList", tuples(faces, counted=True))
    write_file(mesh / "owner", "labelList", listed(cells))
    write_file(mesh / "neighbour", "labelList", listed([row[1] for row in inner]))
    write_file(mesh / "boundary", "polyBoundaryMesh", listed(entries))
    write_file(Path(folder, "system/controlDict"), "dictionary", "deltaT 1; writeInterval 1;")
    sides = " ".join(f"{name} {{ type zeroGradient; }}" for name in types)
    for time, u in velocities.items():
        values = f"internalField nonuniform List<vector> {tuples(u)};"
        body = f"dimensions [0 1 -1 0 0 0 0];\n{values}\nboundaryField {{ {sides} }}"
        write_file(Path(folder, f"{time:g}", "U"), "volVectorField", body)
