"""A run that is killed harms nothing, and --resume finishes it."""

import json
import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from kepler import evenly, kepler
from support import BUILD, TOOLS, assert_close, launcher, load, noise, project, refusal, run, save

OPTIONS = "--field u --axes t,c,x,y --spacing 1 --mask mask --report report.json"


def write(path, seed, **storage):
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        file.create_dataset("u", data=noise(50, 2, 96, 96, seed=seed), **storage)
        file["mask"] = noise(50, 96, 96, seed=seed) > -2.5


def interrupt(
    arguments, journal, text, ranks=1, how=signal.SIGKILL, victims=1, program="project_divfree"
):
    """Kills the last ranks at the first checkpoint that leaves `text` in the journal."""
    settings = {"JOURNAL": journal, "TEXT": text, "RANK": ranks - victims, "SIGNAL": int(how)}
    result = subprocess.run(
        [
            *launcher(ranks),
            *("env", f"LD_PRELOAD={TOOLS / 'libinterrupter.so'}"),
            *(f"INTERRUPT_{name}={value}" for name, value in settings.items()),
            *(BUILD / "bin" / program, *arguments.split()),
        ],
        capture_output=True,
        timeout=120,
    )
    assert result.returncode in (-how, 128 + how), result.stderr
    assert text in Path(journal).read_text()


def remove_locks():
    """Removes a killed run's locks, which even a run that is refused would clear away."""
    for lock in Path().rglob("*.partial.lock"):
        lock.unlink()


def figures():
    report = json.loads(Path("report.json").read_text())
    return report, np.array([report["frames"]["change"], report["frames"]["frame"]])


@pytest.mark.parametrize(
    ("ranks", "victims", "then", "how"),
    [
        (1, 1, 2, signal.SIGKILL),
        pytest.param(2, 1, 1, signal.SIGTERM, marks=pytest.mark.slow),
        pytest.param(3, 3, 2, signal.SIGKILL, marks=pytest.mark.slow),
    ],
)
def test_a_killed_run_harms_nothing_and_resumes_to_the_same_result(ranks, victims, then, how):
    write("in.h5", 0)
    command = f"in.h5 {OPTIONS} -o out.h5 --vtk out.pvd --vtk-frames ::7"
    assert run(command).returncode == 0
    expected, (_, table) = load(), figures()
    save("out.h5", earlier=1)
    kept = {path: path.read_bytes() for path in map(Path, ("in.h5", "out.h5", "out.pvd"))}
    interrupt(f"{command} --overwrite", "out.h5.journal.partial", " v ", ranks, how, victims)
    assert all(path.read_bytes() == content for path, content in kept.items())

    remove_locks()
    assert "other options" in refusal(f"{command} --overwrite --resume --dtype f64")
    assert "exists" in refusal(f"{command} --resume")
    assert run(f"{command} --resume --overwrite", then).returncode == 0
    report, resumed_table = figures()
    assert 0 < report["resumed"] < 50
    assert_close(load(), expected, 1e-8)
    assert_close(resumed_table, table, 1e-8)
    assert Path("out.pvd").read_bytes() == kept[Path("out.pvd")]
    assert not list(Path().rglob("*.partial*"))


@pytest.mark.slow
def test_samples_on_several_axes_resume_to_the_same_result():
    save(u=noise(3, 2, 2, 7, 96, 96), mask=noise(3, 2, 7, 96, 96) > -2.5)
    options = "--field u --axes n,c,t,n,x,y --spacing 1 --mask mask"
    whole = project(options, output="whole.h5")
    command = f"in.h5 -o out.h5 --overwrite --report report.json {options}"
    interrupt(command, "out.h5.journal.partial", " v ")
    resumed = project(f"{options} --resume")
    assert 0 < resumed["resumed"] < 42
    assert resumed["frames"]["labels"] == whole["frames"]["labels"]
    assert_close(load(), load(path="whole.h5"), 1e-8)


@pytest.mark.slow
def test_a_compressed_series_resumes_past_its_whole_files_unless_an_input_changed():
    for k in (0, 1, 2):
        write(f"s{k}.h5", k, compression="lzf")
    command = f"s0.h5 s1.h5 s2.h5 {OPTIONS} -o out/ --resume"
    interrupt(command, "out/s0.h5.journal.partial", "closed 0\nwhole")
    assert not list(Path("out").glob("*.h5"))
    remove_locks()
    stamp = os.stat("s2.h5").st_mtime_ns
    os.utime("s2.h5", ns=(stamp, stamp + 10**9))
    assert "input has changed" in refusal(command)
    os.utime("s2.h5", ns=(stamp, stamp))
    assert run(command, 2).returncode == 0
    assert figures()[0]["resumed"] >= 50
    for k in (0, 1, 2):
        assert (
            project("", source=f"out/s{k}.h5", program="check_mass")["divergence"]["value"] < 1e-9
        )


@pytest.mark.parametrize(("ranks", "then"), [(1, 2), pytest.param(2, 1, marks=pytest.mark.slow)])
def test_killed_orbits_resume_to_the_same_result(ranks, then):
    """Each group is a batch of its own, and each trajectory runs through both files."""
    times, groups = evenly(20, 100), 40
    x = kepler(times)[0] + 0.01 * noise(groups, 2, len(times), 2)
    for name, part in {"a.h5": slice(300), "b.h5": slice(300, None)}.items():
        save(name, t=times[part], **{f"g{k}/x": x[k, :, part] for k in range(groups)})
    command = "a.h5 b.h5 --each g* --position x --time /t --axes n,t,c --report report.json"

    def finish(folder, options="", ranks=1):
        arguments = f"{command} -o {folder}/ --vtk {folder}/v.pvd {options}"
        assert run(arguments, ranks, "reparam_polar").returncode == 0
        results = [
            load(f"g{k}/{name}", f"{folder}/{file}.h5").tolist()
            for k in range(groups)
            for name in ("position", "velocity")
            for file in "ab"
        ]
        lines = {path.name: path.read_bytes() for path in Path(folder).rglob("*.vtp")}
        assert len(lines) == 2 * groups
        return json.loads(Path("report.json").read_text()), results, lines

    expected, *files = finish("whole")
    arguments = f"{command} -o out/ --vtk out/v.pvd"
    interrupt(arguments, "out/a.h5.journal.partial", " v ", ranks, program="reparam_polar")
    assert not list(Path("out").glob("*.h5"))
    report, *resumed_files = finish("out", "--resume", then)
    assert 0 < report["resumed"] < 2 * groups
    assert report["samples"] == expected["samples"]
    assert resumed_files == files
    assert not list(Path().rglob("*.partial*"))


def test_the_estimate_counts_the_operators_of_a_very_long_axis():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (2, 10**6, 4), "f4")
    report = project("--field u --axes c,x,y --spacing 1 --dry-run --ranks 16")
    assert 2500 < report["megabytes_per_rank"] < 3500  # One rank was seen to take 2.8 GB.


def test_a_dry_run_estimates_for_ranks_that_are_not_there():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (3, 2048, 2048, 2048), "f4", chunks=(1, 64, 64, 64))
    options = "--field u --axes c,x,y,z --spacing 1 --bc periodic --dry-run --ranks"
    sizes = [project(f"{options} {ranks}")["megabytes_per_rank"] for ranks in (512, 1024, 4096)]
    assert sizes == pytest.approx(
        [116.6 + 80 * planes * 2048**2 / 1e6 for planes in (4, 2, 1)], abs=1
    )


def test_the_estimate_allows_for_an_export_of_one_array_after_another():
    with h5py.File("in.h5", "w") as file:
        file.create_dataset("u", (3, 256, 256, 256), "f8")
    options = "--field u --axes c,x,y,z --spacing 1 --bc periodic --dry-run"
    plain, exporting = (
        project(f"{options} {export}")["megabytes_per_rank"] for export in ("", "--vtk out.pvd")
    )
    assert 700 < exporting - plain < 1000  # An export was seen to take 0.8 GB more.


def test_link_cycles_end():
    save(u=noise(2, 9, 8), x=np.arange(9), y=np.arange(8))
    with h5py.File("in.h5", "r+") as file:
        file["soft"], file["other"] = h5py.SoftLink("/other"), h5py.SoftLink("/soft")
        file["outer"] = h5py.ExternalLink("in.h5", "/outer")
        file.create_group("group")["hard"] = file["/"]
    project("")
    assert "soft" in refusal("in.h5 --field soft -o new.h5")
