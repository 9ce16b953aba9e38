"""Values in XDMF, as meshio, DOLFINx and FEniCS write it."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import h5py
import meshio
import numpy as np
import pytest
from support import assert_close, load, noise, project, save
from test_vtk_files import CELL_U, FLOOR, POINTS, TRIANGLES, P, U, go, nearest, nearest_on_cells
from vtk_writers import padded

__all__ = ["go"]

TIMES = [0, 0.1, 0.25]
STEPS = noise(3, *U.shape)


@pytest.mark.parametrize("data_format", ["HDF", "XML"])
def test_meshio_with_cells_of_two_dimensions(go, data_format):
    on_cells = {"drift": [np.full((5, 3), 7.0), padded(CELL_U)]}
    blocks = [("line", FLOOR), ("triangle", TRIANGLES)]
    mesh = meshio.Mesh(POINTS, blocks, {"U": U, "p": P}, on_cells)
    mesh.write("a.xdmf", data_format=data_format)
    go("a.xdmf -o b.xdmf")
    go("b.xdmf --field drift -o c.xdmf")
    for file in Path().glob("[ab].*"):
        file.unlink()
    result = meshio.read("c.xdmf")
    assert_close(padded(result.point_data["U"]), nearest(U), 1e-7)
    assert_close(result.point_data["p"], P, 1e-15)
    assert (result.cell_data["drift"][0] == 7).all()
    assert_close(result.cell_data["drift"][1], nearest_on_cells(CELL_U), 1e-7)


def read_steps(path):
    with meshio.xdmf.TimeSeriesReader(path) as reader:
        reader.read_points_cells()
        return {t: a | b for t, a, b in map(reader.read_data, range(reader.num_steps))}


def test_the_time_series_of_meshio(go):
    with meshio.xdmf.TimeSeriesWriter("a.xdmf") as writer:
        writer.write_points_cells(POINTS, [("triangle", TRIANGLES)])
        for time, u in zip(TIMES, STEPS):
            writer.write_data(time, point_data={"U": u, "p": P + time})
    project("--norm volume --frames 1:", 3, "a.xdmf", "b.xdmf")
    steps = read_steps("b.xdmf")
    assert list(steps) == TIMES[1:]
    for time, u in zip(TIMES[1:], STEPS[1:]):
        assert_close(padded(steps[time]["U"]), nearest(u), 1e-7)
        assert_close(steps[time]["p"], P + time, 0)
    assert "Recorded" in go("b.xdmf -o c.xdmf", "decompose_field")
    assert read_steps("c.xdmf")[0.25]["solenoidal"][0].shape == (len(TRIANGLES), 3)
    assert "is the input" in go("a.xdmf -o a.xmf --overwrite", code=2)


def item(path, values):
    shape = " ".join(map(str, values.shape))
    with h5py.File("a.h5", "a") as file:
        file[path] = values
    return f'<DataItem Dimensions="{shape}" Format="HDF">a.h5:{path}</DataItem>'


def mesh_parts(group, points=POINTS):
    return (
        f'<Topology TopologyType="Triangle">{item(f"{group}/topology", TRIANGLES)}</Topology>'
        f'<Geometry GeometryType="XY">{item(f"{group}/geometry", points)}</Geometry>'
    )


def function(name, steps, mesh_at):
    grids = "".join(
        f'<Grid Name="{name}" GridType="Uniform">{mesh_at(k)}<Time Value="{time}"/>'
        f'<Attribute Name="{name}" Center="Node">{item(f"/Function/{name}/{k}", steps[k])}'
        "</Attribute></Grid>"
        for k, time in enumerate(TIMES)
    )
    return f'<Grid Name="{name}" GridType="Collection" CollectionType="Temporal">{grids}</Grid>'


def write(*grids):
    Path("a.xdmf").write_text(
        '<Xdmf Version="3.0" xmlns:xi="https://www.w3.org/2001/XInclude">'
        f"<Domain>{''.join(grids)}</Domain></Xdmf>"
    )


def include(grid):
    return f'<xi:include xpointer="xpointer({grid}/*[self::Topology or self::Geometry])"/>'


def stored(path, name):
    """Maps each time to the values that the XML names for it."""
    grids = ElementTree.parse(path).findall(f".//Grid[@Name='{name}'][Time]")
    places = {g.find("Time").get("Value"): g.find("Attribute/DataItem").text for g in grids}
    return {float(time): load(*place.split(":")[::-1]) for time, place in places.items()}


def test_dolfinx_has_a_series_for_each_function(go):
    shared = include("/Xdmf/Domain/Grid[@GridType='Uniform'][1]")
    write(
        f'<Grid Name="mesh" GridType="Uniform">{mesh_parts("/Mesh/mesh")}</Grid>',
        function("u", [padded(u) for u in STEPS], lambda k: shared),
        function("p", [P[:, None] + time for time in TIMES], lambda k: shared),
    )
    with h5py.File("a.h5", "a") as file:
        file["unlisted"] = 1
    assert re.search(r"Times +0 to 0.25", go("a.xdmf -o b.xdmf"))
    for time, u in zip(TIMES, STEPS):
        assert_close(stored("b.xdmf", "u")[time], nearest(u), 1e-7)
        assert_close(stored("b.xdmf", "p")[time], P[:, None] + time, 0)
    with h5py.File("b.h5") as file:
        assert set(file) == {"Mesh", "Function"} and file["Function/u/0"].dtype == np.float64


@pytest.mark.parametrize("is_rewritten", [False, True])
def test_fenics_has_the_mesh_in_the_first_step_or_in_each(go, is_rewritten):
    first = include("//Grid[@Name='u']/Grid[1]")
    write(function("u", STEPS, lambda k: mesh_parts(f"/{k}") if is_rewritten or k == 0 else first))
    go("a.xdmf --frames 1: -o b.xdmf")
    os.remove("a.h5")
    go("b.xdmf -o c.xdmf")
    assert list(stored("c.xdmf", "u")) == TIMES[1:]
    assert_close(padded(stored("c.xdmf", "u")[0.25]), nearest(STEPS[2]), 1e-7)


def test_what_cannot_be_honoured_is_refused(go):
    write(function("u", STEPS, lambda k: mesh_parts(f"/{k}", POINTS * (1 + (k == 2)))))
    assert "mesh moves or changes at the time 0.25" in go("a.xdmf -o b.xdmf", code=2)
    os.remove("a.h5")
    write(function("u", STEPS, lambda k: mesh_parts(f"/{k}")))
    sound = Path("a.xdmf").read_text()
    Path(".private").mkdir()
    save(".private/a.h5", secret=P)
    secret = '<Information><DataItem Format="HDF">.private/a.h5:/secret</DataItem></Information>'
    for old, new, cause in [
        ("<Domain>", f"<Domain>{secret}", "DIVFREE_LINK_ROOT"),
        ("a.h5:/Function/u/1", "a.xdmf:/u", "with a file in HDF5"),
        ("a.h5:/Function/u/1", "a.h5:/0/topology", "150 values for 36 nodes"),
        ('Center="Node"', 'ItemType="FiniteElementFunction"', "checkpoint"),
        ('<Time Value="0.1"/>', "", "has no Time"),
        ('Value="0.1"', 'Value="0.25"', "two Attributes 'u'"),
    ]:
        Path("a.xdmf").write_text(sound.replace(old, new))
        assert cause in go("a.xdmf -o b.xdmf", code=2)
