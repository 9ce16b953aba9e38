"""The peak memory of the largest rank on five million tetrahedra, as more ranks share them."""

import tempfile
from pathlib import Path

from harness import print_header, print_row, project

import meshes

CELLS_ALONG = 94

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        meshes.write_duct(folder / "in.h5", CELLS_ALONG)
        options = f"{meshes.OPTIONS} --bc noslip,x=open --samples :1"
        print_header(f"{6 * CELLS_ALONG**3:,} tetrahedra", "Largest rank", "Over one rank's")
        peaks = {ranks: max(project(folder, options, ranks).rank_bytes) for ranks in (1, 8)}
        for ranks, peak in peaks.items():
            print_row(f"Ranks: {ranks}", f"{peak / 1e9:.2f} GB", f"{peak / peaks[1]:.2f}")
