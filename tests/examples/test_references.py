"""The solutions and losses that the examples treat as the truth."""

import numpy as np
import torch
from parts import channel_solver, flow_solver, heat_networks, kovasznay_networks, orbit_networks
from parts.pinn import BalancedSum
from parts.runge_kutta import interpolation, tableau
from parts.training import slopes


def test_two_gauss_stages_have_the_known_tableau():
    times, weights = tableau(2)
    root = np.sqrt(3) / 6
    np.testing.assert_allclose(times, [0.5 - root, 0.5 + root])
    np.testing.assert_allclose(weights, [[0.25, 0.25 - root], [0.25 + root, 0.25], [0.5, 0.5]])


def test_one_gauss_step_follows_the_fastest_decay_between_its_stages():
    rate = max(heat_networks.ALPHAS) * np.pi**2 * heat_networks.DURATION
    times, weights = tableau(8)
    stages = np.linalg.solve(np.eye(8) + rate * weights[:-1], np.ones(8))
    t = np.linspace(0, 1, 50)
    values = interpolation(np.append(0, times), t) @ np.append(1, stages)
    np.testing.assert_allclose(values, np.exp(-rate * t), atol=2e-3)


def test_an_empty_channel_keeps_its_parabola_while_a_sine_decays():
    y, height = channel_solver.Y, channel_solver.LENGTH[1]
    steady = channel_solver.FORCE / (2 * channel_solver.VISCOSITY) * y * (height - y)
    sine = np.sin(4 * np.pi * y / height)
    last = channel_solver.trajectory(0 * y, np.stack([steady + sine, 0 * y]), 10)[-1]
    decay = np.exp(-channel_solver.VISCOSITY * (4 * np.pi / height) ** 2)
    np.testing.assert_allclose(last, [steady + decay * sine, 0 * y, 0 * y], atol=0.01)


def test_the_channels_advection_is_that_of_a_carried_wave():
    x = channel_solver.X
    velocity = np.stack([np.ones_like(x), np.sin(np.pi * x / 2)])
    diffusion = channel_solver.VISCOSITY * (np.pi / 2) ** 2 * velocity[1]
    wanted = -np.pi / 2 * np.cos(np.pi * x / 2) - diffusion
    np.testing.assert_allclose(channel_solver.acceleration(velocity)[1], wanted, atol=0.005)


def test_slopes_differentiates_every_output():
    x = torch.rand(5, dtype=torch.float64, requires_grad=True)
    values = torch.stack([x.sin(), x**3], -1)
    torch.testing.assert_close(slopes(slopes(values, x), x), torch.stack([-x.sin(), 6 * x], -1))


def test_the_heat_losses_vanish_for_the_solution_only():
    class Solution(heat_networks.FieldNetwork):
        def values(self, codes, case, x, t):
            return heat_networks.exact(codes.flatten()[case], x, t)

    alphas = torch.tensor(heat_networks.ALPHAS).reshape(1, -1, 1)
    assert Solution(alphas).residual_loss(50) < 1e-12
    assert Solution(alphas).conditions_loss(50) < 1e-12
    assert Solution(2 * alphas).residual_loss(50) > 1e-3


def test_the_kovasznay_losses_vanish_for_the_solution():
    class Solution(kovasznay_networks.VelocityNetwork):
        def flow(self, points):
            return kovasznay_networks.exact_flow(points).unbind(-1)

    inner, sides = kovasznay_networks.inner_points(50), kovasznay_networks.side_points(5)
    assert max(Solution().losses(inner.double(), sides.double())) < 1e-20


def test_balanced_terms_pull_equally_hard():
    model = torch.nn.Linear(1, 1)
    terms = [100 * model.weight.sum(), 2 * model.bias.sum()]
    BalancedSum(model, memory=0.0)(terms, step=0).backward()
    torch.testing.assert_close(model.weight.grad.sum(), model.bias.grad.sum())


def test_the_solver_carries_a_density_along_a_decaying_shear():
    """ω = sin y gives u = cos y exp(−νt), which at first moves ρ = sin x at the rate −u cos x."""
    x, y = torch.meshgrid(
        *2 * [torch.arange(flow_solver.FINE) * 2 * np.pi / flow_solver.FINE], indexing="ij"
    )
    modes = torch.fft.rfft2(torch.stack([y.sin(), x.sin()])[None], norm="forward")
    expected = -y.cos() * x.cos() - flow_solver.DIFFUSIVITY * x.sin()
    change = flow_solver.to_grid(flow_solver.rate(modes))[0, 1]
    torch.testing.assert_close(change, expected, atol=1e-4, rtol=0)
    u = flow_solver.trajectories(modes, 10)[0, -1, 0]
    decay = np.exp(-flow_solver.VISCOSITY * 10 * flow_solver.FRAME_TIME)
    shear = decay * (flow_solver.SPACING * torch.arange(flow_solver.SIZE)).cos()
    torch.testing.assert_close(u, shear.expand_as(u), atol=1e-5, rtol=0)


def test_leapfrog_with_newtons_force_follows_keplers_orbit():
    class Newton(orbit_networks.ForceNetwork):
        def forward(self, position):
            return -position / position.norm(dim=-1, keepdim=True) ** 3

    momentum = torch.tensor([1.0, 1.2])
    position, _ = Newton().orbits(momentum)
    torch.testing.assert_close(position, orbit_networks.kepler(momentum), atol=0.02, rtol=0)
