"""More inputs for the fuzzer: each convention of netCDF, VTK and XDMF, and the programs' results.

A sample is a function that writes files into the working folder, the file that is spoilt, and a
command. Any commands before its last && make the input of the last.
"""

import re
from pathlib import Path

import air_files
import h5py
import layout_writers as writers
import numpy as np
import test_axisymmetric
import test_staggering
import test_vtkhdf_steps
import test_xdmf_files as xdmf
import vtk_writers as vtk
import weather_files
import xarray as xr
from fuzz_samples import GRID, LINES, U, save_for_options
from mesh_support import square
from polytope_support import voronoi, write_vtkhdf
from support import noise
from test_cf import wave
from vtkmodules.vtkIOHDF import vtkHDFReader


def netcdf(make):
    return lambda: make().to_netcdf("in.nc")


def small_wave(**units):
    return wave(range(4), **units).isel(x=slice(6), y=slice(5))


def on_a_map():
    data = small_wave(length=("km", 1e3), time=("days since 1990-02-28 06:30:00 -02:00", 86400))
    data.time.attrs["calendar"] = "noleap"
    for axis in "xy":
        data[axis].attrs.update(bounds=f"{axis}_bnds", axis=axis.upper())
        data[f"{axis}_bnds"] = (axis, "ends"), data[axis].values[:, None] + [-0.5, 0.5]
    data["area"] = ("y", "x"), np.ones((5, 6)), {"units": "km2"}
    data["crs"] = (), 0, {"grid_mapping_name": "lambert_conformal_conic"}
    for name in ("rho", "u", "v"):
        data[name].attrs.update(grid_mapping="crs: x y", cell_methods="time: point x: y: mean")
    data.rho.attrs["cell_measures"] = "area: area"
    data.u.encoding.update(dtype="i2", scale_factor=1e-3, add_offset=1.0, _FillValue=-99)
    data.u.attrs["valid_range"] = np.array([-5000, 5000], "i2")
    return data


def beside_the_truth():
    """The two files count their times from different dates, and in different units."""
    for name, unit, size, shift in [
        ("in", "hours since 2000-02-30", 3600, 0),
        ("truth", "days since 2000-02-29T00:00Z", 86400, 1),
    ]:
        data = small_wave(time=(unit, size))
        attributes = data.time.attrs | {"calendar": "360_day"}
        data.assign_coords(time=("time", data.time.values + shift, attributes)).to_netcdf(
            f"{name}.nc"
        )


def small_globe(latitudes):
    return weather_files.winds(latitudes=latitudes, longitudes=np.arange(8) * 45.0)


def gaussian_globe():
    nodes, weights = np.polynomial.legendre.leggauss(6)
    data = small_globe(np.degrees(np.arcsin(nodes)))
    data.lon.attrs["edges"] = "lon_edges"
    data["crs"] = (), 0, {"grid_mapping_name": "latitude_longitude", "semi_major_axis": 6378137.0}
    data.crs.attrs["inverse_flattening"] = 298.3
    for name in ("rho", "u", "v"):
        data[name].attrs["grid_mapping"] = "crs"
    return data.assign(gw=("lat", weights), lon_edges=np.arange(9) * 45.0 - 22.5)


def ensemble_with_land():
    data = small_globe(np.linspace(-75, 75, 6)).expand_dims(
        member=["a", "b"], time=[0.0, 1], step=[0.0, 6], level=[500.0, 850]
    )
    data.time.attrs["units"], data.step.attrs["units"] = "days since 2020-01-01", "hours"
    data.level.attrs["units"] = "hPa"
    return data.where((data.lat != 15) | (data.lon != 90))


def angles_beside_indices(bend=0):
    """Bent, the grid is curvilinear."""
    data = small_globe(np.linspace(-75, 75, 6))
    lon, lat = np.meshgrid(data.lon, data.lat)
    data = data.drop_vars(data.coords).rename(lon="i", lat="j")
    data["area"] = ("j", "i"), 1e12 * np.cos(np.radians(lat)), {"units": "m2"}
    data.rho.attrs["cell_measures"] = "area: area"
    data.coords["nav_lon"] = ("j", "i"), lon + bend * lat, weather_files.EAST
    data.coords["nav_lat"] = ("j", "i"), lat, weather_files.NORTH
    return data


def ocean():
    data = test_staggering.ocean(("low", "both", "high"), "depth")
    return data.assign(hFacC=(("zc", "yc", "xc"), np.ones((7, 5, 6))))


def numbered_ocean(sgrid):
    data = test_staggering.ocean(("low", "high", "high"), edges=test_staggering.UNIFORM)
    if not sgrid:
        data = test_staggering.numbered(data)
        for letter, shift in zip("xyz", (-0.5, 0.5, 0.5)):
            data[letter + "f"].attrs["c_grid_axis_shift"] = shift
        return data
    for name in "uvw":
        data[name].attrs["grid"] = "grid"
    topology = {
        "cf_role": "grid_topology",
        "face_dimensions": "xc: xf (padding: high) yc: yf (padding: low)",
        "vertical_dimensions": "zc: zf (padding: low)",
    }
    return data.drop_vars(data.coords).assign(grid=((), 0, topology))


def roms(power):
    return lambda: test_staggering.write_roms(np.arange(10.0) ** power, np.arange(9.0), land=True)


def pipe():
    flow = {name: (("z", "r"), values) for name, values in zip(("ur", "uz"), noise(2, 6, 5))}
    return xr.Dataset(flow, {"r": np.arange(5.0), "z": np.arange(6.0)})


def openpmd_variable_based():
    writers.openpmd("in.h5", U[2], LINES[2], yee=True)
    with h5py.File("in.h5", "r+") as file:
        file.move("data/5", "one")
        del file["data"]
        file.move("one", "data")
        file.attrs.update(iterationEncoding="variableBased", software="WarpX")
        file["data/fields"].attrs["fieldBoundary"] = np.array(2 * ["periodic"] + 2 * ["open"], "S")
        file["data/fields/B"].attrs["timeOffset"] = 0.5


def vtkhdf_with_steps():
    test_vtkhdf_steps.write()
    with h5py.File("in.vtkhdf", "r+") as file:
        file["VTKHDF/PointData/side:left"] = 1 * (np.arange(36) < 6)
        file["VTKHDF/FieldData/side:left"] = np.c_[[2] * 5, 0:5, 1:6].ravel()
        file["VTKHDF/FieldData/side:left"].attrs["kind"] = "wall"


def vtkhdf_rectilinear():
    with h5py.File("in.vtkhdf", "w") as file:
        grid = file.create_group("VTKHDF")
        grid.attrs.update(Type=np.bytes_("RectilinearGrid"), Dimensions=[6, 5, 1])
        grid.update(XCoordinates=LINES[2][0], YCoordinates=LINES[2][1], ZCoordinates=[0.0])
        grid.update({"CellData/U": noise(3, 4, 5, 3) * [1, 1, 0], "Steps/Values": writers.TIMES})


def polyhedra():
    """In VTKHDF, and in a .vtu file with VTK's table of faces and with its earlier stream."""
    mesh = voronoi(2, 3)
    write_vtkhdf("in.vtkhdf", mesh.points, mesh.cells)
    with h5py.File("in.vtkhdf", "r+") as file:
        file["VTKHDF/CellData/U"] = noise(8, 3)
    reader = vtkHDFReader()
    reader.SetFileName("in.vtkhdf")
    reader.Update()
    vtk.write("table.vtu", reader.GetOutput(), "SetDataModeToAscii")
    streams = [[len(c), *(k for face in c for k in (len(face), *face))] for c in mesh.cells]
    old = {"faces": sum(streams, []), "faceoffsets": np.cumsum(list(map(len, streams)))}
    arrays = "".join(
        f'<DataArray type="Int64" Name="{name}" format="ascii">{" ".join(map(str, values))}'
        "</DataArray>"
        for name, values in old.items()
    )
    new = r'<DataArray[^>]*Name="(face|polyhedron)_.*?</DataArray>'
    text = re.sub(new, "", Path("table.vtu").read_text(), flags=re.S)
    Path("stream.vtu").write_text(text.replace("</Cells>", arrays + "</Cells>"))


def triangles():
    points, cells, _ = square(2)
    on_points = {"U": vtk.padded(noise(9, 2)).astype("f4"), "ids": np.arange(9)}
    data = vtk.grid(points, [*cells, [0, 1]], on_points, {"p": noise(9)}, note="text")
    data.GetPointData().SetActiveGlobalIds("ids")
    return data


def encoded(settings):
    return lambda: vtk.write("in.vtu", triangles(), *settings.split())


def pieces_with_ghosts():
    pieces = [vtk.extract(triangles(), cells) for cells in ([0, 1, 2, 3, 4], [3, 4, 5, 6, 7])]
    for piece, ghosts in zip(pieces, ([0, 0, 0, 0, 1], [1, 0, 0, 0, 0])):
        vtk.attach(piece.GetCellData(), vtkGhostType=np.array(ghosts, "u1"))
    vtk.write_pieces("in.pvtu", pieces)
    vtk.write("in_1.vtu", pieces[1], "SetDataModeToAscii")
    vtk.write_series("in.pvd", [(0, "in.pvtu"), (0.5, "in.pvtu"), (2, "in.pvtu")])


def named_side():
    data = triangles()
    vtk.attach(data.GetPointData(), **{"side:a%20b": 1 * (np.arange(9) < 3)})
    vtk.attach(data.GetFieldData(), **{"side:a%20b": np.array([2, 0, 1, 2, 1, 2])})
    vtk.write("in.vtu", data, "SetDataModeToAscii")


def dolfinx():
    shared = xdmf.include("/Xdmf/Domain/Grid[@GridType='Uniform'][1]")
    xdmf.write(
        f'<Grid Name="mesh" GridType="Uniform">{xdmf.mesh_parts("/Mesh")}</Grid>',
        xdmf.function("u", xdmf.STEPS, lambda k: shared),
    )


def fenics():
    """The times are one list, and a further Attribute is a reference."""
    first = xdmf.include("//Grid[@Name='u']/Grid[1]")
    text = xdmf.function("u", xdmf.STEPS, lambda k: first if k else xdmf.mesh_parts("/Mesh"))
    times = '<Time TimeType="List"><DataItem Dimensions="3">0 1 2</DataItem></Time>'
    text = re.sub("<Time [^>]*>", "", text).replace('"Temporal">', '"Temporal">' + times)
    copy = '<Attribute Name="w"><DataItem Reference="XML">(//Attribute/DataItem)[1]</DataItem>'
    xdmf.write(text.replace("</Attribute>", f"</Attribute>{copy}</Attribute>"))


def for_options():
    save_for_options("in.h5")


def atmosphere(write):
    return netcdf(lambda: write(*air_files.forecast()))


PROJECT, CHECK = "project_divfree in.nc", "check_mass in.nc --density rho"
CONVENTIONS = [
    (netcdf(on_a_map), "in.nc", f"{PROJECT} --frames 1:3"),
    (netcdf(on_a_map), "in.nc", f"{CHECK} --velocity u,v"),
    (netcdf(on_a_map), "in.nc", "enforce_mass in.nc --density rho"),
    (beside_the_truth, "in.nc", f"{CHECK} --reference truth.nc:rho"),
    (beside_the_truth, "truth.nc", f"{PROJECT} --reference truth.nc:u,truth.nc:v"),
    (netcdf(gaussian_globe), "in.nc", PROJECT),
    (netcdf(gaussian_globe), "in.nc", CHECK),
    (netcdf(ensemble_with_land), "in.nc", f"{PROJECT} --samples 2:4"),
    (netcdf(ensemble_with_land), "in.nc", CHECK),
    (netcdf(angles_beside_indices), "in.nc", "decompose_field in.nc"),
    (netcdf(lambda: angles_beside_indices(0.1)), "in.nc", CHECK),
    (netcdf(ocean), "in.nc", PROJECT),
    (netcdf(lambda: numbered_ocean(sgrid=False)), "in.nc", f"{PROJECT} --spacing .5,.4,.3"),
    (netcdf(lambda: numbered_ocean(sgrid=True)), "in.nc", f"{PROJECT} --spacing .5,.4,.3"),
    (roms(1), "in.nc", PROJECT),
    (roms(1.2), "in.nc", "check_mass in.nc"),
    (netcdf(pipe), "in.nc", PROJECT),
    (lambda: test_axisymmetric.as_openpmd("in.h5"), "in.h5", "check_mass in.h5"),
    (openpmd_variable_based, "in.h5", "project_divfree in.h5"),
    (vtkhdf_with_steps, "in.vtkhdf", "project_divfree in.vtkhdf"),
    (vtkhdf_rectilinear, "in.vtkhdf", "project_divfree in.vtkhdf"),
    (polyhedra, "in.vtkhdf", "project_divfree in.vtkhdf"),
    *(
        (atmosphere(write), "in.nc", "check_mass in.nc --dry-air")
        for write in (air_files.cam_joined, air_files.cmip, air_files.ifs, air_files.sigma)
    ),
    (atmosphere(air_files.named_levels), "in.nc", "enforce_mass in.nc --dry-air"),
    (atmosphere(air_files.gfdl), "in.nc", "enforce_mass in.nc --density sphum --levels pk,bk"),
]

ENCODINGS = [
    "SetDataModeToBinary SetHeaderTypeToUInt64",
    "SetDataModeToBinary SetCompressorTypeToNone SetByteOrderToBigEndian",
    "EncodeAppendedDataOff SetHeaderTypeToUInt64",
    "EncodeAppendedDataOff SetCompressorTypeToNone",
    "EncodeAppendedDataOff SetCompressorTypeToLZ4 SetByteOrderToBigEndian",
    "EncodeAppendedDataOff SetCompressorTypeToLZMA SetHeaderTypeToUInt64",
]
XML = [
    *((encoded(settings), "in.vtu", "project_divfree in.vtu") for settings in ENCODINGS),
    *((polyhedra, name, f"project_divfree {name}") for name in ("table.vtu", "stream.vtu")),
    (pieces_with_ghosts, "in_1.vtu", "decompose_field in.pvtu"),
    (pieces_with_ghosts, "in.pvtu", "decompose_field in.pvtu"),
    (pieces_with_ghosts, "in.pvd", "project_divfree in.pvd --frames 1:"),
    (named_side, "in.vtu", "project_divfree in.vtu --bc 'a b=wall'"),
    (dolfinx, "a.xdmf", "decompose_field a.xdmf"),
    (dolfinx, "a.h5", "project_divfree a.xdmf"),
    (fenics, "a.xdmf", "project_divfree a.xdmf --field u --frames 1:"),
    (dolfinx, "b.xdmf", "project_divfree a.xdmf -o b.xdmf && check_mass b.xdmf"),
]

RECORDS = [
    (for_options, "b.h5", f"{first} -o b.h5 && {second}")
    for first, second in [
        (f"project_divfree in.h5 --field u {GRID} --scale 2,3 --time t", "project_divfree b.h5"),
        (f"project_divfree in.h5 --field u {GRID} --solid sdf<-0.8", "check_mass b.h5"),
        (
            "project_divfree in.h5 --field u --axes t,c,x,y --coords x,in.h5:y --frames 1:",
            "decompose_field b.h5",
        ),
        (f"decompose_field in.h5 --field u {GRID} --bc periodic", "reconstruct_curl b.h5"),
        (
            f"enforce_mass in.h5 --density rho --axes t,x,y --spacing 1 --dt 1 -o a.h5 && "
            f"project_divfree a.h5 --field u {GRID} --offset 0,1",
            "check_mass b.h5 --density rho --velocity u",
        ),
        (
            "project_divfree in.h5 --each step_* --field u --axes c,x,y --spacing 1",
            "check_mass b.h5",
        ),
        (
            "project_divfree in.h5 --field w --axes p,c --points points --cells cells --tags tags",
            "project_divfree b.h5",
        ),
    ]
] + [
    (netcdf(gaussian_globe), "b.nc", "decompose_field in.nc -o b.nc && reconstruct_curl b.nc"),
    (roms(1), "b.nc", "decompose_field in.nc -o b.nc && reconstruct_curl b.nc"),
    (netcdf(ocean), "b.nc", "project_divfree in.nc -o b.nc && check_mass b.nc"),
    (atmosphere(air_files.cam), "b.nc", "enforce_mass in.nc --dry-air -o b.nc && check_mass b.nc"),
]
