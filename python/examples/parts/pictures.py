"""The pictures of docs/evidence.md. Fields are the first seed's; curves are medians over seeds."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from PIL import Image

from .experiment import Array
from .heat_networks import ALPHAS, DURATION
from .kovasznay_networks import HIGH, LOW
from .orbit_networks import TIMES
from .results import Results


def page(height: float) -> Figure:
    return Figure(figsize=(11, height), dpi=90, layout="constrained")


def save(figure: Figure, path: Path) -> None:
    """Saves a figure with a palette of colours, which makes the file a third as large."""
    figure.savefig(path)
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path)


def show(panel: Axes, field: Array, norm: Normalize, colours: str) -> AxesImage:
    """Draws a field with the axes (x, y) on the box of Kovasznay flow."""
    (left, bottom, _), (right, top, _) = LOW.tolist(), HIGH.tolist()
    panel.set(xticks=[], yticks=[])
    extent = (left, right, bottom, top)
    return panel.imshow(field.T, colours, norm, origin="lower", extent=extent)


def kovasznay(results: Results) -> Figure:
    fields, figure = results.arrays[0], page(7.2)
    names = ["noisy data", "soft penalty", "stream function", "exact"]
    panels, scale = figure.subplots(3, len(names)), LogNorm(1e-4, 0.3, clip=True)
    for column, name in zip(panels.T, names, strict=True):
        before, after = fields[name], fields[f"{name}, projected"]
        differences = (before - fields["exact"], after - fields["exact"], after - before)
        for panel, difference in zip(column, differences, strict=True):
            size = np.linalg.norm(difference, axis=0).clip(min=1e-4)
            image = show(panel, size, scale, "magma")
        column[0].set_title(name.capitalize())
    labels = ["Error as predicted", "Error once projected", "The correction"]
    for panel, label in zip(panels[:, 0], labels, strict=True):
        panel.set_ylabel(label)
    figure.colorbar(image, ax=panels, shrink=0.6, label="Magnitude, over the mean flow")
    return figure


def median_curve(results: Results, name: str) -> Array:
    return np.asarray(np.median(results.stacked(name), axis=0))


def rollout(results: Results) -> Figure:
    figure = page(6.5)
    panels = figure.subplots(2, 2, sharex=True).ravel()
    titles = {
        "velocity error": "Velocity error",
        "density error": "Density error",
        "divergence": "Relative divergence",
        "drift": "Mass drift",
    }
    names = [name for name in results.variants if name.startswith("rolling")] + ["one-step, raw"]
    for panel, (key, title) in zip(panels, titles.items(), strict=True):
        for name in names:
            style = "-" if name.startswith("rolling") else "k--"
            curve = median_curve(results, f"{name}: {key}")
            panel.plot(range(1, len(curve)), curve[1:], style, label=name.capitalize())
        panel.set_title(title)
    for panel in panels[2:]:
        panel.set(yscale="log", xlabel="Step")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def orbit(results: Results) -> Figure:
    figure = page(3.8)
    panels = figure.subplots(1, 2)
    names = [name for name in results.variants if name.startswith("path")]
    titles = {"error": "Distance from the true position", "drift": "Drift of angular momentum"}
    for panel, (key, title) in zip(panels, titles.items(), strict=True):
        for name in [*names, "free force", "central energy"]:
            if not results.figures(name, "refused"):
                curve = median_curve(results, f"{name}: {key}")
                panel.semilogy(TIMES[1:], curve[1:].clip(min=1e-16), label=name.capitalize())
        panel.set(title=title, xlabel="t")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def heat_fields(results: Results) -> Figure:
    fields, figure = results.arrays[0], page(3.3)
    titles = {
        "sentence, 5 points, data only": "5 points, data only",
        "sentence, 5 points, weight 0.01": "5 points, weight 0.01",
        "sentence, no data": "Physics, no data",
        "sentence, 25 points, weight 1e6": "25 points, weight 1e6",
    }
    panels = figure.subplots(1, len(titles), sharey=True)
    exact = fields["exact"][ALPHAS.index(0.1)]
    x, t = np.linspace(0, 1, exact.shape[1]), np.linspace(0, DURATION, len(exact))
    for panel, (name, title) in zip(panels, titles.items(), strict=True):
        for frame in np.searchsorted(t, [0, 1, 3]):
            panel.plot(x, fields[name][ALPHAS.index(0.1), frame], label=f"t = {t[frame]:g}")
            panel.plot(x, exact[frame], "k:", linewidth=1)
        panel.set(title=title, xlabel="x")
    panels[0].set_ylabel("u")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def heat_gradients(results: Results) -> Figure:
    figure = page(3.5)
    titles = ["‖∇ data loss‖", "‖∇ weighted residual loss‖", "Cosine of the two"]
    panels = figure.subplots(1, len(titles))
    for weight in ("weight 0.01", "scheduled weight", "weight 1e6"):
        steps, *curves = median_curve(results, f"gradients: sentence, 25 points, {weight}").T
        for panel, curve, title in zip(panels, curves, titles, strict=True):
            panel.plot(steps, curve, label=weight.capitalize())
            panel.set(title=title, xlabel="Step")
    for panel in panels[:2]:
        panel.set_yscale("log")
    panels[2].set_ylim(-1, 1)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
