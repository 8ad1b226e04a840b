"""Writes stops.csv: made-up delivery stops in a made-up town, placed in central France."""

import csv
from pathlib import Path

import numpy as np

TOWN = np.array([47.0, 2.0])
KM_PER_DEGREE = np.array([111.2, 75.8])
# Each district's centre and spread in km (north, east), and its number of stops.
DISTRICTS = {
    "Old Town": ((0.0, 0.0), (0.45, 0.55), 70),
    "Station": ((0.9, 1.7), (0.3, 0.45), 36),
    "Orchards": ((-0.8, -1.9), (0.35, 0.4), 30),
    "Quay": ((-1.1, 1.3), (0.1, 0.6), 24),
    "Hillside": ((1.0, -1.5), (0.22, 0.35), 20),
}


def main() -> None:
    rng = np.random.default_rng(2)
    stops = [
        (district, TOWN + rng.normal(centre, spread) / KM_PER_DEGREE)
        for district, (centre, spread, n) in DISTRICTS.items()
        for _ in range(n)
    ]
    with Path(__file__).with_name("stops.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "district", "lat", "lon", "parcels"])
        for number, at in enumerate(rng.permutation(len(stops)), 1):
            district, (lat, lon) = stops[at]
            writer.writerow(
                [f"{number:03}", district, f"{lat:.5f}", f"{lon:.5f}", rng.integers(1, 9)]
            )


if __name__ == "__main__":
    main()
