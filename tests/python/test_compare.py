"""python -m divfree compare, on reports that check_mass wrote."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from batch import Batch
from divfree import InputError
from divfree.compare import compare
from divfree.compare._charts import charts_of
from divfree.compare._models import load
from support import BUILD, ROOT, mesh, noise, save, snapshot

HOSTILE = ["<b>=1+1", "$x_1$ & 50%", "=1+1", "_a|*b*\\[c]\n--"]
LOSSES = np.array([0.1, 0.2, 0.6])  # The share of its mass that each sample loses in unit time.


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    times = np.arange(5) / 4
    loss, t, x, y = mesh(LOSSES, times, *2 * [np.arange(16) * np.pi / 8])
    truth, u = 1 + 0 * x, np.stack([np.sin(y), np.sin(x)], axis=2)
    leaky = 1 - loss * t
    save(
        folder / "in.h5",
        truth=truth,
        other=2 * truth,
        leaky=leaky,
        broken=np.where((loss > 0.5) & (t > 0.6), np.nan, leaky),
        u=u,
        noisy=u + noise(*u.shape) / 20,
        apart=times + [[0], [0.1], [5]],
    )
    density = "--axes n,t,x,y --reference truth --density"
    flow = "--axes n,t,c,x,y --dt 0.25 --reference u --velocity"
    commands = {
        "good": f"{density} truth --dt 0.25",
        "leaky": f"{density} leaky --dt 0.25",
        "broken": f"{density} broken --dt 0.25",
        "short": f"{density} leaky --dt 0.25 --frames 0:3",
        "single": f"{density} leaky --dt 0.25 --frames 4",
        "apart": f"{density} leaky --time apart",
        "numbered": "--axes n,t,x,y --density leaky --reference other --tol 0.5",
        "exact": f"{flow} u",
        "noisy": f"{flow} noisy --tol 1e-6",
        "dry": f"{density} truth --dry-run",
    }
    batch = Batch()
    for name, options in commands.items():
        grid = f"--spacing {np.pi / 8} --bc periodic --endpoint distinct --report {name}.json"
        code, text = batch.run(shlex.split(f"check_mass in.h5 {grid} {options}"), folder)
        assert code in (0, 1, 4), text
    batch.close()
    return folder


@pytest.fixture(autouse=True)
def with_reports(reports, in_own_folder):
    shutil.copytree(reports, ".", dirs_exist_ok=True)


def files(*names):
    return [Path(f"{name}.json") for name in names]


def table(*names, **options):
    compare(files(*names), ["t.csv"], overwrite=True, **options)
    with open("t.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def chart(key, *names):
    return next(c for c in charts_of(load(files(*names), None)) if c.key == key)


def command(*words):
    words = [sys.executable, "-m", "divfree", "compare", *words]
    return subprocess.run(words, capture_output=True, text=True)


def test_the_table_has_verdicts_and_figures_at_the_last_common_time():
    good, leaky, short = table("good", "leaky", "short")
    assert [row["Verdict"] for row in (good, leaky)] == ["pass", "violation"]
    assert (good["Model"], good["Samples"], float(good["Drift"])) == ("good", "3", 0)
    assert float(leaky["Drift"]) == pytest.approx(0.6) and leaky["Drift verdict"] == "violation"
    assert float(leaky["Density error"]) == float(short["Density error"]) == pytest.approx(0.1)


def test_reports_of_one_name_are_one_model_and_one_truth_is_one_reference():
    names = ["A", "A", "B", "B", "B"]
    a, b, reference = table("good", "exact", "good", "noisy", "leaky", names=names)
    assert (a["Verdict"], a["Samples"], b["Verdict"], b["Samples"]) == (
        "pass",
        "3",
        "violation",
        "6",
    )
    assert float(a["Flow error"]) == 0 < float(b["Flow error"])
    assert (reference["Model"], reference["Verdict"], reference["Drift"]) == ("Reference", "", "")
    assert float(reference["Kinetic energy"]) == pytest.approx(2 * np.pi**2)


def test_reports_that_are_not_alike_are_said_to_be_so():
    assert "Note" not in compare(files("good", "leaky", "short", "exact"))
    text = compare(files("good", "numbered"))
    assert all(words in text for words in ("different references", "tolerances", "number their"))


def test_files_of_one_name_in_two_folders_stay_two_models():
    Path("b").mkdir()
    shutil.copy("leaky.json", "b/good.json")
    assert [row["Model"] for row in table("good", "b/good")] == ["good.json", "b/good.json"]


def test_a_band_is_the_median_and_the_range_of_the_finite_samples():
    drift = chart(("drift",), "leaky", "broken")
    whole, broken = drift.bands.values()
    np.testing.assert_allclose([whole.low, whole.median, whole.high], np.outer(LOSSES, whole.x))
    assert not whole.is_broken.any() and list(broken.x[broken.is_broken]) == [0.75, 1]
    assert (broken.median[-1], broken.high[-1]) == pytest.approx((0.15, 0.2))
    (row,) = table("broken")
    assert row["Drift"] == "nan" and float(row["Density error"]) == pytest.approx(0.2)


def test_a_model_with_nan_gets_a_note():
    good, broken = load(files("good", "broken"), None).models
    assert not any("not finite" in note for note in good.notes)
    assert "values that are not finite spoil 1 of its samples" in broken.notes


@pytest.mark.frameworks
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("peak", [1.2, 200, 1e30])
def test_a_model_that_blows_up_leaves_the_others_apart(sign, peak):
    from divfree.compare._charts import Band, Chart
    from divfree.compare._drawing import Pen, draw
    from matplotlib.figure import Figure

    t = np.linspace(0, 1, 40)
    curves = [sign * y for y in (1 + 0 * t, 1 - t / 2, peak**t**4)]
    bands = {k: Band(t, y, y, y, t < 0) for k, y in enumerate(curves)}
    axes = Figure().add_subplot()
    draw(
        axes,
        Chart(("momentum",), "", "", "", "time", False, bands, {}, None),
        3 * [Pen("k", (), 1, 1)],
    )
    axes.figure.draw_without_rendering()
    heights = (axes.transData - axes.transAxes).transform([(1, y[-1]) for y in curves])[:, 1]
    assert abs(heights[0] - heights[1]) > 0.05
    assert (axes.get_yscale() == "linear") == (peak < 2)
    assert (0 < heights[2] < 1) == (peak < 1e3)


@pytest.mark.frameworks
def test_a_small_leak_shows_beside_a_total_that_blows_up():
    from divfree.compare._charts import TOTALS, Band, Chart
    from divfree.compare._drawing import choose_scale
    from matplotlib.figure import Figure

    t = np.linspace(0, 1, 40)
    curves = [1 + 0 * t, 1 - 0.004 * t, 1e9**t**4]
    bands = {k: Band(t, y, y, y, t < 0) for k, y in enumerate(curves)}
    axes = Figure().add_subplot()
    choose_scale(axes, Chart(("mass",), TOTALS, "", "", "time", False, bands, {}, None))
    assert 0.99 < axes.get_ylim()[0] < 0.996 and 1 < axes.get_ylim()[1] < 1.01


def test_a_sample_counts_only_between_its_own_first_and_last_time():
    band = chart(("drift",), "apart").bands[0]
    at = dict(zip(band.x.round(6), zip(band.low, band.high)))
    assert at[0.5] == pytest.approx((0.05, 0.08)) and at[6] == pytest.approx((0.6, 0.6))
    assert np.isnan(band.median[(band.x > 1.2) & (band.x < 5)]).tolist() == [True]
    assert not band.is_broken.any() and "in the last frame" in compare(files("apart"))


def test_a_long_rollout_is_thinned_without_losing_a_peak():
    report = json.loads(Path("good.json").read_text())
    drift = np.where(np.arange(5000) == 1234, 7.0, 0).tolist()
    report["frames"] = {"sample": 5000 * [0], "time": list(range(5000)), "drift": drift}
    Path("long.json").write_text(json.dumps(report))
    band = chart(("drift",), "long").bands[0]
    assert len(band.x) < 1000 and (band.x[-1], band.high.max()) == (4999, 7)


def test_the_spectrum_is_drawn_over_the_wavenumber_with_its_reference():
    model, reference = chart(("spectrum",), "noisy").bands.values()
    assert reference.x[:2] == pytest.approx([1, 2])
    assert reference.median[:2] == pytest.approx([2 * np.pi**2, 0])
    assert model.median[1] > 1e-4


def test_names_stay_text_in_every_table():
    words = [*4 * ["good.json"], "--names", *HOSTILE, "-o", "t.csv", "-o", "t.md", "-o", "t.tex"]
    result = command(*words)
    assert result.returncode == 0 and result.stdout == Path("t.md").read_text(), result.stderr
    with open("t.csv", newline="") as file:
        names = [row["Model"] for row in csv.DictReader(file)]
    assert names == ["<b>=1+1", "$x_1$ & 50%", "'=1+1", "_a|*b*\\[c] --"]
    for name in (r"\<b\>=1+1", r"\$x\_1\$ \& 50%", r"\_a\|\*b\*\\\[c\] --"):
        assert f"\n| {name} " in result.stdout
    for name in (
        r"\textless{}b\textgreater{}=1+1",
        r"\$x\_1\$ \& 50\%",
        r"\_a\textbar{}{*}b{*}\textbackslash{}{[}c{]} {-}{-}",
    ):
        assert f"\n{name} & pass & 3 & 0 & 0 \\\\\n" in Path("t.tex").read_text()


def spoilt(change):
    report = json.loads(Path("leaky.json").read_text())
    change(report)
    return json.dumps(report).encode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: Path("in.h5").read_bytes(), "no report"),
        (lambda: b"", "no report"),
        (lambda: b'{"loss": 1}', "no report"),
        (lambda: Path("good.json").read_bytes()[:900], "not whole JSON"),
        (lambda: Path("dry.json").read_bytes(), "dry run"),
        (lambda: spoilt(lambda r: r.update(program="check_pde")), "report of 'check_pde'"),
        (lambda: spoilt(lambda r: r.pop("frames")), "damaged"),
        (lambda: spoilt(lambda r: r["frames"]["mass"].pop()), "entry for each frame"),
        (lambda: spoilt(lambda r: r["frames"].update(drift="none")), "damaged"),
        (lambda: spoilt(lambda r: r["drift"].update(value={})), "damaged"),
    ],
)
def test_a_file_that_is_no_such_report_is_refused_by_name(content, cause):
    Path("wrong.json").write_bytes(content())
    with pytest.raises(InputError, match=f"'wrong.json' .*{cause}"):
        compare(files("good", "wrong"), ["t.md"])
    assert not Path("t.md").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (dict(outputs=["new.md", "old.csv"]), "--overwrite"),
        (dict(outputs=["link.md"], overwrite=True), "one of the reports"),
        (dict(outputs=["t.pdf"]), "--figures"),
        (dict(outputs=["nowhere/t.md"]), "does not exist"),
        (dict(figures="old.csv"), "is a file"),
        (dict(names=["a", "b"]), "one name for each"),
    ],
)
def test_bad_options_leave_the_folder_as_it_was(options, cause):
    Path("old.csv").write_text("mine")
    Path("link.md").symlink_to("good.json")
    before = snapshot()
    with pytest.raises(InputError, match=cause):
        compare(files("good"), **options)
    assert snapshot() == before


def test_a_missing_file_and_a_missing_library_are_named(monkeypatch):
    result = command("absent.json")
    assert result.returncode == 2 and "cannot open 'absent.json'" in result.stderr
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match="pip install"):
        compare(files("good"), ["page.html"])


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.texts = []
        self.feed(Path(path).read_text("utf-8"))

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.frameworks
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names", [("broken", "short", "apart", "numbered"), ("single",), ("good", "noisy", "single")]
)
def test_a_page_takes_unlike_reports_and_any_name(names):
    given = HOSTILE[: len(names)]
    compare(files(*names), ["page.html"], names=given, title="</title><i>")
    texts = Page("page.html").texts
    assert all(texts.count(name.replace("\n", " ")) >= 2 for name in given)
    assert texts.count("</title><i>") == 2 and "Mass" in texts
    assert ("Energy spectrum" in texts) == ("noisy" in names)


@pytest.mark.frameworks
@pytest.mark.parametrize(("suffix", "magic"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_pictures_draw_names_as_text(suffix, magic):
    # As a formula, the first of these names is an error.
    names = [r"$\nonsense{$", "_hidden"]
    compare(files("good", "leaky"), names=names, figures="paper", format=suffix)
    pictures = {path.name: path.read_bytes() for path in Path("paper").iterdir()}
    assert set(pictures) == {f"{name}.{suffix}" for name in ("drift", "error_density", "mass")}
    assert all(content.startswith(magic) for content in pictures.values())


@pytest.mark.frameworks
def test_the_first_page_of_the_manual():
    text = (ROOT / "docs/compare.md").read_text()
    script, commands = re.findall(r"^```\w+\n(.*?)^```", text, re.M | re.S)[:2]
    exec(script, {})
    path = f"{BUILD / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", commands], env=os.environ | {"PATH": path}, check=True)
    latex = Path("table.tex").read_text()
    assert "\nnoisy & violation & 3" in latex and "\ndamped & pass & 3" in latex
    assert Path("paper/kinetic_energy.pdf").exists() and "damped" in Page("page.html").texts
