"""Example 1: a physics-informed network for Kovasznay flow at Reynolds numbers of 15 to 65."""

from collections.abc import Sequence
from typing import Any, TypeVar

import divfree
import divfree.torch
import numpy as np
import torch
from parts.experiment import Array, Figures, Run, main, write_datasets
from parts.kovasznay_networks import (
    HIGH,
    LOW,
    StreamNetwork,
    VelocityNetwork,
    exact_flow,
    inner_points,
    side_points,
)
from parts.pinn import BalancedSum
from parts.training import mean_square, minimise
from torch import Tensor

STEPS = 1500
RATE = 1e-2
X, Y = (np.linspace(float(LOW[a]), float(HIGH[a]), n) for a, n in enumerate((73, 97)))
REYNOLDS = np.array([20.0, 40.0, 60.0])
NODES = torch.tensor(np.stack(np.meshgrid(REYNOLDS, X, Y, indexing="ij"), -1)).roll(-1, -1)
EXACT = exact_flow(NODES).movedim(-1, 1).numpy()
REFERENCE = EXACT[:, :2]
GRID: dict[str, Any] = {"coords": (X, Y), "location": "nodes"}
MOMENTUM = ["u*u_x + v*u_y + p_x - (u_xx + u_yy)/re", "u*v_x + v*v_y + p_y - (v_xx + v_yy)/re"]
PROJECTIONS: dict[str, dict[str, Any]] = {
    "projected": {},
    "projected with central4": {"scheme": "central4"},
    "true sides": {"bc": "fixed", "balance": True},
    "false walls": {"bc": "wall"},
}

Network = TypeVar("Network", bound=VelocityNetwork)


def fit_equations(run: Run, kind: type[Network], balanced: bool) -> Network:
    run.reseed()
    network = kind()
    balance = BalancedSum(network)

    def loss(step: int) -> Tensor:
        terms = network.losses(inner_points(192), side_points(24))
        return balance(terms, step) if balanced else torch.stack(terms).sum()

    minimise(network, loss, run.scaled(STEPS), RATE)
    return network


def fit_noisy_samples(run: Run) -> VelocityNetwork:
    """Fits 600 velocities whose noise is 5% of the mean flow, without any physics."""
    run.reseed()
    network, points = VelocityNetwork(), inner_points(600)
    samples = exact_flow(points)[:, :2] + 0.05 * torch.randn(len(points), 2)

    def loss(_: int) -> Tensor:
        return mean_square(network.velocity(points) - samples)

    minimise(network, loss, run.scaled(STEPS // 5), RATE)
    return network


def on_grid(network: VelocityNetwork) -> Array:
    """Returns the network's values with the axes (Reynolds number, (u, v, p), x, y)."""
    return torch.stack(network.flow(NODES.float().requires_grad_()), 1).detach().double().numpy()


def norm(field: Array) -> float:
    return float(np.sqrt(np.trapezoid(np.trapezoid(field**2, Y), X).sum()))


def projector(**options: Any) -> divfree.Projector:
    return divfree.Projector(REFERENCE.shape, axes="n,c,x,y", **GRID, **options)


def measure(velocity: Array, pressure: Array | None, balances: divfree.Projector) -> Figures:
    """Returns the figures of a flow. Its mass drift is the largest net outflow of the box, divided
    by the inflow, which is 2."""
    u, v = velocity[:, 0], velocity[:, 1]
    outflow = np.trapezoid(u[:, -1] - u[:, 0], Y) + np.trapezoid(v[..., -1] - v[..., 0], X)
    figures = {
        "error": norm(velocity - REFERENCE) / norm(REFERENCE),
        "divergence": float(np.max(balances.divergence(velocity))),
        "central2 divergence": float(np.max(projector().divergence(velocity))),
        "drift": float(np.abs(outflow).max() / 2),
    }
    if pressure is not None:
        flow = torch.tensor(np.concatenate([velocity, pressure], 1))
        residual = divfree.torch.Residual(MOMENTUM, flow.shape, axes="n,c,x,y", **GRID)
        figures["momentum"] = float(residual(flow, re=torch.tensor(REYNOLDS)).sqrt())
    return figures


def compare(run: Run, name: str, flow: Array, projections: Sequence[str]) -> None:
    """Records a flow before and after each projection. Each projection's own scheme measures the
    divergence of its result."""
    velocity, pressure = flow[:, :2], flow[:, 2:] if flow.shape[1] == 3 else None
    run.record(name, measure(velocity, pressure, projector()))
    run.arrays[name] = velocity[1].astype(np.float32)
    for projection in projections:
        project = projector(**PROJECTIONS[projection])
        held = REFERENCE if projection == "true sides" else None
        corrected = np.asarray(project(velocity, boundary_values=held))
        run.record(f"{name}, {projection}", measure(corrected, pressure, project))
        run.arrays[f"{name}, {projection}"] = corrected[1].astype(np.float32)


def example(run: Run) -> None:
    """Compares a soft penalty, projection afterwards and a stream function on Kovasznay flow."""
    noisy = on_grid(fit_noisy_samples(run))[:, :2]
    compare(run, "noisy data", noisy, ["projected", "true sides"])
    unbalanced = on_grid(fit_equations(run, VelocityNetwork, balanced=False))
    compare(run, "soft penalty with equal weights", unbalanced, ["projected"])
    balanced = on_grid(fit_equations(run, VelocityNetwork, balanced=True))
    compare(run, "soft penalty", balanced, list(PROJECTIONS))

    network = fit_equations(run, StreamNetwork, balanced=True)
    flow = on_grid(network)
    compare(run, "stream function", flow, ["projected"])
    stream = network.stream_and_pressure(NODES.float())[0].detach().double().numpy()
    flow[:, :2] = divfree.curl(stream[:, None], axes="n,c,x,y", **GRID)
    compare(run, "stream function, discrete curl", flow, [])
    compare(run, "exact", EXACT, ["projected", "projected with central4"])

    write_datasets(
        run.folder / "kovasznay.h5",
        prediction=noisy.astype(np.float32),
        reference=REFERENCE.astype(np.float32),
        x=X,
        y=Y,
        reynolds=REYNOLDS,
    )


if __name__ == "__main__":
    main("kovasznay", example)
