"""Sound inputs and commands, for the fuzzer to spoil."""

import shlex

import air_files
import h5py
import layout_writers as writers
import meshio
import numpy as np
import vtk_writers as vtk
from flows import STEPS, flow, grid_lines
from mesh_support import square
from support import mesh, noise, save

LINES = {2: grid_lines((6, 5)), 3: grid_lines((5, 4, 6))}
U = {dimension: flow(lines) for dimension, lines in LINES.items()}


def save_for_options(path):
    x, y = lines = grid_lines((9, 8))
    u, t = flow(lines), np.linspace(0, 2, 12)
    points, cells, _ = square(3)
    save(
        path,
        **{f"step_{k}/u": frame for k, frame in enumerate(u)},
        **dict(u=u, truth=u, rho=2 + u[:, 0] / 9, x=x, y=y, t=writers.TIMES, sdf=mesh(x, y)[0]),
        **dict(points=points, cells=cells, tags=1 * (points[:, 0] == 0), w=noise(16, 2)),
        **dict(orbit=np.stack([np.cos(t), np.sin(t)], -1), clock=t),
    )
    with h5py.File(path, "r+") as file:
        file.attrs["t"] = writers.TIMES


GRID = "--axes t,c,x,y --spacing 1/8,0.1875"
COMMANDS = [
    shlex.split(line)
    for line in f"""
project_divfree --field u[c=0:2] {GRID} --origin -1,2**-1 --bc x=periodic,y-=open --dt 0.25
project_divfree --field u --axes t,c,x,y --coords x*0.5,in.h5:y --time @t --frames 1:-1
project_divfree --field u {GRID} --scale 2,3 --offset 0,1 --reference truth[c=1,0] --scheme central2
project_divfree --field u {GRID} --bc x-=fixed --location nodes --boundary-values 4*y*(1-y),0
project_divfree --field u {GRID} --solid sdf<-0.8 --location centres --weight rho
project_divfree --field u {GRID} --density rho --time t --location faces --faces high
project_divfree --field u {GRID} --solid sdf<-0.8 --scheme box --surface staircase --norm volume
project_divfree --field u {GRID} --location nodes --bc y=noslip --spread on --ends numpy
project_divfree --field step_%T/u --axes c,x,y --spacing 1 --vtk-frames 0:3:2 --vtk-stride 2
project_divfree --each step_* --field u --axes c,x,y --spacing 1 --vtk-fields velocity,correction
project_divfree --field w --axes p,c --points points --cells cells --tags tags --bc 1=fixed
project_divfree --field w --axes p,c --points points[c=0:2] --shape 4,4 --solver-tol 1e-8
check_mass --density rho --velocity u {GRID} --time t --mass 3.5 --tol 0.1
enforce_mass --density rho --axes n,x,y --samples 0:2 --spacing 1 --mass t --min 0 --method nearest
enforce_values --field rho --axes t,x,y --spacing 1/8 --dt 1 --boundary x*t --initial 0 --blend 0.3
enforce_values --field u {GRID} --symmetry x,y=odd --location centres
check_pde --field rho --axes t,x,y --coords x,y --time t --equation u_t=a*(u_xx+u_y) --param a=0.1
check_pde --field u {GRID} --dt 1 --equation burgers --param nu=1/9 --initial sin(x),0 --boundary 0
reconstruct_curl --field rho --axes t,x,y --spacing 1 --bc periodic --endpoint distinct --name a/b
decompose_field --field u {GRID} --bc periodic --name parts
reparam_polar --position orbit --axes t,c --time clock --angular-momentum 1 --phi0 pi/60 --mu 1
""".strip().splitlines()
]
# Formulas, and the options of curved and staggered grids.
FURTHER_COMMANDS = [
    shlex.split(line)
    for line in f"""
project_divfree --field u {GRID} --geometry axisymmetric --radial y --location centres --bc y+=wall
project_divfree --field u --axes n,c,x,y --spacing 40,20 --origin 0,-70 --geometry sphere
project_divfree --field u {GRID} --geometry sphere --origin 0,9 --planet-radius 1e3 --mask sdf>-0.8
project_divfree --field u {GRID} --location faces --faces x=low,y=high --crop x=1,y=2 --source rho
check_mass --density rho --momentum u {GRID} --dt 1 --reference rho --reference-flow truth
enforce_mass --density rho {GRID} --dt 1 --mass budget --velocity u --max 3
enforce_values --field rho --axes t,x,y --spacing 1 --neumann x*t --initial y**2 --blend-time 0.5
enforce_values --field u {GRID} --location nodes --bc x=fixed --boundary y,0 --neumann 0,x>0?1:pi
check_pde --field rho --axes t,x,y --coords x,y --dt 1 --equation u_t-u_xxyy=f --forcing f=rho
check_pde --field u {GRID} --dt 1 --equation burgers --param nu=1 --neumann 0 --tol 0.5
check_pde --field u {GRID} --dt 1 --equation u_x+v_y,v_tt=a*u**2 --param a=2*pi --reference truth
check_pde --field w --axes p,c --points points --cells cells --equation u_xx+v_y=x --boundary x,y
reparam_polar --position orbit --axes t,c --time clock --keep path --particle-mass 2
""".strip().splitlines()
]


def pyclaw(path, u, lines):
    with h5py.File(path, "w") as file:
        file["patch1/q"] = 5 + u[0]
        file["patch1"].attrs.update(num_eqn=2, dimensions=["x", "y"], t=0.5)
        file["patch1"].attrs.update({"x.delta": 1, "y.delta": 2, "x.lower": 0, "y.lower": 1})


def pyro(path, u, lines):
    with h5py.File(path, "w") as file:
        file.attrs["time"] = 0.5
        file.create_group("grid").attrs.update(ng=4, nx=6, ny=5, xmin=0, xmax=1, ymin=0, ymax=2)
        for axis, values in zip("xy", u[0]):
            file[f"state/{axis}-velocity/data"] = values
            file[f"state/{axis}-velocity"].attrs["xlb"] = "periodic"


def plain_mesh(path, u, lines):
    points, cells, _ = square(3)
    save(path, points=points, cells=cells, velocity=noise(16, 2))


def well_with_sides(path, u, lines):
    writers.well(path, u, lines, [("x", "PERIODIC", []), ("y", "WALL", [0, -1])])


def atmosphere(write):
    return lambda path, u, lines: write(*air_files.forecast()).to_netcdf(path)


# A writer, the dimension, and a command that reads its file.
LAYOUTS = [
    *(
        (writer, dimension, ["project_divfree"])
        for writer in (
            *(writers.well, writers.pdebench_compressible, writers.dedalus, writers.openpmd),
            *(writers.netcdf, writers.xarray_labelled, writers.matlab, writers.vtkhdf),
            *(writers.plain_parts, writers.plain_prediction, writers.plain_steps),
        )
        for dimension in (2, 3)
    ),
    (writers.jhtdb, 3, ["project_divfree"]),
    (writers.plain_points, 2, ["project_divfree"]),
    (plain_mesh, 2, ["project_divfree"]),
    (pyro, 2, ["project_divfree"]),
    (pyclaw, 2, ["check_mass"]),
    (well_with_sides, 2, ["project_divfree", "--location", "centres"]),
    (writers.pdebench_samples, 2, ["project_divfree", "--field", "data"]),
    (lambda path, u, lines: writers.pdebench_incompressible(path, u), 2, ["project_divfree"]),
    (lambda path, u, lines: writers.pdebench_incompressible(path, u, 2), 2, ["project_divfree"]),
    (lambda path, u, lines: writers.pdearena(path, u, STEPS), 2, ["project_divfree"]),
    (lambda path, u, lines: writers.openpmd(path, u, lines, yee=True), 2, ["project_divfree"]),
    (writers.netcdf, 2, ["project_divfree", "--frames", "1:"]),
    (writers.netcdf, 2, ["decompose_field"]),
    (writers.dedalus, 2, ["project_divfree", "--dtype", "f64", "--frames", ":2"]),
    (writers.pdebench_compressible, 2, ["check_mass"]),
    (atmosphere(air_files.cmip), 2, ["check_mass", "--dry-air"]),
    (atmosphere(air_files.ace), 2, ["enforce_mass", "--dry-air"]),
    (atmosphere(air_files.pressure_levels), 2, ["enforce_mass", "--dry-air"]),
]

# A mesh of tests/io/meshes, the file that is spoilt, and the shape of a field on its nodes.
MESHES = [
    ("strip.msh", "strip.msh", (7, 2)),
    ("floor_complete.msh", "floor_complete.msh", (12, 2)),
    ("floor_incomplete.msh", "floor_incomplete.msh", (11, 2)),
    *(
        (f"solids_{name}.msh", f"solids_{name}.msh", (15, 3))
        for name in ("22", "22_binary", "41", "41_binary", "41_parts")
    ),
    ("strip_inline.xdmf", "strip_inline.xdmf", (7, 2)),
    ("floor_complete.xdmf", "floor_complete.xdmf", (12, 2)),
    ("series.xdmf", "series.xdmf", (7, 2)),
    ("facets.xdmf", "facets.xdmf", (7, 2)),
    ("facets.xdmf", "facets.h5", (7, 2)),
    ("strip.xdmf", "strip.h5", (7, 2)),
    ("strip.vtkhdf", "strip.vtkhdf", (7, 2)),
    ("strip.vtu", "strip.vtu", (7, 2)),
    ("strip_appended.vtu", "strip_appended.vtu", (7, 2)),
]

# An input that save_documents writes, and the file that is spoilt.
DOCUMENTS = [
    *(("in.pvd", name) for name in ("in.pvd", "in.pvtu", "in_0.vtu", "in_1.vtu")),
    *((name, name) for name in ("text.vtu", "raw.vtu", "in.xdmf")),
]


def save_documents(folder):
    points, cells, _ = square(2)
    arrays = {"U": vtk.padded(noise(9, 2)), "p": noise(9)}
    data = vtk.grid(points, cells, arrays, {"part": np.arange(8)}, TimeValue=np.ones(1))
    vtk.write(folder / "text.vtu", data, "SetDataModeToAscii")
    vtk.write(folder / "raw.vtu", data, "EncodeAppendedDataOff", "SetCompressorTypeToLZ4")
    vtk.write_pieces(folder / "in.pvtu", [vtk.extract(data, range(k, 8, 2)) for k in (0, 1)])
    vtk.write_series(folder / "in.pvd", [(0, "in.pvtu"), (0.5, "in.pvtu")])
    with meshio.xdmf.TimeSeriesWriter(folder / "in.xdmf", "XML") as writer:
        writer.write_points_cells(points, [("triangle", cells)])
        for time in (0, 0.5):
            writer.write_data(time, arrays)
