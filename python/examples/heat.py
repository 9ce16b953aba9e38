"""Example 3: the heat equation, with its diffusivity stated in a sentence."""

from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from parts.experiment import Array, Figures, Run, main, write_datasets
from parts.heat_networks import (
    ALPHAS,
    DURATION,
    FieldNetwork,
    Points,
    PrescribedNetwork,
    StageNetwork,
    exact,
    rod_residual,
    rod_values,
)
from parts.programs import report_of
from parts.prompts import UNSEEN_WORDINGS, WORDINGS, SentenceEncoder
from parts.training import minimise, weight_gradient
from torch import Tensor

STEPS = 1500
RATE = 2e-3
COLLOCATION = 24  # The number of collocation points for each α, drawn anew at every step.
DATA_COUNTS = (5, 10, 25)  # The numbers of data points for each α.
# How far the corrections that prescribe values reach. The first is the default.
REACHES = (0.25, 1.0)
UNSEEN_ALPHAS = (0.03, 0.075, 0.15)
X, T = np.linspace(0, 1, 49), np.linspace(0, DURATION, 101)
GRID = torch.tensor(X), torch.tensor(T)

# A schedule maps the fraction of training done to the residual's weight.
Schedule = Callable[[float], float]
WEIGHTS: dict[str, Schedule] = {
    "data only": lambda _: 0.0,
    "weight 0.01": lambda _: 0.01,
    "scheduled weight": lambda done: 0.01 * 1000**done,
    "weight 1e6": lambda _: 1e6,
}


@cache
def codes() -> dict[str, Tensor]:
    encode = SentenceEncoder()
    return {
        "sentence": encode(WORDINGS[:1], ALPHAS),
        "six wordings": encode(WORDINGS, ALPHAS),
        "number": torch.tensor(ALPHAS).reshape(1, -1, 1),
        "reworded": encode(UNSEEN_WORDINGS, ALPHAS),
        "unseen sentence": encode(WORDINGS[:1], UNSEEN_ALPHAS),
        "unseen number": torch.tensor(UNSEEN_ALPHAS).reshape(1, -1, 1),
    }


def fit_data(run: Run, code: str, data: Points, weight: Schedule) -> tuple[FieldNetwork, Array]:
    """Returns the trained network, and a history whose rows hold the step, ‖∇ data loss‖, ‖∇
    weighted residual loss‖ and the cosine between those two gradients."""
    run.reseed()
    network, steps = FieldNetwork(codes()[code]), run.scaled(STEPS)
    log = []

    def loss(step: int) -> Tensor:
        misfit, factor = network.data_loss(data), weight(step / steps)
        if factor == 0:
            return misfit
        physics = factor * network.residual_loss(COLLOCATION)
        if step % 25 == 0:
            a, b = (weight_gradient(term, network).double() for term in (misfit, physics))
            log.append([step, a.norm(), b.norm(), a @ b / (a.norm() * b.norm())])
        return misfit + physics

    minimise(network, loss, steps, RATE)
    return network, np.array(log)


def fit_physics(run: Run, code: str) -> FieldNetwork:
    run.reseed()
    network = FieldNetwork(codes()[code])

    def loss(_: int) -> Tensor:
        return network.residual_loss(COLLOCATION) + network.conditions_loss(COLLOCATION)

    minimise(network, loss, run.scaled(STEPS), RATE)
    return network


def fit_through_layers(run: Run, reach: float) -> PrescribedNetwork:
    """Trains on the residual alone, by finite differences on a coarse grid."""
    run.reseed()
    network = PrescribedNetwork(codes()["sentence"], reach)
    x, t = GRID[0][::4], GRID[1][::5]
    prescribe, residual = rod_values(x, t, reach), rod_residual(x, t)

    def loss(_: int) -> Tensor:
        return residual(prescribe(FieldNetwork.on_grid(network, network.codes, x, t)[0]))

    minimise(network, loss, run.scaled(STEPS), RATE)
    return network


def fit_step(run: Run) -> StageNetwork:
    run.reseed()
    network = StageNetwork(codes()["sentence"])
    minimise(network, lambda _: network.step_loss(COLLOCATION), run.scaled(STEPS), RATE)
    return network


def predict(network: FieldNetwork | StageNetwork, given: Tensor) -> Array:
    with torch.no_grad():
        return network.on_grid(given, *GRID).numpy()


def truth(alphas: tuple[float, ...] = ALPHAS) -> Array:
    alpha = torch.tensor(alphas, dtype=torch.float64)[:, None, None]
    return exact(alpha, torch.tensor(X), torch.tensor(T)[:, None]).numpy()


def rmse(u: Array, alphas: tuple[float, ...] = ALPHAS) -> float:
    return float(np.sqrt(np.mean((u - truth(alphas)) ** 2)))


def heat_drift(u: Array) -> float:
    """Returns the largest change of ∫u dx that the flux through the ends does not explain, relative
    to the initial heat 2/π."""
    u_x = np.gradient(u, X, axis=-1, edge_order=2)
    inflow = np.array(ALPHAS)[:, None] * (u_x[..., -1] - u_x[..., 0])
    gained = np.cumsum((inflow[:, 1:] + inflow[:, :-1]) / 2 * np.diff(T), axis=1)
    heat = np.asarray(np.trapezoid(u, X))
    return float(np.abs(heat[:, 1:] - heat[:, :1] - gained).max() * np.pi / 2)


def judge(u: Array) -> Figures:
    """In the time τ = αt all four fields obey u_τ = u_xx, so one call of check_pde serves."""
    datasets = {
        f"alpha_{alpha}/{name}": values
        for alpha, field in zip(ALPHAS, u, strict=True)
        for name, values in {"u": field, "x": X, "tau": alpha * T}.items()
    }
    with TemporaryDirectory() as folder:
        report = report_of(
            "check_pde",
            write_datasets(Path(folder) / "fields.h5", **datasets),
            "--each alpha_* --field u --axes t,x --coords x --time tau --equation u_t-u_xx "
            "--initial sin(pi*x) --boundary 0 --tol 0.1",
        )
    checks = ("residual", "initial", "boundary")
    return {
        "rmse": rmse(u),
        "residual": float(rod_residual(*GRID)(torch.tensor(u).double()).sqrt()),
        "drift": heat_drift(u),
        "verdict": report["verdict"],
        "violated": [check for check in checks if report[check]["verdict"] == "violation"],
        "trivial": report["trivial"],
    }


def other_prompts(network: FieldNetwork | StageNetwork, code: str) -> Figures:
    """Scores the network on other prompts than it was trained on. Swapped prompts state the α's in
    reverse order, and are scored against the true α's."""
    unseen = codes()["unseen number" if code == "number" else "unseen sentence"]
    figures = {
        "swapped": rmse(predict(network, network.codes[:1].flip(1))),
        "unseen alpha": rmse(predict(network, unseen), UNSEEN_ALPHAS),
    }
    if code != "number":
        figures["reworded"] = rmse(predict(network, codes()["reworded"]))
    return figures


def record(run: Run, name: str, network: FieldNetwork | StageNetwork, code: str) -> None:
    run.arrays[name] = u = predict(network, network.codes[:1])[0]
    run.record(name, judge(u) | other_prompts(network, code))


def example(run: Run) -> None:
    """Trains heads for the heat equation on a frozen DistilBERT, with and without physics."""
    plan = [
        (code, count, weight)
        for count in DATA_COUNTS
        for code, weight in [
            ("sentence", "data only"),
            ("sentence", "weight 0.01"),
            ("sentence", "scheduled weight"),
            ("number", "data only"),
            ("number", "weight 0.01"),
        ]
    ] + [("six wordings", 25, "weight 0.01"), ("sentence", 25, "weight 1e6")]
    run.reseed()
    points = Points.random(max(DATA_COUNTS))
    for code, count, weight in plan:
        data = points.first(count)
        name = f"{code}, {count} points, {weight}"
        network, run.arrays[f"gradients: {name}"] = fit_data(run, code, data, WEIGHTS[weight])
        record(run, name, network, code)
    for code in ("sentence", "number"):
        record(run, f"{code}, no data", fit_physics(run, code), code)
    for reach in REACHES:
        name = f"sentence, no data, layers of reach {reach:g}"
        record(run, name, fit_through_layers(run, reach), "sentence")
    record(run, "sentence, no data, Runge-Kutta", fit_step(run), "sentence")
    for count, reach in product(DATA_COUNTS, REACHES):
        name = f"sentence, {count} points, data only"
        prescribed = rod_values(*GRID, reach)(torch.tensor(run.arrays[name])).numpy()
        run.record(f"{name}, values enforced with reach {reach:g}", judge(prescribed))
    run.arrays["exact"] = truth().astype(np.float32)
    run.record("exact", judge(run.arrays["exact"]))

    shown = ALPHAS.index(0.1)
    write_datasets(
        run.folder / "heat.h5",
        trained=run.arrays["sentence, no data"][shown],
        collapsed=run.arrays["sentence, 25 points, weight 1e6"][shown],
        reference=run.arrays["exact"][shown],
        x=X,
        t=T,
    )


if __name__ == "__main__":
    main("heat", example)
