"""Lists a program's system calls with strace, and kills it at one of them."""

import re
import subprocess
from collections import Counter

from support import BUILD

CALLS = (
    "openat,write,writev,pwrite64,ftruncate,fallocate,sendfile,copy_file_range,fchmod,fchmodat,"
    "link,mkdir,rmdir,rename,renameat,unlink,unlinkat"
)


def trace(folder, command, kill=None):
    """Laying out each result is held up for a second, after which a checkpoint is due."""
    faults = ["-e", "inject=fallocate:delay_exit=1010ms"]
    calls = f"fallocate,{kill[0]}" if kill else CALLS
    if kill:
        faults += ["-e", f"inject={kill[0]}:signal=KILL:when={kill[1]}"]
    program = [BUILD / "bin" / command[0], *command[1:]]
    return subprocess.run(
        ["strace", "-y", "-e", f"trace={calls}", *faults, *program],
        cwd=folder,
        capture_output=True,
        text=True,
    )


def calls_on_outputs(log):
    """The calls that change what is named `out`, each with its count among those of its name."""
    counts = Counter()
    for name, rest in re.findall(r"^(\w+)\((.*)", log, re.M):
        counts[name] += 1
        only_opens = name == "openat" and "O_CREAT" not in rest
        if re.search(r'["/]out[/".]', rest) and not only_opens and " = -1 " not in rest:
            yield (name, counts[name]), rest
