"""The layers' mathematics as a framework's own operations, on the device of its arrays.

The core supplies every stencil, mode and weight. This package only applies them, through a Backend
for PyTorch or for JAX. It imports neither: see `torch_backend` and `jax_backend`.
"""

from divfree._native.backend import Backend
from divfree._native.curl import NativeCurl, native_curl
from divfree._native.mass import NativeMass
from divfree._native.projection import LONGEST_DENSE_AXIS, NativeProjection, native_projection

__all__ = [
    "LONGEST_DENSE_AXIS",
    "Backend",
    "NativeCurl",
    "NativeMass",
    "NativeProjection",
    "native_curl",
    "native_projection",
]
