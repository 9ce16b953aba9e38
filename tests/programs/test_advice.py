"""Misread flows are named with a remedy that works, and right readings are left alone."""

import re
import shlex

import numpy as np
import pytest
from support import load, mesh, noise, project, refusal, run, save

PLANE = "--field u --axes c,x,y --coords x,y"
CLOUD = "--field u --axes c,p --coords x,y"
LINES = np.linspace(0, 6, 44), np.linspace(0, 5, 36)


def waves(points, seed, kind="flow", count=8, wavenumber=1.3):
    """A sum of plane waves of rms 1, which is a "flow", a "gradient" or a "mixture" of the two."""
    random = np.random.default_rng(seed)
    total = 0
    for _ in range(count):
        k, amplitude = random.standard_normal((2, len(points)))
        along = k * (k @ amplitude) / (k @ k)
        amplitude = {"flow": amplitude - along, "gradient": along, "mixture": amplitude}[kind]
        phase = np.tensordot(wavenumber * k, points, 1) + random.uniform(0, 7)
        total = total + np.multiply.outer(amplitude, np.sin(phase))
    return total / total.std()


def times(factors, u):
    return (u.T * factors).T


def diagnosis(text):
    return next((line for line in text.splitlines() if "times smaller" in line), "")


@pytest.fixture
def dry_run(batch):
    return lambda options: batch.run(["project_divfree", "in.h5", "--dry-run", *options.split()])


def save_on(place, make, seed=0, level=0.1):
    """Stores make(points) with noise, and returns the options that read it."""
    random = np.random.default_rng(seed)
    lines = dict(zip("xy", LINES))
    options, more = PLANE, {}
    if place == "stretched":
        lines["y"] = 2.5 + 2.5 * np.tanh(np.linspace(-2, 2, 48)) / np.tanh(2)
    if place == "box":
        lines = {axis: np.linspace(0, 3, n) for axis, n in zip("xyz", (20, 18, 16))}
        options = "--field u --axes c,x,y,z --coords x,y,z"
    points = np.array(mesh(*lines.values()))
    if place == "cloud":
        points = times([6, 5], random.random((2, 1500)))
        lines, options = dict(zip("xy", points)), CLOUD
    u = make(points)
    u = u + times(level * u.reshape(len(u), -1).std(axis=1), random.standard_normal(u.shape))
    if place == "gaps":
        more["mask"] = random.random(u.shape[1:]) > 0.1
        u[:, ~more["mask"]] = np.nan
        options += " --mask mask"
    save(u=u, **lines, **more)
    return options


PLACES = ["grid", "stretched", "gaps", "cloud", "box"]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("factor", [-1, 5])
def test_a_flipped_or_normalised_component_is_named_in_noise(place, factor, dry_run):
    options = save_on(place, lambda p: times([1, factor, 1][: len(p)], waves(p, 1)))
    code, text = dry_run(options)
    assert code == 2 and "--force" in text
    assert ("Axis y may run against its component" if factor < 0 else "normalised") in text
    entries = re.search(r"--scale (?:in the ratio )?([-\d.,e]+\d)", text)[1]
    assert float(entries.split(",")[1]) == pytest.approx(1 / factor, rel=0.1)
    code, text = dry_run(f"{options} --scale {entries}")
    assert code == 0 and not diagnosis(text)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_misread_flow_is_projected_only_by_force(ranks):
    options = save_on("cloud", lambda p: times([1, -1], waves(p, 2)))
    assert "--scale 1,-1" in refusal(f"in.h5 -o out.h5 {options}", ranks)
    assert "--scale 1,-1" in diagnosis(project(f"{options} --force", ranks)["text"])


def test_the_remedy_keeps_the_stored_order_and_the_present_scale():
    u, v = waves(np.array(mesh(*LINES)), 3)
    save(u=[(-v - 1) / 4, u * v, u / 2], x=LINES[0], y=LINES[1])
    command = "in.h5 -o out.h5 --field u[c=2,0] --axes c,x,y --coords x,y"
    message = refusal(f"{command} --scale 4,7,2 --offset 1,0,0")
    remedy = re.search(r"--scale \S+ --offset [-\d,]+", message)[0]
    assert run(shlex.split(f"{command} {remedy}")).returncode == 0
    assert np.abs(load() - load(path="in.h5")).max() < 0.05


@pytest.mark.parametrize("eddies", [0.2, 0])
def test_the_best_reading_is_named_and_not_the_first(eddies, dry_run):
    # With a sign wrong, the divergence of the swapped components is the vorticity of the flow.
    def flipped(points):
        x, y = points / 2
        potential_flow = np.array([np.cosh(x - 1.5) * np.cos(y), -np.sinh(x - 1.5) * np.sin(y)])
        return times([1, -1], potential_flow + eddies / 4 * waves(points, 0))

    text = dry_run(save_on("grid", flipped, level=0))[1]
    assert "--scale 1,-1" in text
    assert ("u[c=1,0]" in text) == (eddies == 0)


def test_errors_in_a_taylor_green_vortex_do_not_confirm_a_guess():
    line = np.arange(32) * np.pi / 16
    y, x = mesh(line, line)
    u = [np.sin(x) * np.cos(y) + 0.03 * np.sin(2 * x), -np.cos(x) * np.sin(y)]
    save(pred=np.array([u, u, u]) + 0.002 * noise(3, 2, 32, 32), x=line, y=line)
    assert "--axes" in refusal("in.h5 -o out.h5")


def blast(points):
    centred = (points.T - 2).T
    return centred * np.exp(-(centred**2).sum(axis=0) / 2)


RIGHT_READINGS = {
    "flow": waves,
    "noise": lambda p, seed: noise(*p.shape, seed=seed + 100),
    "gradient": lambda p, seed: waves(p, seed, "gradient"),
    "mixture": lambda p, seed: waves(p, seed, "mixture"),
    "flow and gradient": lambda p, seed: waves(p, seed) + waves(p, seed + 50, "gradient"),
    "fine flow and broad gradient": lambda p, seed: (
        waves(p, seed, wavenumber=3) + 3 * waves(p, seed + 50, "gradient", 2, 0.7)
    ),
    "shear": lambda p, seed: np.array([np.tanh((1 + seed) * (p[1] - 2)), *(0 * p[1:])]),
    "blast": lambda p, seed: (1 + seed) * blast(p),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 5), marks=pytest.mark.slow)])
def test_right_readings_draw_no_diagnosis(place, seeds, dry_run):
    accused = []
    for seed in seeds:
        for name, make in RIGHT_READINGS.items():
            for level in (0, 0.1):
                code, text = dry_run(save_on(place, lambda p: make(p, seed), seed, level))  # noqa: B023
                if code != 0 or diagnosis(text):
                    accused.append((name, seed, level, code, diagnosis(text)))
    assert not accused


@pytest.mark.parametrize(
    "make",
    [
        lambda x, y: [x, y],
        lambda x, y: [np.sin(x), 0 * y],
        lambda x, y: [np.sin(x + y), np.sin(x + y)],
        lambda x, y: [np.sin(x) * np.cos(2 * y), 2 * np.cos(x) * np.sin(2 * y)],
    ],
)
def test_an_expansion_or_a_sound_wave_is_not_refused(make, dry_run):
    code, text = dry_run(save_on("grid", lambda p: np.array(make(*p)), level=0))
    assert code == 0
    assert not diagnosis(text) or "may just be compressible" in text


@pytest.mark.parametrize("place", ["grid", "cloud"])
def test_one_ripple_on_a_stream_is_not_refused_but_flipped_eddies_on_it_are(place, dry_run):
    def on_stream(pattern):
        return save_on(place, lambda p: (0.01 * pattern(p).T + [1, 0]).T, level=0)

    code, text = dry_run(on_stream(lambda p: np.sin(p) * np.cos(p[::-1])))
    assert code == 0 and "may just be compressible" in text
    assert dry_run(on_stream(lambda p: times([1, -1], waves(p, 1))))[0] == 2


def test_a_factor_other_than_minus_one_is_not_blamed_on_the_coordinates(dry_run):
    text = diagnosis(dry_run(save_on("grid", lambda p: times([1, -3], waves(p, 1))))[1])
    assert "--scale 1,-0.3" in text and "reverse the sign" not in text


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("extra", [0, 1])
def test_a_flipped_component_on_faces_is_named_in_noise(extra, ranks):
    n, h = 96, 6 / 96
    centres, faces = h * (np.arange(n) + 0.5), h * np.arange(n + extra)
    u, v = (
        waves(np.array(mesh(*at)), 1)[c]
        for c, at in enumerate([(faces, centres), (centres, faces)])
    )
    u, v = u + 0.1 * noise(*u.shape), v + 0.1 * noise(*v.shape, seed=1)
    options = f"--field u,v --axes x,y --spacing {h} --location faces" + " --faces low" * (
        1 - extra
    )
    save(u=u, v=-v)
    assert "--scale 1,-1" in refusal(f"in.h5 {options}", ranks=ranks)
    assert not diagnosis(run(f"in.h5 {options} --scale 1,-1 --dry-run", ranks=ranks).stdout)


@pytest.mark.parametrize("level", [0, 0.02])
def test_a_channel_is_walled_and_not_periodic(level, dry_run):
    x, y = np.linspace(0, 4, 41), np.linspace(0, 1, 21)
    profile = 4 * y * (1 - y) + 0 * x[:, None]
    save(u=[profile, 0 * profile] + level * noise(2, 41, 21), x=x, y=y)
    text = dry_run(PLANE)[1]
    assert "y-=wall,y+=wall" in text and "y=periodic" not in text


def test_advice_on_sides_names_every_option_that_it_needs(dry_run):
    x, y = mesh(*2 * [np.linspace(0, 2 * np.pi, 33)])
    save(u=[np.sin(x) * np.cos(y / 2), -2 * np.cos(x) * np.sin(y / 2)], x=x[:, 0], y=y[0])
    text = dry_run(PLANE)[1]
    for line in (line for line in text.splitlines() if " to --bc" in line):
        sides, more = re.search(r"add (\S+) to --bc, and pass (--\w+ [\w=]+)", line).groups()
        assert dry_run(f"{PLANE} --bc {sides} {more}")[0] == 0
    assert text.count(" to --bc") == 2


def test_a_strong_core_does_not_hide_flow_through_a_wall(dry_run):
    line = np.linspace(-5, 5, 41)
    x, y = mesh(line, line)
    core = 1e3 * np.exp(-2 * (x**2 + y**2))
    for background, is_crossed in [(1, True), (noise(41, 41), False)]:
        save(u=[-y * core, x * core + background], x=line, y=line)
        text = dry_run(f"{PLANE} --bc y=wall --location nodes")[1]
        assert ("flows through side y-" in text) == is_crossed


def test_a_sine_profile_is_periodic_and_not_walled(dry_run):
    x, y = np.linspace(0, 4, 11), np.linspace(0, 2 * np.pi, 33)
    profile = np.sin(y) + 0 * x[:, None]
    save(u=[profile, 0 * profile], x=x, y=y)
    text = dry_run(PLANE)[1]
    assert "y=periodic" in text and "=wall" not in text


def test_a_strong_core_does_not_close_the_sides(dry_run):
    line = np.linspace(-5, 5, 41)
    x, y = mesh(line, line)
    core = 1e4 * np.exp(-2 * (x**2 + y**2))
    save(u=[-y * core, x * core + 1], x=line, y=line)
    assert "y-=wall" not in dry_run(PLANE)[1]


def test_ends_that_noise_hides_are_named(dry_run):
    x, y = np.linspace(0, 1, 24), np.linspace(0, 2 * np.pi, 65)
    told = 0
    for seed in range(8):
        u = np.array([np.sin(y) + 0 * x[:, None], 0 * y + x[:, None]])
        save(u=u + 0.1 * noise(*u.shape, seed=seed), x=x, y=y)
        text = dry_run(f"{PLANE} --bc y=periodic --location nodes")[1]
        told += "y=repeated" in text or "--endpoint repeated" in text
    assert told >= 6


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_scheme_that_the_input_obeys_is_suggested(ranks):
    psi = noise(16, 12)
    along = [np.roll(psi, -1, axis) - np.roll(psi, 1, axis) for axis in (0, 1)]
    save(u=np.array([along[1], -along[0]], "f4"))
    options = "--field u --axes c,x,y --spacing 1 --bc periodic --endpoint distinct"
    assert "already obeys --scheme central2" in project(options, ranks)["text"]
    report = project(f"{options} --scheme central2", ranks)
    assert report["change"] < 1e-6 and "already obeys" not in report["text"]
