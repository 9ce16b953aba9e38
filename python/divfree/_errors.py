"""The exceptions and warnings that the package and its compiled core raise."""

import inspect
import warnings


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy."""


class SolverError(RuntimeError):
    """A solve failed or missed its tolerance."""


def warn(message: str) -> None:
    """Warns at the line that called into the package, however deep inside it this is."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__", "").split(".")[0] == "divfree":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)
