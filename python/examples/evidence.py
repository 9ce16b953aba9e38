"""Rewrites the tables of docs/evidence.md, and draws its pictures, from the examples' results."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from parts import pictures
from parts.experiment import RESULTS, ROOT
from parts.results import Results
from parts.tables import by_variant, markdown, middle, spread, tally, worst

EXAMPLES = ("kovasznay", "rollout", "orbit", "heat", "cylinder")
# Published figures for the set-up of heat.py, which the runs are compared with.
PUBLISHED_RMSE = {
    "data only": {5: 0.161, 10: 0.068, 25: 0.042},
    "weight 0.01": {5: 0.068, 10: 0.043, 25: 0.029},
}


def heat_by_count(heat: Results) -> str:
    counts = list(PUBLISHED_RMSE["data only"])
    rows = [
        [f"Published, {training}", *(f"{rmse:g}" for rmse in figures.values())]
        for training, figures in PUBLISHED_RMSE.items()
    ]
    for pattern in (name.replace(" 5 ", " {} ") for name in heat.variants if " 5 " in name):
        cells = [spread(heat.figures(pattern.format(count), "rmse")) for count in counts]
        rows.append([pattern.replace(" {} points,", "").capitalize(), *cells])
    return markdown(["RMSE", *(f"{count} points" for count in counts)], rows)


def cylinder(results: Results) -> str:
    scored = ("velocity", "vorticity", "wall shear", "cylinder shear")
    errors = {key.capitalize(): (key, spread) for key in scored}
    return by_variant(results, {**errors, "Divergence": ("divergence", worst)})


def cost(name: str, results: Results) -> list[str]:
    seconds = [summary["cpu_seconds"] for summary in results.summaries]
    return [f"`{name}.py`", str(len(seconds)), f"{sum(seconds) / len(seconds):.0f} s"]


def tables(results: dict[str, Results]) -> dict[str, str]:
    heat = results["heat"]
    conservation = {"Divergence": ("divergence", worst), "Mass drift": ("drift", worst)}
    shown = [name for name in heat.variants if not re.search(" (5|10) points", name)]
    prompted = [name for name in shown if re.search("0.01$|no data$", name)]
    return {
        "cost": markdown(
            ["Script", "Seeds", "CPU time for one seed"], (cost(*item) for item in results.items())
        ),
        "kovasznay": by_variant(
            results["kovasznay"],
            {"Error": ("error", spread), **conservation, "Momentum": ("momentum", middle)},
        ),
        "rollout": by_variant(
            results["rollout"],
            {
                "Velocity error, step 10": ("early error", middle),
                "Velocity error, step 200": ("velocity error", spread),
                "Density error, step 200": ("density error", spread),
                **conservation,
            },
        ),
        "orbit": by_variant(
            results["orbit"],
            {
                "Error": ("error", spread),
                "Drift of L": ("drift", worst),
                "Drift of energy": ("energy drift", worst),
            },
        ),
        "cylinder": cylinder(results["cylinder"]),
        "heat by count": heat_by_count(heat),
        "heat": by_variant(
            heat,
            {
                "RMSE": ("rmse", spread),
                "Residual": ("residual", middle),
                "Heat drift": ("drift", worst),
                "`check_pde`": ("verdict", tally),
            },
            shown,
        ),
        "prompts": by_variant(
            heat,
            {
                "As trained": ("rmse", middle),
                "Swapped": ("swapped", middle),
                "Reworded": ("reworded", spread),
                "Unseen α": ("unseen alpha", spread),
            },
            prompted,
        ),
    }


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=RESULTS, help="the examples' --output")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/evidence.md")
    arguments = parser.parse_args(words)
    results = {name: Results(arguments.results / name) for name in EXAMPLES}

    made = tables(results)
    page = re.sub(
        r"^(<!-- table: (.+) -->\n)(\|.*\n)*",
        lambda place: f"{place[1]}{made[place[2]]}\n",
        arguments.page.read_text(encoding="utf-8"),
        flags=re.MULTILINE,
    )
    arguments.page.write_text(page, encoding="utf-8")

    folder = arguments.page.with_suffix("")
    folder.mkdir(exist_ok=True)
    pictures.save(pictures.kovasznay(results["kovasznay"]), folder / "kovasznay.png")
    pictures.save(pictures.rollout(results["rollout"]), folder / "rollout.png")
    pictures.save(pictures.orbit(results["orbit"]), folder / "orbit.png")
    pictures.save(pictures.heat_fields(results["heat"]), folder / "heat.png")
    pictures.save(pictures.heat_gradients(results["heat"]), folder / "gradients.png")


if __name__ == "__main__":
    main()
