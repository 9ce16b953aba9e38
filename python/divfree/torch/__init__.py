"""PyTorch layers without parameters. They compute in float64, and their derivatives are exact."""

from divfree.torch._fields import Curl, Project
from divfree.torch._mass import EnforceMass
from divfree.torch._polar import Polar
from divfree.torch._residual import Residual
from divfree.torch._values import EnforceValues

__all__ = ["Curl", "EnforceMass", "EnforceValues", "Polar", "Project", "Residual"]
