"""Public data with masks, body-fitted points and meshes."""

import zipfile

import numpy as np
import pytest
from support import REAL, assert_close, load, noise, project, save
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkOpenFOAMReader


def test_an_aorta_hardly_moves_and_a_noisy_copy_gets_closer():
    source = REAL / "flow4d_aorta_highres.h5"
    truth, mask = np.array([load(name, source) for name in "uvw"]), load("mask", source)
    inside = mask > 0.5

    def distance(path):
        field = np.array([load(name, path) for name in "uvw"])
        return np.linalg.norm((field - truth)[:, inside]) / np.linalg.norm(truth[:, inside])

    options = "--field u,v,w --axes t,x,y,z --spacing 0.59375 --mask mask"
    project(options, 2, source)
    assert distance("out.h5") < 0.005
    assert_close(load("u")[~inside], truth[0][~inside], 0)
    noisy = truth + 0.2 * np.std(truth[:, inside]) * noise(*truth.shape)
    save(mask=mask, **dict(zip("uvw", noisy)))
    project(options)
    assert distance("out.h5") < 0.9 * distance("in.h5")


@pytest.mark.parametrize(
    ("options", "bound"), [("--shape 50,200 --bc y=fixed", 3e-4), ("--bc fixed,x=open", 5e-4)]
)
def test_the_flow_rate_along_an_aneurysm_evens_out(options, bound):
    prediction = np.load(REAL / "nn_aneurysm_pred.npz")
    truth = np.load(REAL / "nn_aneurysm_cfd_truth.npz")["U"][:, 0]
    save(**prediction)
    project(f"--field U --coords x,y {options}", 2)

    def spread(u):
        rates = np.trapezoid(u.reshape(50, 200), prediction["y"].reshape(50, 200), axis=0)
        return np.ptp(rates) / abs(rates.mean())

    before, after = prediction["U"][:, 0], load("U")[:, 0]
    assert spread(before) > 9e-3
    assert spread(after) < bound
    assert np.linalg.norm(after - truth) <= np.linalg.norm(before - truth)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("name", "nodes", "sides", "inlet", "outlet"),
    [
        ("cylinder_gmsh41.msh", 5432, "400=fixed,100=noslip,300=noslip,500=noslip", "400", "200"),
        ("cylinder_gmsh22_order2.msh", 7345, "inlet=fixed,wall=noslip", "inlet", "outlet"),
    ],
)
def test_inflow_equals_outflow_past_a_cylinder(name, nodes, sides, inlet, outlet, ranks):
    save(u=[1, 0] + 0.2 * noise(nodes, 2))
    flux = project(f"--field u --mesh {REAL / name} --bc {sides}", ranks)["flux"]
    assert flux[inlet]["after"] < -1
    assert flux[outlet]["after"] == pytest.approx(-flux[inlet]["after"], rel=1e-8)


def test_openfoams_cavity_is_the_problem_of_its_quadrilaterals():
    zipfile.ZipFile(REAL / "openfoam_cavity.zip").extractall()
    reader = vtkOpenFOAMReader()
    reader.SetFileName("OpenFOAM/cavity/case.foam")
    reader.UpdateInformation()
    reader.UpdateTimeStep(1.5)
    grid = reader.GetOutput().GetBlock(0)
    points = vtk_to_numpy(grid.GetPoints().GetData())
    cells = vtk_to_numpy(grid.GetCells().GetConnectivityArray()).reshape(-1, 8)
    u = vtk_to_numpy(grid.GetCellData().GetArray("U")).astype(float)
    front = cells[points[cells, 2] == 0].reshape(-1, 4)
    offsets = points[front] - points[front].mean(axis=1, keepdims=True)
    front = np.take_along_axis(front, np.arctan2(offsets[..., 1], offsets[..., 0]).argsort(), 1)
    options = "--field u --points points --cells cells --bc wall"
    save(u=u[:, :2], points=points[:, :2], cells=front)
    project(options, output="flat.h5")
    save(u=u, points=points, cells=cells)
    assert project(options, 2)["change"] > 0
    assert_close(load(), np.c_[load(path="flat.h5"), u[:, 2]], 1e-9)
