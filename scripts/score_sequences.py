"""Scores the forecast counts in six aftershock sequences, as docs/forecast-accuracy.md gives them.

Usage: python scripts/score_sequences.py STREAMD DIR

STREAMD is the built command, and DIR holds the three catalogues that the page describes.
"""

import csv
import math
import re
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

CALIFORNIA = "socal_scedc_1993_2018.catalog"
CHILE = "chile_usgs_1970_2019.csv"
JAPAN = "japan_usgs_2000_2026.csv"
HORIZON = timedelta(days=15)


class Sequence(NamedTuple):
    file: str
    mainshock: str
    box: tuple[float, float, float, float]
    mc: float


SEQUENCES = {
    "San Simeon": Sequence(CALIFORNIA, "2003-12-22T19:15:55Z", (35.3, 36.1, -121.5, -120.7), 2.5),
    "El Mayor": Sequence(CALIFORNIA, "2010-04-04T22:40:42Z", (31.8, 33, -116.1, -114.7), 3),
    "Maule": Sequence(CHILE, "2010-02-27T06:34:11Z", (-39, -33, -76, -70), 4.5),
    "Iquique": Sequence(CHILE, "2014-04-01T23:46:47Z", (-21.5, -18.5, -72, -69), 4.5),
    "Tohoku": Sequence(JAPAN, "2011-03-11T05:46:24Z", (35, 41, 140, 146), 4.5),
    "Kumamoto": Sequence(JAPAN, "2016-04-15T16:25:06Z", (32, 33.5, 130, 131.8), 4.5),
}

# Each row has the catalogue's start, counted from the mainshock, and the ages in days.
ROWS = [
    ("eight years before", timedelta(days=-8 * 365), (0.25, 1, 3)),
    ("eight years before", timedelta(days=-8 * 365), (7, 30, 180)),
    ("with the mainshock", timedelta(), (7, 30, 180)),
    ("three minutes after it", timedelta(minutes=3), (7, 30, 180)),
]


def event_times(folder: Path, sequence: Sequence) -> list[datetime]:
    """Reads the sequence's events without streamd, so that what came is counted independently."""
    lines = (folder / sequence.file).read_text().splitlines()
    if sequence.file == CALIFORNIA:
        fields = [line.split() for line in lines[1:]]
        rows = [
            (f"{f[0].replace('/', '-')}T{f[1]}Z", f[6], f[7], f[4])
            for f in fields
            if len(f) > 7 and f[2] == "eq"
        ]
    else:
        rows = [
            (r["time"], r["latitude"], r["longitude"], r["mag"])
            for r in csv.DictReader(lines)
            if r["mag"]
        ]
    south, north, west, east = sequence.box
    return [
        datetime.fromisoformat(time)
        for time, latitude, longitude, magnitude in rows
        if south <= float(latitude) <= north
        and west <= float(longitude) <= east
        and float(magnitude) >= sequence.mc
    ]


def forecast(
    streamd: str, folder: Path, sequence: Sequence, start: datetime, at: datetime
) -> tuple[float, ...]:
    """Trains on the events from start to at, and returns the expected count and its range."""
    file = folder / sequence.file
    box = ",".join(map(str, sequence.box))
    with tempfile.TemporaryDirectory() as work:
        bundle = f"{work}/m.zip"
        region = [
            f"--box={box}",
            f"--mc={sequence.mc}",
            f"--from={start.isoformat()}",
            f"--to={at.isoformat()}",
        ]
        run(streamd, "train", "catalog", str(file), "--set=none", f"--out={bundle}", *region)
        summary = run(
            streamd,
            "forecast",
            str(file),
            f"--model={bundle}",
            f"--at={at.isoformat()}",
            f"--magnitude={sequence.mc}",
        )
    (figures,) = re.findall(r"expected +(\S+) events \(95% range (\S+) to (\S+)\)", summary)
    return tuple(map(float, figures))


def run(*command: str) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return done.stdout


def main(streamd: str, folder: Path) -> None:
    times = {name: event_times(folder, sequence) for name, sequence in SEQUENCES.items()}
    for label, offset, ages in ROWS:
        log_ratios, held = [], 0
        for name, sequence in SEQUENCES.items():
            mainshock = datetime.fromisoformat(sequence.mainshock)
            for age in ages:
                at = mainshock + timedelta(days=age)
                try:
                    expected, low, high = forecast(
                        streamd, folder, sequence, mainshock + offset, at
                    )
                except RuntimeError as refusal:
                    print(f"  {name}, day {age}: {refusal}")
                    continue
                came = sum(at < time <= at + HORIZON for time in times[name])
                print(f"  {name}, day {age}: {expected:g} ({low:g} to {high:g}); {came} came")
                log_ratios.append(math.log((expected + 1) / (came + 1)))
                held += low <= came <= high
        ratio = math.exp(sum(log_ratios) / len(log_ratios))
        print(
            f"{label}, ages {ages}: ratio {ratio:.2f}; the range held {held} of {len(log_ratios)}"
        )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
