"""The exceptions, and the library's messages in the words of Python."""

import re


class InputError(ValueError):
    """Bad usage or input. The message names the cause and the remedy."""


class SolverError(RuntimeError):
    """A solve failed or missed its tolerance."""


_SPELLINGS = {
    r"\bgiven after --": "in PETSC_OPTIONS",
    r"-- (-pc_type.*)": r'PETSC_OPTIONS="\1" in the environment',
    r"--balance\b": "balance=True",
    r"--(scheme|method|keep) (spectral|central\d|staggered|box|nearest|radius|path)": r'\1="\2"',
    r"--(spread|norm|ends|surface) (o[nf]+|volume|numpy|staircase)\b": r'\1="\2"',
    r"--bc (\S+=\w+)": r'bc="\1"',
}


def from_library(is_input: bool, message: str) -> Exception:
    """The exception for a fault of the library, with keywords in place of options."""
    for option, keyword in _SPELLINGS.items():
        message = re.sub(option, keyword, message)
    message = re.sub(r"--([a-z][\w-]*)", lambda name: f"`{name[1].replace('-', '_')}`", message)
    return InputError(message) if is_input else SolverError(message)
