"""A run is killed at its system calls that change a file, each in turn."""

import json
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py
import pytest
from support import SANITIZED, assert_close, load, noise, run
from tracing import calls_on_outputs, trace

pytestmark = pytest.mark.slow

COMMAND = [
    *("project_divfree", "s0.h5", "s1.h5", "--each", "g*", "--field", "u", "--axes", "c,x,y"),
    *("--spacing", "1", "-o", "out/", "--vtk", "out/v.pvd", "--report", "out/report.json"),
    "--resume",
]


def write_inputs(folder, seed):
    """A checkpoint can fall between two groups. Compression takes a result through scratch."""
    folder.mkdir(exist_ok=True)
    for k, compression in enumerate(["gzip", None]):
        with h5py.File(folder / f"s{k}.h5", "w", libver=("v110", "v110")) as file:
            for g in (0, 1):
                values = noise(2, 6, 5, seed=seed + 2 * k + g)
                file.create_dataset(f"g{g}/u", data=values, compression=compression)


def content(path):
    """A file's content, less what differs between runs: times, and the record of the command."""
    if path.suffix == ".h5":
        return [load(f"g{g}/u", path).tobytes() for g in (0, 1)]
    if path.suffix == ".json":
        return json.loads(path.read_text())["frames"]
    return path.read_bytes()


def files(folder):
    return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def contents(folder):
    return {name: content(path) for name, path in files(folder).items()}


def kill_everywhere(batch, start, command, is_wanted):
    """Returns, for each kill, what the run that resumed printed."""
    earlier = {name: path.read_bytes() for name, path in files(start).items()}
    unbroken = trace(shutil.copytree(start, Path("unbroken")), command)
    assert unbroken.returncode == 0, unbroken.stderr
    expected = contents(Path("unbroken"))
    kills = [kill for kill, rest in calls_on_outputs(unbroken.stderr) if is_wanted(kill[0], rest)]
    folders = [shutil.copytree(start, Path(f"{name}_{count}")) for name, count in kills]
    with ThreadPoolExecutor(8) as pool:
        killed = list(pool.map(trace, folders, [command] * len(kills), kills))
    printed = []
    for folder, result, (call, _) in zip(folders, killed, kills):
        # MPI's own writes vary in number, so the last of a run may not be reached.
        if call == "write" and result.returncode == 0:
            continue
        assert result.returncode == -signal.SIGKILL, folder
        named = {name: path for name, path in files(folder).items() if ".partial" not in str(name)}
        assert set(named) >= {name for name in earlier if ".partial" not in str(name)}, folder
        for name, path in named.items():
            is_kept = path.read_bytes() == earlier.get(name)
            assert is_kept or (name.parts[0] == "out" and content(path) == expected[name]), path
        is_complete = set(named) == set(expected) and not list(folder.rglob("*.partial"))
        if is_complete and "--overwrite" not in command:
            for leftover in [*folder.rglob("*.partial.lock"), *folder.rglob("*.partial.run")]:
                leftover.unlink()
        else:
            code, text = batch.run(command, folder)
            assert code == 0, (folder, text)
            printed.append(text)
        assert contents(folder) == expected, folder
    assert sum(result.returncode == 0 for result in killed) <= len(kills) // 10
    return printed


def test_a_run_over_an_earlier_result(batch):
    start = Path("start")
    write_inputs(start, 10)
    assert batch.run(COMMAND, start)[0] == 0
    write_inputs(start, 0)
    previous = None

    def is_wanted(name, rest):
        """Of writes in a row to one file, the first stands for all. The longer run under the
        sanitizers takes every one, but for the hundred in which VTK writes a frame."""
        nonlocal previous
        file = re.search(r"<(.*?)>", rest)[1] if "write" in name else None
        is_repeat, previous = file and file == previous, file
        return not is_repeat or (SANITIZED and not file.endswith(".vtr"))

    printed = kill_everywhere(batch, start, [*COMMAND, "--overwrite"], is_wanted)
    ways = {re.search(r"^Resumed +(\w+)", text, re.M)[1] for text in printed}
    assert ways == {"no", "1", "3", "the"}


def test_naming_the_outputs_resumes_without_overwrite(batch):
    write_inputs(Path("start"), 0)
    printed = kill_everywhere(batch, Path("start"), COMMAND, lambda name, rest: name == "rename")
    assert len(printed) == 6 and all("had finished" in text for text in printed)


@pytest.fixture
def interrupted():
    """A killed run with one frame in its journal, and the export of the second cut short."""
    write_inputs(Path("start"), 0)
    log = trace(shutil.copytree("start", "probe"), COMMAND).stderr
    kill = next(
        kill
        for kill, rest in calls_on_outputs(log)
        if "write" in kill[0] and "frame_g1_000000" in rest
    )
    assert trace("start", COMMAND, kill).returncode == -signal.SIGKILL
    return Path("start")


def test_a_resumed_run_is_killed_as_it_takes_over(batch, interrupted):
    printed = kill_everywhere(
        batch, interrupted, COMMAND, lambda name, rest: "journal" in rest or "unlink" in name
    )
    assert any("1 frames were done" in text for text in printed)


def test_other_ranks_leave_no_cut_file_in_the_export(interrupted):
    """Two ranks take each file, and write each frame in pieces."""
    result = run(COMMAND[1:], 4, cwd=interrupted)
    assert result.returncode == 0, result.stderr
    exported = list(interrupted.glob("out/v_vtk/*"))
    assert len(exported) == 1 + 3 * 3
    assert all(b"</VTKFile>" in path.read_bytes() for path in exported)
    assert_close(load("g1/u", "start/out/s0.h5"), load("g1/u", "probe/out/s0.h5"))
