"""Writes the samples in this folder. They stand for users' files, so never make them again.

It ran once with the package of release 0.1.0 (commit cdc7751) on PYTHONPATH, under Python 3.11.
A sample in layers.pt or projectors.pickle is (object, arguments of a call, its result).
"""

import pickle
from pathlib import Path

import divfree
import numpy as np
import torch
from divfree.torch import Curl, EnforceMass, EnforceValues, Polar, Project, Residual

HERE = Path(__file__).parent
RANDOM = np.random.default_rng(0)


def noise(*shape):
    return torch.tensor(RANDOM.standard_normal(shape))


X, Y, T = (0.2 + np.linspace(0, 1, count) ** 1.4 for count in (7, 6, 9))
GRID = dict(coords=(X[::-1], Y), location="nodes")
HOLE = np.zeros((7, 6), bool)
HOLE[3:5, 2:4] = True
POINTS = np.stack(np.meshgrid(X[:4], Y[:4], indexing="ij"), -1).reshape(-1, 2)
CELLS = [[k, k + 4, k + 5, k + 1] for k in range(11) if k % 4 < 3]
MESH = dict(points=POINTS, cells=CELLS)
CHANNEL = dict(axes="c,x,y", bc="x-=fixed,y=noslip", **GRID)
U = noise(2, 7, 6)

torch.manual_seed(0)
model = torch.nn.Sequential(
    torch.nn.Conv2d(1, 1, 3, padding=1).double(),
    EnforceValues((1, 1, 7, 6), axes="n,c,x,y", boundary="x*y", **GRID),
    Curl((1, 1, 7, 6), axes="n,c,x,y", **GRID),
    Project((1, 2, 7, 6), axes="n,c,x,y", bc="y=wall", **GRID),
).eval()
calls = {
    "model": (model, noise(2, 1, 7, 6)),
    "held": (Project(U.shape, **CHANNEL), U, noise(2, 1, 6)),
    "solid": (Project(U.shape, solid=HOLE, density=1 + HOLE + Y, solver_tol=1e-12, **CHANNEL), U),
    "faces": (
        Project(((5, 3), (4, 4)), axes="x,y", spacing="pi/4", bc={"x": "wall"}),
        (noise(5, 3), noise(4, 4)),
    ),
    "mesh": (
        Project((16, 2), axes="p,c", tags={4: [0, 1, 2, 3]}, bc={4: "noslip"}, **MESH),
        noise(16, 2),
    ),
    "mesh_curl": (Curl((16,), axes="p", **MESH), noise(16)),
    "mass": (
        EnforceMass((3, 7, 6), axes="t,x,y", min=0, mask=~HOLE, scheme="central2", **GRID),
        noise(3, 7, 6).relu(),
    ),
    "values": (
        EnforceValues((1, 9, 7), axes="n,t,x", spacing=0.1, time=T, boundary="t", initial="sin(x)"),
        noise(2, 9, 7),
    ),
    "residual": (
        Residual(
            ["u_t + v*u_y = nu*u_xx", "v_xy - sin(pi*x)*t"],
            (5, 2, 7, 6),
            axes="t,c,x,y",
            param={"nu": 0.1},
            time=T[:5],
            bc="y=periodic",
            **GRID,
        ),
        noise(5, 2, 7, 6),
    ),
    "polar": (Polar(T + 5, particle_mass=3), (0.1 * noise(2, 9)).exp(), noise(2), 0.5),
}
with torch.no_grad():
    samples = {name: (layer, given, layer(*given)) for name, (layer, *given) in calls.items()}
torch.save(samples, HERE / "layers.pt")

learnt = {"nu": torch.nn.Parameter(torch.tensor(0.1))}
(HERE / "learnt.pickle").write_bytes(
    pickle.dumps(Residual("nu*u_x", (5,), axes="x", spacing=1, param=learnt))
)

projectors = {
    "periodic": divfree.Projector(U.shape, axes="c,x,y", spacing=(1, 2), bc="periodic"),
    "solid": divfree.Projector(U.shape, solid=HOLE, **CHANNEL),
}
samples = {name: (each, [U.numpy()], each(U.numpy())) for name, each in projectors.items()}
(HERE / "projectors.pickle").write_bytes(pickle.dumps(samples))

check = divfree.check_mass([[1, 1], [2, 2]], axes="t,x", spacing=1, location="centres")
(HERE / "check.pickle").write_bytes(pickle.dumps(check))
