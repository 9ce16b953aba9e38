"""What an OpenFOAM case says beyond what VTK reads of it: the types of its patches."""

import gzip
import re
from pathlib import Path
from typing import Any

import numpy as np

from divfree._errors import InputError
from divfree.convert._target import Target

# No mass crosses an empty patch, or the sides of a wedge without swirl. Any type that is not listed
# is passed on as it is, so that the programs refuse it by name.
KINDS = {
    **dict.fromkeys(("wall", "mappedWall", "symmetry", "symmetryPlane", "empty", "wedge"), "wall"),
    **dict.fromkeys(("cyclic", "cyclicAMI"), "periodic"),
    **dict.fromkeys(("patch", "mapped", "mappedPatch"), ""),
}


def is_openfoam(source: Path) -> bool:
    return source.suffix.lower() == ".foam" or (source / "system/controlDict").is_file()


def is_crossed(patch: Any) -> bool:
    """Whether the flow on a patch goes mostly through it, as on an inlet typed as a wall."""
    if patch is None or "U" not in patch.cell_data:
        return False
    velocity = np.asarray(patch.cell_data["U"])
    normal = np.einsum("fc,fc->f", velocity, patch.cell_normals)
    return bool(np.abs(normal).sum() > 0.9 * np.linalg.norm(velocity, axis=1).sum())


def has_swirl(cells: Any, wedges: list[Any]) -> bool:
    """Whether the flow in a wedge has a component round the axis, which walls would remove."""
    if len(wedges) < 2 or "U" not in cells.cell_data:
        return False
    velocity = np.asarray(cells.cell_data["U"])
    around = wedges[0].cell_normals.mean(axis=0) - wedges[1].cell_normals.mean(axis=0)
    return bool(np.abs(velocity @ around).max() > 1e-4 * np.abs(velocity).max())


class OpenFoamCase:
    def __init__(self, source: Path) -> None:
        self.folder = source if source.is_dir() else source.parent
        boundary = self.folder / "constant/polyMesh/boundary"
        if boundary.is_file():
            text = boundary.read_bytes()
        elif boundary.with_suffix(".gz").is_file():
            text = gzip.decompress(boundary.with_suffix(".gz").read_bytes())
        else:
            raise InputError(
                "there is no constant/polyMesh/boundary. Reconstruct a decomposed case first; a "
                "case of several regions is not handled"
            )
        plain = re.sub(r"/\*.*?\*/|//[^\n]*", "", text.decode(errors="replace"), flags=re.DOTALL)
        # A patch's type comes before any dictionary within its entry.
        self.types = dict(re.findall(r"([^\s(){};]+)\s*\{(?:[^{}]*;)?\s*type\s+(\w+)\s*;", plain))
        self.kinds = {name: KINDS.get(kind, kind) for name, kind in self.types.items()}

    def open(self, pyvista: Any) -> Any:
        reader = pyvista.POpenFOAMReader(self.folder / "system/controlDict")
        reader.cell_to_point_creation = False  # Those values would be VTK's, not the solver's.
        reader.skip_zero_time = False
        return reader

    def require_reconstructed(self, times: list[float], target: Target) -> None:
        names = [path.name for path in self.folder.glob("processor*/[0-9]*")]
        numbers = {float(name) for name in names if re.fullmatch(r"[\d.]+(e[-+]\d+)?", name)}
        missing = sorted(numbers - set(times))
        if missing and max(times, default=0) < missing[0]:
            raise InputError(
                f"the times from {missing[0]:g} on are only in the processors' folders. Run "
                "reconstructPar first"
            )
        if missing:
            target.skip(f"{len(missing)} times", "they have not been reconstructed")

    def compare_with_flow(self, blocks: Any) -> None:
        """Takes back the kind of a wall if the flow at one time, as VTK reads it, crosses it."""
        patches = dict(zip(blocks["boundary"].keys(), blocks["boundary"], strict=True))
        for name, patch in patches.items():
            if name not in self.types:
                raise InputError(f"constant/polyMesh/boundary gives '{name}' no type. Add one")
            if self.types[name] == "wall" and is_crossed(patch):
                self.kinds[name] = "wall that U crosses"
        wedges = [name for name in patches if self.types[name] == "wedge"]
        if has_swirl(blocks["internalMesh"], [patches[name] for name in wedges]):
            self.kinds |= dict.fromkeys(wedges, "wedge with swirl")
