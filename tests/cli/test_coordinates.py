"""Which columns and which metric: never a silent guess."""

import pytest


def table(header, row="10,20"):
    return f"{header}\n{row}\n"


@pytest.mark.parametrize(
    "names",
    [
        "lat,lon",
        "LAT,LNG",
        "stop_lat,stop_long",
        "decimalLatitude,decimalLongitude",
        "Latitude (°),Longitude (°)",
        "latitud,longitud",
        "Breitengrad,Längengrad",
        "lat1,lon1",
    ],
)
def test_names_set_the_order(command, names):
    lat, lon = names.split(",")
    for saved in table(f"id,{lat},{lon}", "1,10,120"), table(f"{lon},id,{lat}", "120,1,10"):
        for columns in "", f"--columns '{lon},{lat}'":
            rows = command(f"cluster in.csv -r 1km -o out.csv --centers - {columns}", saved).rows
            assert [row[1:3] for row in rows] == [[lat, lon], ["10", "120"]]


@pytest.mark.parametrize(("name", "cell"), [("latlng", "10, 120"), ("lon/lat", "120, 10")])
def test_the_name_of_a_pair_sets_its_order(command, name, cell):
    rows = command(
        "cluster in.csv -r 1km -o o.csv --centers -", table(f"n,{name}", f'a,"{cell}"')
    ).rows
    assert rows[1][1:3] == ["10", "120"]


@pytest.mark.parametrize(
    ("saved", "options", "said"),
    [
        (table("id,y,x", "1,2,3"), "-r 1", "'x', 'y' (euclidean)"),
        (table("X (m),Y (m),Z (m),w", "1,2,3,4"), "-r 1", "'X (m)', 'Y (m)', 'Z (m)' (eucl"),
        (table("x,y,lat,lon", "1,2,3,4"), "-r 1", "'x', 'y' (euclidean)"),
        (table("x,y,lat,lon", "1,2,3,4"), "-r 1m", "'lat', 'lon' as latitude, longitude"),
        (table("lat,lon"), "-r 1 --metric euclidean", "'lat', 'lon' (euclidean)"),
        (table("lat,lon"), "-r 1 --metric haversine", "(haversine)"),
        (table("lat,lon,long_name,plate", "1,2,a,3"), "-r 1m", "'lat', 'lon' as"),
        (table("Lat,lat (deg),lon", "485200,48.8,2"), "-r 1m", "'lat (deg)', 'lon' as"),
        ("1,2\n", "-r 1", "'column_1', 'column_2' (euclidean)"),
        ("1,2\n", "-r 1km --metric haversine", "as latitude, longitude"),
        ("1,2,3\n", "-r 1 --weights 3", "'column_2' (euclidean), weighted by 'column_3'"),
        (table("id,e_1,E_2", "1,2,3"), "-r 1 --columns e_* --metric cosine", "'e_1', 'E_2' (cos"),
        (table("a,b,c", "1,2,3"), "-r 1 --columns '3, A'", "'c', 'a' (euclidean)"),
        (table("x,X,y", "1,2,3"), "-r 1 --columns X,Y", "'X', 'y' (euclidean)"),
        (table("a*,ab,[a]", "1,2,3"), "-r 1 --columns a*,[a]", "columns: 'a*', '[a]' (euc"),
        (table('"a,b",a,b', "1,2,3"), "-r 1 --columns a,b", "columns: 'a,b' (euclidean)"),
    ],
)
def test_the_summary_names_the_choice(command, saved, options, said):
    assert said in command(f"cluster in.csv {options}", saved).err


@pytest.mark.parametrize(
    ("saved", "options", "message"),
    [
        (table("lat,lon"), "-r 5", "give the radius a unit"),
        (table("x,y"), "-r 5km", "drop the unit, or give --metric haversine"),
        (table("x,y"), "-r 5km --metric euclidean", "drop the unit"),
        (table("x,y"), "-r 5km --metric haversine", "latitude first"),
        ("1,2\n", "-r 5km", "--metric haversine"),
        (
            table("id,value"),
            "-r 5",
            "numbers in 'id', 'value'; name the coordinates with --columns",
        ),
        (table("X,a,b", "1,2,3"), "-r 5", "--columns"),
        (table("x,x,y", "1,2,3"), "-r 5", "--columns"),
        ("1,2,3\n", "-r 5", "--columns"),
        (table("from_lat,from_lon,to_lat,to_lon", "1,2,3,4"), "-r 5km", "several latitudes"),
        (table("a,a"), "-r 5 --columns a", "give the position: 1 or 2"),
        (table("a,b"), "-r 5 --columns a,c", "no column 'c', but 'a', 'b'"),
        (table("a:b", "1:2"), "-r 5 --columns a", "if that is wrong, give --separator"),
        (table("a,b"), "-r 5 --columns a,1", "names a column twice"),
        (table("a,b"), "-r 5 --columns a --metric haversine", "one latitude and one longitude"),
        (table("x,y"), "-r 5 --weights x,y", "one number a row"),
        (table("a,b", "c,d"), "-r 5", "no column of numbers"),
        ("lat,lon\n,\n1,2\n91,2\n", "-r 5km", "in.csv, line 4: the latitude 91"),
        ("x,y,w\n1,2,1\n1,2,-1\n", "-r 5 --weights w", "in.csv, line 3: the weight is -1"),
        ("x,y,w\n1,2,1\n1,2,\n", "-r 5 --weights w", "line 3, column 'w': no number"),
    ],
)
def test_doubt_gets_a_question(command, saved, options, message):
    assert message in command.refusal(f"cluster in.csv {options}", saved)
