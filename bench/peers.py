"""Every comparison of project_divfree with a peer, as one table."""

import boxes
import frames
import obstacles
import sphere
from harness import print_comparisons

import meshes

if __name__ == "__main__":
    print_comparisons(*(part.comparisons for part in (boxes, frames, obstacles, meshes, sphere)))
