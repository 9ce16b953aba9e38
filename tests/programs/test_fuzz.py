"""Spoilt options and files are either used, or refused with a message for the user.

DIVFREE_FUZZ=FIRST:END chooses the cases of each kind. A case is the same on every run, and one that
fails leaves its files in a folder with its number.
"""

import contextlib
import os
import re
import shlex
import shutil
from collections import Counter
from pathlib import Path
from random import Random

import fuzz_samples as samples
import pytest
from batch import fault
from mutations import (
    mutate_bytes,
    mutate_hdf5,
    mutate_meaning,
    mutate_record,
    mutate_text,
    mutate_xml,
)
from support import ROOT, load, noise, save
from tracing import calls_on_outputs, trace

CASES = range(*map(int, os.environ.get("DIVFREE_FUZZ", "0:60").split(":")))


def with_outputs(program, *options):
    outputs = ["--csv", "out.csv"] if program.startswith("check") else ["-o", "out.h5"]
    return [program, "in.h5", *options, *outputs, "--report", "out.json"]


def spoil_command(random, command, others):
    """Changes a value, or takes an option from another command."""
    command = list(command)
    if random.random() < 0.25:
        other = random.choice(others)
        at = random.randrange(1, len(other), 2)
        if other[at] in command:
            command[command.index(other[at]) + 1] = other[at + 1]
        else:
            command += other[at : at + 2]
    else:
        at = random.randrange(2, len(command), 2)
        command[at] = mutate_text(random, command[at])
    return command


def options(commands=samples.COMMANDS):
    Path("sound").mkdir()
    samples.save_for_options("sound/in.h5")

    def complete(command):
        exports = any(word.startswith("--vtk-") for word in command)
        return with_outputs(*command, *(["--vtk", "out.pvd"] if exports else []))

    for command in commands:

        def spoil(random, folder, command=command):
            return complete(spoil_command(random, command, commands)), ""

        yield Path("sound"), complete(command), spoil


def further_options():
    return options(samples.FURTHER_COMMANDS)


def layouts():
    for number, (writer, dimension, command) in enumerate(samples.LAYOUTS):
        sound = Path(f"sound{number}")
        sound.mkdir()
        writer(sound / "in.h5", samples.U[dimension], samples.LINES[dimension])

        def spoil(random, folder, command=command):
            dry = ["--dry-run"] if random.random() < 0.1 else []
            return with_outputs(*command, *dry), mutate_hdf5(random, folder / "in.h5")

        yield sound, with_outputs(*command), spoil


def meshes():
    for number, (name, spoilt, shape) in enumerate(samples.MESHES):
        sound = Path(f"sound{number}")
        sound.mkdir()
        for file in {name, spoilt, Path(name).stem + ".h5"}:
            if (ROOT / "tests/io/meshes" / file).exists():
                shutil.copy(ROOT / "tests/io/meshes" / file, sound)
        save(sound / "in.h5", u=noise(*shape))
        command = with_outputs("project_divfree", "--field", "u", "--mesh", name)

        def spoil(random, folder, command=command, spoilt=spoilt):
            path = folder / spoilt
            if path.suffix in (".h5", ".vtkhdf"):
                return command, mutate_hdf5(random, path)
            path.write_bytes(mutate_bytes(random, path.read_bytes()))
            return command, ""

        yield sound, command, spoil


def documents():
    Path("sound").mkdir()
    samples.save_documents(Path("sound"))
    for name, spoilt in samples.DOCUMENTS:
        command = ["project_divfree", name, "-o", "out" + Path(name).suffix]

        def spoil(random, folder, command=command, spoilt=spoilt):
            path = folder / spoilt
            path.write_bytes(mutate_bytes(random, path.read_bytes()))
            return command, ""

        yield Path("sound"), command, spoil


def spoil_hdf5(random, path):
    changes = random.choice([[mutate_meaning], [mutate_meaning] * 2, [mutate_hdf5]])
    return "; ".join(change(random, path) for change in changes)


def spoil_xml(random, path):
    if path.suffix == ".h5":
        return spoil_hdf5(random, path)
    data = path.read_bytes()
    is_xml = b'encoding="raw"' not in data and random.random() < 0.8
    path.write_bytes((mutate_xml if is_xml else mutate_bytes)(random, data))
    return ""


def spoil_record(random, path):
    commands = samples.COMMANDS + samples.FURTHER_COMMANDS
    settings = [(c[at][2:], c[at + 1]) for c in commands for at in range(1, len(c), 2)]
    own = "quantity=density guessed=order guessed-ends=xy first-frame=1 new=yes folder=.. mesh=b.h5"
    own += " converted-coords=yes converted-time=yes"
    return mutate_record(random, path, settings + 4 * [pair.split("=") for pair in own.split()])


def written(batch, formats, spoil_file):
    for number, (write, spoilt, line) in enumerate(formats):
        sound = Path(f"sound{number}")
        sound.mkdir()
        with contextlib.chdir(sound):
            write()
        *earlier, command = map(shlex.split, line.split("&&"))
        for step in earlier:
            code, text = batch.run(step, sound)
            assert code == 0, (step, text)
        if not command[0].startswith("check"):
            command += ["-o", "out" + Path(command[1]).suffix]
        command += ["--report", "out.json"]

        def spoil(random, folder, command=command, spoilt=spoilt):
            return command, spoil_file(random, folder / spoilt)

        yield sound, command, spoil


def run_cases(batch, kind, sources, check=lambda folder: None):
    faults, codes = [], Counter()
    for sound, command, _ in sources:
        code, text = batch.run(command, shutil.copytree(sound, "trial"))
        if code not in (0, 1, 4):
            faults.append(f"{sound} is not sound: {command}\n{text}")
        shutil.rmtree("trial")
    assert not faults, "\n".join(faults)
    for number in CASES:
        sound, _, spoil = sources[number % len(sources)]
        folder = shutil.copytree(sound, Path(str(number)))
        command, change = spoil(Random(f"{kind} {number}"), folder)
        code, text = batch.run(command, folder)
        codes[code] += 1
        if found := fault(code, text) or (code == 0 and check(folder)):
            faults.append(f"{folder.resolve()}: {ascii(command)} {change}\n{found}")
        else:
            shutil.rmtree(folder)
    assert not faults, "\n\n".join(faults)
    # A fuzzer that spoils everything, or nothing, reaches little.
    assert len(CASES) < 60 or min(codes[0], codes[2]) > len(CASES) / 25, codes


@pytest.mark.parametrize(
    "kind",
    [options, layouts, meshes, documents, pytest.param(further_options, marks=pytest.mark.slow)],
)
def test_spoilt(batch, kind):
    run_cases(batch, kind.__name__, list(kind()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "spoil"), [("CONVENTIONS", spoil_hdf5), ("XML", spoil_xml), ("RECORDS", spoil_record)]
)
def test_spoilt_formats(batch, kind, spoil):
    import fuzz_formats  # It loads much that the quick cases do not need.

    run_cases(batch, kind, list(written(batch, getattr(fuzz_formats, kind), spoil)))


def test_a_spoilt_journal_gives_no_other_result(batch):
    Path("unbroken").mkdir()
    samples.save_for_options("unbroken/in.h5")
    sound = shutil.copytree("unbroken", Path("sound"))
    reading = "--each step_* --field u --axes c,x,y --spacing 1 --resume"
    command = with_outputs("project_divfree", *reading.split())
    calls = calls_on_outputs(trace("unbroken", command).stderr)
    trace(sound, command, next(call for call, rest in calls if "out.json" in rest and "{" in rest))
    assert " v " in (sound / "out.h5.journal.partial").read_text()

    def spoil(random, folder):
        journal = folder / "out.h5.journal.partial"
        journal.write_bytes(mutate_bytes(random, journal.read_bytes()))
        return command, ""

    def outcome(folder):
        frames = re.search(r'"frames": \{.*?\}', (folder / "out.json").read_text(), re.S)[0]
        return frames, [load(f"step_{k}/u", folder / "out.h5").tobytes() for k in range(3)]

    def check(folder):
        return outcome(folder) != outcome(Path("unbroken")) and "the result differs"

    run_cases(batch, "journal", [(sound, command, spoil)], check)
