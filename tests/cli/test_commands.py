"""The commands give what the library gives."""

import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import kfree

ROOT = Path(__file__).parents[2]
STOPS = (ROOT / "examples" / "stops.csv").read_text()
*PLACES, PARCELS = np.loadtxt(STOPS.splitlines()[1:], delimiter=",", usecols=(2, 3, 4)).T
PLACES = np.column_stack(PLACES)


def test_trace_shows_each_stage_before_the_groups(command):
    assert command("experiment --trace").out == (
        b"after get2: [5, 4, 1] [0] [7, 6, 2] [3]\n"
        b"after pingClass: [3] [7, 6, 2] [0] [5, 4, 1]\n"
        b"after deepPingClass: [7, 5, 4, 1] [0] [2, 6, 3]\n" + command("experiment").out
    )


@pytest.mark.parametrize(
    ("radius", "metres"), [("500m", 500), ("'0.5 KM'", 500), ("0.5mi", 804.672), ("1000ft", 304.8)]
)
def test_units(command, radius, metres):
    expected = kfree.cluster(PLACES, metres, metric="haversine")
    assert command(f"cluster in.csv -r {radius}", STOPS).labels == list(map(str, expected.labels))


def test_options_and_centers(command):
    line = "cluster in.csv -r 1km --weights parcels --capacity 60 --effort 0 --workers 1"
    expected = kfree.cluster(
        PLACES, 1000, metric="haversine", weights=PARCELS, capacity=60, effort=0
    )
    outcome = command(f"{line} --centers centers.csv", STOPS)
    assert outcome.labels == list(map(str, expected.labels))
    assert f"groups:  {expected.n_clusters}," in outcome.err
    assert f"at most {expected.radii.max() / 1000:.6g} km" in outcome.err

    header, *rows = Path("centers.csv").read_text().splitlines()
    figures = [expected.sizes, expected.weights, expected.radii]
    table = np.column_stack([range(expected.n_clusters), expected.centers, *figures])
    assert header == "cluster,lat,lon,size,weight,radius_m"
    assert np.loadtxt(rows, delimiter=",").tolist() == table.tolist()

    command(f"{line} --centers c.geojson")
    features = json.loads(Path("c.geojson").read_text())
    assert len(features["features"]) == expected.n_clusters
    assert features["features"][0] == {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": expected.centers[0, ::-1].tolist()},
        "properties": dict(
            zip(["cluster", "size", "weight", "radius_m"], table[0, [0, 3, 4, 5]], strict=True)
        ),
    }


def test_centers_are_spelled_like_the_input(command):
    outcome = command("cluster in.csv -r 9 --columns 1,2 -o o.csv --centers -", "size;y\n1,5;2\n")
    assert outcome.out == b"cluster;size;y;size_2;weight;radius\n0;1,5;2;1;1;0\n"


def test_a_taken_name_gets_a_number(command):
    rows = command("cluster in.csv -r 1", "x,y,Cluster,cluster_2\n1,2,a,b\n").rows
    assert rows == [["x", "y", "Cluster", "cluster_2", "cluster_3"], ["1", "2", "a", "b", "0"]]


def test_kmeans(command):
    expected = kfree.kmeans(PLACES, 5, seed=3, weights=PARCELS)
    outcome = command("kmeans in.csv -k 5 --seed 3 --weights parcels --columns lat,lon", STOPS)
    assert outcome.labels == list(map(str, expected.labels))
    assert "on a plane" in command.refusal("kmeans in.csv -k 5")
    assert "distinct" in command.refusal("kmeans in.csv -k 5", "x,y\n1,2\n")


def test_scan(command):
    for option, radii in ("", None), ("--radii 250m,1km", [250, 1000]):
        expected = kfree.scan(PLACES, radii, metric="haversine")
        header, *rows = command(f"scan in.csv {option}", STOPS).rows
        assert header == ["radius_m", "clusters"]
        assert np.array(rows, float).T.tolist() == [list(expected.radii), list(expected.n_clusters)]


@pytest.mark.parametrize(
    ("table", "radius", "hint"),
    [
        (STOPS, "1m", "a larger radius"),
        (STOPS, "99km", "a smaller radius"),
        (STOPS, "500m", None),
        ("n,x,y\na,1,2\nb,1,3\nc,5,1\nTotal,7,6\n", "1", "if it is a total"),
    ],
    ids=range(4),
)
def test_hints(command, table, radius, hint):
    summary = command(f"cluster in.csv -r {radius}", table).err
    assert hint in summary if hint else "hint" not in summary


def test_a_name_is_not_plot_markup(command):
    command("cluster in.csv -r 1 --columns 1,2 --plot out.svg", "$\\bad{$,東京\n1,2\n3,4\n")
    assert "$\\bad{$" in Path("out.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "COMMAND"),
        ("cluster in.csv", "--radius"),
        ("cluster in.csv --radius=-1", "not a radius"),
        ("cluster in.csv -r nan", "not a radius"),
        ("cluster in.csv -r 5yd", "m, km, mi, ft"),
        ("cluster in.csv -r 1 --effort x", "not a whole number"),
        ("cluster in.csv -r 1 --encoding zip", "not a known encoding"),
        ("cluster in.csv -r 1 --separator ab", "one character"),
        ("cluster in.csv -r 1 --decimal x", "point or comma"),
        ("cluster in.csv -r 1 --header 9", "ends at row 2"),
        ("cluster in.csv -r 1 --sheet 1", "is for workbooks"),
        ("cluster in.csv -r 1 --centers c.geojson", "GeoJSON is for haversine"),
        ("cluster in.csv -r 1 --plot map.doc", "png"),
        ("cluster 'in*.csv' -r 1", "in*.csv: No such file"),
        ("cluster . -r 1", "Is a directory"),
        ("scan in.csv --radii 1,2km", "every radius or with none"),
    ],
)
def test_bad_arguments(command, line, message):
    assert message in command.refusal(line, "x,y\n1,2\n")


def test_the_manuals_examples_run(command):
    shutil.copytree(ROOT / "examples", "examples")
    lines = re.findall(r"^kfree (.* examples/.*)$", (ROOT / "docs" / "cli.md").read_text(), re.M)
    assert lines
    for line in lines:
        words = shlex.split(line)
        command(line)
        for option in {"-o", "--centers", "--plot"}.intersection(words):
            assert Path(words[words.index(option) + 1]).stat().st_size > 0
