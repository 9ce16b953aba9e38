"""Tables with units, text, times and flags, and Tecplot's files, on their way to a result."""

from pathlib import Path

import h5py
import numpy as np
import pandas
import pytest
import xarray
from divfree import InputError
from divfree.convert import convert
from support import assert_close, load, mesh, noise, project, refusal

X, Y = np.arange(7) * 1.5 + 2, np.arange(6)[::-1] * 0.5
ROWS = [a.ravel() for a in np.meshgrid(X, Y)]


def flow(x, y):
    return x + 2 * y, 3 * x - y


def converted(text, name="in.dat"):
    Path(name).write_text(text)
    return "\n".join(convert(Path(name), Path("in.h5"), overwrite=True))


def rows(*columns, delimiter=" "):
    return "".join(delimiter.join(f"{value:.17g}" for value in row) + "\n" for row in zip(*columns))


def units():
    with h5py.File("in.h5") as file:
        return {name: file[name].attrs.get("units") for name in file}


@pytest.mark.parametrize(
    ("header", "delimiter"),
    [
        ("x,y,u,v\nmm,cm,m/s,mm s-1", ","),
        ("# x y u v\n# [mm] [cm] [m/s] [mm s-1]", " "),
        ("Run 4\nx [mm];y [cm];u [m/s];v [mm s-1]", ";"),
        ("x (mm) y (cm) u (m/s) v (mm s-1)", " "),
        ("x/mm\ty in cm\tu m/s\tv / mm s-1", "\t"),
        ('VARIABLES = "x mm", "y [cm]"\n"u (m/s)" "v mm s-1"\nZONE I=7 J=6', " "),
    ],
)
def test_units_are_kept(header, delimiter):
    converted(f"{header}\n{rows(*ROWS, *flow(*ROWS), delimiter=delimiter)}")
    assert units() == {"x": "mm", "y": "cm", "u": "m/s", "v": "mm s-1"}


def test_comsols_unit_of_length():
    converted("% Length unit:  mm\n% x  y  u (m/s)  v (m/s)\n" + rows(*ROWS, *flow(*ROWS)))
    assert units() == {"x": "mm", "y": "mm", "u": "m/s", "v": "m/s"}


def test_flags_may_be_words():
    converted("x,u,isValid\n0,1,True\n1,2,False\n")
    np.testing.assert_equal(load("u", "in.h5"), [1, np.nan])


def test_flags_beside_a_component_of_text_are_refused():
    with pytest.raises(InputError, match="'u' holds text"):
        converted("x,u,isValid\n0,a,1\n1,b,0\n")


def test_a_date_before_the_year_1_in_utc_stays_text():
    assert "time  (1,)  text" in converted("time,x,u\n0001-01-01T00:00+01:00,1,2\n")


def test_units_are_converted():
    x, y = ROWS
    u, v = flow(x, y)
    converted("x;y;u;v\nmm;cm;m/s;mm/s\n" + rows(1e3 * x, 1e2 * y, u, 1e3 * v, delimiter=";"))
    project("")
    assert_close(load("v"), 1e3 * v, 1e-8)


@pytest.mark.parametrize("order", ["time x y", "y x time", "shuffled"])
def test_rows_that_fill_a_lattice_in_time(order):
    t, x, y = (a.ravel() for a in mesh(np.array([0.0, 90.0, 100.0]), X, Y))
    u, v = t * flow(x, y)
    dates = pandas.Timestamp("2020-03-01") + pandas.to_timedelta(t, "s")
    table = pandas.DataFrame({"time": dates, "x": x, "y": y, "u": u, "v": v, "T": 300 + u})
    table["part"] = np.where(x < 5, "inlet, left", "bulk")
    table = (
        table.sample(frac=1, random_state=1)
        if order == "shuffled"
        else table.sort_values(order.split())
    )
    converted(table.to_csv(index=False))
    if order != "shuffled":
        assert_close(load("u", "in.h5").ravel(), table["u"].values, 0)
    report = project("")
    assert report["frames"]["time"] == [0, 90, 100]
    with xarray.open_dataset("out.h5") as data:
        result = data.to_dataframe().reset_index().merge(table, on=["time", "x", "y"])
    assert len(result) == len(table) and all(result["part_x"] == result["part_y"])
    assert_close(result["v_x"].values, result["v_y"].values, 1e-9)


def test_scattered_points_that_recur_at_each_time():
    x, y = np.tile(np.random.default_rng(0).random((2, 40)), 2)
    t = np.repeat([2.0, 1.0], 40)
    converted("x y t u v\n" + rows(x, y, t, *(t * flow(x, y))))
    assert project("")["frames"]["time"] == [1, 2]
    assert_close(load("u"), np.outer([1, 2], flow(x, y)[0][:40]), 1e-9)


def test_an_orbit_stays_a_list():
    converted("t x y z\n" + rows(np.arange(4.0), *noise(3, 4)))
    assert_close(load("y", "in.h5"), noise(3, 4)[1], 0)


@pytest.mark.parametrize("writer", ["Insight", "OpenPIV", "DaVis"])
def test_vectors_that_are_not_valid_do_not_count(writer):
    x, y = (a.ravel() for a in np.meshgrid(np.arange(1.0, 13), np.arange(10.0, 0, -1)))
    bad = (x == 6) & (y == 5) | (x > 10)
    u, v = np.where(bad, 0 if writer == "DaVis" else 99, flow(x, y))
    text = {
        "Insight": 'TITLE="C:\\zone\\" VARIABLES="x mm", "y mm", "u m/s", "v m/s", "CHC", '
        'DATASETAUXDATA Application="PIV" ZONE I=12, J=10, F=POINT\n'
        + rows(x, y, u, v, 1 - 2 * bad, delimiter=", "),
        "OpenPIV": "# x\ty\tu\tv\tflags\tmask\n"
        + rows(x, y, u, v, bad & (x == 6), x > 10, delimiter="\t"),
        "DaVis": '#DaVis 8.1 2D-vector 32 10 12 "position" "mm" "position" "mm" "velocity" "m/s"\n'
        + rows(x / 4, y / 4, u, v, delimiter="\t").replace(".", ","),
    }[writer]
    assert "21 of 120 vectors" in converted(text)
    assert writer == "OpenPIV" or (units()["y"], units()["u"]) == ("mm", "m/s")
    project("")
    np.testing.assert_allclose(load("v").ravel(), np.where(bad, np.nan, v), atol=1e-9)
    assert "NaN" in refusal("in.h5 --field u,v -o unmasked.h5")


def tecplot(*zones):
    return 'TITLE = "variables"\n# made today\nVARIABLES = X, Y,\nU, V\n' + "".join(zones)


def blocks(*columns):
    return rows(*np.concatenate(columns).reshape(-1, 3).T)


@pytest.mark.parametrize("bend", [0, 0.02])
def test_tecplot_zones_at_several_times(bend):
    x, y = ROWS[0], ROWS[1] + bend * ROWS[0] ** 2
    converted(
        tecplot(
            'ZONE T="I=3", I=7, J=6, SOLUTIONTIME=0.5\nDATAPACKING=BLOCK DT=(DOUBLE DOUBLE)\n',
            blocks(x, y, *flow(x, y)),
            "zone i=7, j=6, k=1, f=point, solutiontime=2\n",
            rows(x, y, *(2 * np.array(flow(x, y)))),
        )
    )
    assert project("")["frames"]["time"] == [0.5, 2]
    assert_close(load("U"), np.outer([1, 2], flow(x, y)[0]).reshape(2, 6, 7), 1e-9)


def test_tecplot_zones_of_their_own():
    x, y = ROWS
    zones = [f"ZONE I=7, J=6\n{rows(x + s, y, *flow(x + s, y))}" for s in (0, 20)]
    assert "each is a group" in converted(tecplot(*zones))
    project("")
    assert_close(load("zone_2/V").ravel(), flow(x + 20, y)[1], 1e-9)


def test_a_temperature_is_not_the_time():
    x, y = np.tile(np.random.default_rng(0).random((2, 40)), 2)
    converted("x y time u v T\n" + rows(x, y, np.repeat([3, 5], 40), *flow(x, y), 300 + x))
    assert project("")["frames"]["time"] == [3, 5]


def test_tecplot_cells():
    x, y = ROWS[0] + 0.1 * noise(42), ROWS[1]
    corner = np.arange(1, 43).reshape(6, 7)[:-1, :-1].ravel()
    cells = rows(corner, corner + 1, corner + 8, corner + 7)
    converted(
        tecplot("ZONE N=42, E=30, F=FEPOINT, ET=QUADRILATERAL\n", rows(x, y, *flow(x, y)), cells)
    )
    assert project("")["input"]["mesh"]["value"] == "2-D, 42 nodes, 30 cells"
    assert_close(load("U"), flow(x, y)[0], 1e-9)
    with pytest.raises(InputError, match="differ in their units"):
        converted(Path("in.dat").read_text().replace("X, Y", '"X mm", "Y m"'))


@pytest.mark.parametrize(
    ("zone", "message"),
    [
        ("ZONE I=2, J=2\n1 2 3 4\n", "cut short"),
        ("ZONE I=2, VARLOCATION=([3,4]=CELLCENTERED)\n1 2 3 4 5 6\n", "at the nodes"),
        ("ZONE I=2, VARSHARELIST=([1,2]=1)\n1 2 3 4\n", "VARSHARELIST"),
        ("ZONE NODES=1, ZONETYPE=FEPOLYGON\n1 2 3 4\n", "POLYGON"),
        ("ZONE I=2\n1 2 3 4\n1 3*0\n", "line 7"),
        ("ZONE I=two\n1 2 3 4\n", "I=TWO"),
        ("ZONE\n1 2 3 4\nNA 2 3 4\n1 2 3 4\n", "line 7"),
        ("ZONE\n1,5\t2,5\t3,5\t4,5\n", "how it is packed"),
        ("ZONE I=2\n", "no numbers"),
        ("ZONE I=1e999\n1 2 3 4\n", "I=inf"),
        ("ZONE N=1, E=nan, ET=TRIANGLE\n1 2 3 4\n", "E=nan"),
        ("ZONE N=1, E=1, ET=TRIANGLE\n1 2 3 4\n1 1 1.5\n", "from 1 to 1"),
    ],
)
def test_doubtful_tecplot_is_refused(zone, message):
    with pytest.raises(InputError, match=message):
        converted(tecplot(zone))
