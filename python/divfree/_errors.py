"""The exceptions that the package and its compiled core raise."""


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy."""


class SolverError(RuntimeError):
    """A solve failed or missed its tolerance."""
