"""Keeps a library's crash from ending the converter without a word.

SciPy's reader of MATLAB files and VTK's of OpenFOAM cases both crash on some damaged files.
"""

import multiprocessing
from collections.abc import Callable
from pathlib import Path

from divfree._errors import InputError


def in_own_process(work: Callable[[], list[str]], source: Path) -> list[str]:
    """Returns what `work` returns as it reads `source`, or raises what it raises."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        receiver.close()
        try:
            sender.send(work())
        except Exception as error:
            sender.send(error)

    process = multiprocessing.get_context("fork").Process(target=run)
    with sender:
        process.start()
    try:
        outcome: list[str] | Exception = receiver.recv()
    except EOFError:
        raise InputError(
            f"the library that reads '{source}' crashed or ran out of memory. If a file is cut "
            "short or damaged, copy or save it again"
        ) from None
    finally:
        process.kill()
        process.join()
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
