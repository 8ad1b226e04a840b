"""Uses an installed kfree, in the current folder. installs.py names the part to run."""

import hashlib
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import kfree

ROOT = Path(__file__).resolve().parents[1]
STOPS = ROOT / "examples/stops.csv"


def command(*arguments: str | Path, status: int = 0) -> subprocess.CompletedProcess[str]:
    program = Path(sys.prefix) / "bin/kfree"
    run = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert run.returncode == status, run.stderr
    return run


def plain() -> None:
    """Prints a digest of results that no compiler, Python or NumPy may change."""
    package, source = Path(kfree.__file__).parent, ROOT / "src/kfree"
    assert package.is_relative_to(sys.prefix)
    for path in source / "py.typed", *source.rglob("*.pyi"):
        assert (package / path.relative_to(source)).is_file(), path

    original = (ROOT / "reference_cpp/original_output.txt").read_text()
    assert command("experiment").stdout == original
    table = command("cluster", STOPS, "--radius", "500m").stdout
    assert table.splitlines()[0].endswith(",cluster")

    digest = hashlib.sha256(table.encode())
    for d, radius in (2, 0.05), (3, 0.15), (12, 0.8), (70, 2.1):
        points = np.random.default_rng(d).random((2000, d))
        result = kfree.cluster(points, radius, effort=2)
        assert 1 < result.n_clusters < len(points) and result.radii.max() <= radius
        means = kfree.kmeans(points, 40)
        port = np.concatenate(kfree.experiment.getClass(points[:500], radius))
        for array in result.labels, result.centers, result.predict(points), means.centers, port:
            digest.update(array.tobytes())
    print(digest.hexdigest()[:16])


def no_extras() -> None:
    assert not any(map(find_spec, ["dask", "matplotlib", "pyarrow", "scipy", "sklearn"]))
    assert "[plot]" in command("cluster", STOPS, "-r", "500m", "--plot", "a.png", status=2).stderr


def extras() -> None:
    import dask.array

    command("cluster", STOPS, "-r", "500m", "-o", "a.xlsx", "--plot", "a.png")
    command("cluster", "a.xlsx", "-r", "1km", "-o", "a.parquet")
    command("scan", "a.parquet", "--plot", "scan.png")
    assert Path("a.png").read_bytes()[1:4] == Path("scan.png").read_bytes()[1:4] == b"PNG"

    points = np.array([[0.0], [1.0], [9.0]])
    assert kfree.estimator.KFree(1).fit_predict(points).tolist() == [0, 0, 1]
    labels = kfree.distributed.cluster(dask.array.from_array(points), 1).labels.compute()
    assert labels[0] == labels[1] != labels[2]


if __name__ == "__main__":
    {part.__name__: part for part in (plain, no_extras, extras)}[sys.argv[1]]()
