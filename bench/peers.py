"""Every comparison of the programs with a peer or with the base run, as one table."""

import boxes
import cut_cells
import export
import frames
import mass_figures
import obstacles
import sphere
from harness import print_comparisons

import meshes

if __name__ == "__main__":
    parts = boxes, export, frames, obstacles, cut_cells, meshes, sphere, mass_figures
    print_comparisons(*(part.comparisons for part in parts))
