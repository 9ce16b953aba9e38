"""Runs many commands in one process of tests/tools/batch.cpp."""

import os
import re
import resource
import subprocess

from support import LISTING_LEAKS, SANITIZED, TOOLS

MEGABYTES = 4096
INTERNAL = re.compile(
    r"std::|_M_|::at|basic_string|bad optional|filesystem error|json\.exception|out of memory|"
    r"cannot write|PETSc:|HDF5-DIAG|argument not found|format string|^\S*$"
)


def fault(code, text):
    """What is wrong with the end of a run on bad input, if anything."""
    messages = re.findall(r"^error: (.*)", text, re.M)
    if code in (0, 1, 4) and not messages:
        return None
    if code not in (2, 3) or len(messages) != 1:
        return f"exit code {code}: {text[:3000]}"
    return messages[0] if INTERNAL.search(messages[0]) else None


def limit_memory():
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES << 20, MEGABYTES << 20))


class Batch:
    """A command that ends the process gets that exit code, and the next one a new process."""

    def __init__(self):
        self.process = None

    def run(self, command, folder="."):
        """Returns the exit code and all that was printed."""
        limits = f"{os.environ.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={MEGABYTES}"
        leaks = f"{os.environ.get('LSAN_OPTIONS', '')}:detect_leaks=1"
        self.process = self.process or subprocess.Popen(
            [*LISTING_LEAKS, f"ASAN_OPTIONS={limits}", f"LSAN_OPTIONS={leaks}", TOOLS / "batch"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            preexec_fn=limit_memory,
        )
        words = [os.path.abspath(folder), *command]
        self.process.stdin.write(b"".join(os.fsencode(word) + b"\0" for word in words) + b"\n")
        self.process.stdin.flush()
        text = ""
        for line in self.process.stdout:
            if line.startswith(b"\0"):
                return int(line[1:]), text
            text += line.decode(errors="replace")
        self.process.communicate()
        code, self.process = self.process.returncode, None
        return code, text

    def close(self):
        if self.process:
            text = self.process.communicate()[0].decode(errors="replace")
            code, self.process = self.process.returncode, None
            assert (code, text) == (0, ""), text
