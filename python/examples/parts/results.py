"""Reads back what the seeds of an example wrote."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .experiment import Array


class Results:
    def __init__(self, folder: Path) -> None:
        paths = sorted(folder.glob("*/figures.json"))
        if not paths:
            raise SystemExit(f"{folder} has no results; run {folder.name}.py first")
        self.summaries = [json.loads(path.read_text()) for path in paths]
        if len({summary["effort"] for summary in self.summaries}) > 1:
            raise SystemExit(f"the seeds in {folder} differ in --effort; remove the stale ones")
        self.arrays = [dict(np.load(path.with_name("arrays.npz"))) for path in paths]
        self.variants: list[str] = list(self.summaries[0]["variants"])

    def figures(self, variant: str, key: str) -> list[Any]:
        """Returns the figure of each seed, or an empty list if the variant has no such figure."""
        rows = [summary["variants"].get(variant, {}) for summary in self.summaries]
        return [row[key] for row in rows if key in row]

    def stacked(self, name: str) -> Array:
        """Returns the arrays of all seeds, stacked along a new first axis."""
        return np.stack([arrays[name] for arrays in self.arrays])
