"""The wheel, away from the checkout and the build."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT

pytestmark = pytest.mark.slow

USE = """
import numpy as np, divfree
v = divfree.project(np.random.default_rng(0).random((2, 9, 8)), axes="c,x,y", spacing=1)
print(abs(np.gradient(v[0], axis=0) + np.gradient(v[1], axis=1))[1:-1, 1:-1].max() < 1e-12)
print(*{line.split()[-1] for line in open("/proc/self/maps")})
"""


def test_the_wheel_works_on_its_own(tmp_path):
    pip = [sys.executable, "-m", "pip", "-q"]
    # Beside the main build, even relative paths are the same, and a compiler cache hits.
    folder = f"--config-settings=build-dir={BUILD.resolve()}-wheel"
    subprocess.run([*pip, "wheel", "--no-build-isolation", "--no-deps", folder, ROOT], check=True)
    (wheel,) = Path().glob("divfree-*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", "site", wheel], check=True)
    environment = {**os.environ, "PYTHONPATH": "site"}
    printed = subprocess.check_output([sys.executable, "-c", USE], env=environment, text=True)
    verdict, *loaded = printed.split()
    assert verdict == "True"
    ours = {Path(path).parent for path in loaded if Path(path).name.startswith("libdivfree")}
    assert ours == {tmp_path / "site/divfree"}
    assert not any("libvtk" in path for path in loaded)
    assert Path("site/divfree/py.typed").exists() and Path("site/divfree/_core.pyi").exists()
