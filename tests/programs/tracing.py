"""Lists a program's system calls with strace, and kills it at one of them."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from support import BUILD, launcher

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


def calls_of_ranks(command, calls, ranks=1):
    """Runs a command, and returns the log of some system calls for each of its processes."""
    program, *words = command.split()
    logs = Path("strace")
    logs.mkdir(exist_ok=True)
    tracer = ["strace", "-y", "-s0", "-ff", "-o", logs / "log", "-e", f"trace={calls}"]
    result = subprocess.run(
        [*launcher(ranks), *tracer, BUILD / "bin" / program, *words], capture_output=True, text=True
    )
    assert result.returncode in (0, 1, 4), result.stderr
    texts = [path.read_text() for path in logs.iterdir()]
    for path in logs.iterdir():
        path.unlink()
    return texts


def bytes_read(log, name):
    """How much a process has read from the files whose names end like this."""
    pattern = rf"^p?read\w*\(\d+<[^>]*{re.escape(name)}>.* = (\d+)$"
    return sum(map(int, re.findall(pattern, log, re.M)))


def calls_on_outputs(log):
    """The calls that change what is named `out`, each with its count among those of its name."""
    counts = Counter()
    for name, rest in re.findall(r"^(\w+)\((.*)", log, re.M):
        counts[name] += 1
        only_opens = name == "openat" and "O_CREAT" not in rest
        if re.search(r'["/]out[/".]', rest) and not only_opens and " = -1 " not in rest:
            yield (name, counts[name]), rest
