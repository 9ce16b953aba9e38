"""Makes the outputs of physics networks obey conservation laws.

The functions here take and return NumPy arrays. `divfree.torch` and `divfree.jax` have the
differentiable forms. Each name is loaded on first use, so that `python -m divfree convert` works
without the compiled extension.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from divfree._errors import InputError, SolverError

if TYPE_CHECKING:
    from divfree import jax as jax
    from divfree import torch as torch
    from divfree._air import Air, check_air, enforce_air
    from divfree._air_reports import AirCheck, AirRepair
    from divfree._core import __version__ as __version__
    from divfree._mass import MassRepair, enforce_mass
    from divfree._mass_check import MassCheck, MassFinding, check_mass
    from divfree._pde import PdeCheck, check_pde
    from divfree._polar import Orbit, OrbitReport, reparam_polar
    from divfree._potentials import Parts, curl, decompose
    from divfree._project import project
    from divfree._projection import Projector
    from divfree._reports import CurlReport, DecompositionReport, ProjectionReport
    from divfree._values import ValuesReport, enforce_values
else:
    _HOMES = {
        "_air": ["Air", "check_air", "enforce_air"],
        "_air_reports": ["AirCheck", "AirRepair"],
        "_core": ["__version__"],
        "_mass": ["MassRepair", "enforce_mass"],
        "_mass_check": ["MassCheck", "MassFinding", "check_mass"],
        "_pde": ["PdeCheck", "check_pde"],
        "_polar": ["Orbit", "OrbitReport", "reparam_polar"],
        "_potentials": ["Parts", "curl", "decompose"],
        "_project": ["project"],
        "_projection": ["Projector"],
        "_reports": ["CurlReport", "DecompositionReport", "ProjectionReport"],
        "_values": ["ValuesReport", "enforce_values"],
    }

    def __getattr__(name: str) -> object:
        if name in ("jax", "torch"):
            return import_module(f"divfree.{name}")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"divfree.{home}"), name)
        raise AttributeError(f"module 'divfree' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Air",
    "AirCheck",
    "AirRepair",
    "CurlReport",
    "DecompositionReport",
    "InputError",
    "MassCheck",
    "MassFinding",
    "MassRepair",
    "Orbit",
    "OrbitReport",
    "Parts",
    "PdeCheck",
    "ProjectionReport",
    "Projector",
    "SolverError",
    "ValuesReport",
    "check_air",
    "check_mass",
    "check_pde",
    "curl",
    "decompose",
    "enforce_air",
    "enforce_mass",
    "enforce_values",
    "project",
    "reparam_polar",
]
