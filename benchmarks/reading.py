"""Time and peak memory of `read_table` on large files, beside plain `pandas.read_csv`.

Run with `python benchmarks/reading.py [--megabytes 100] [--repeats 7]`. Each reading has its own process,
and its peak memory includes the interpreter and the libraries. Needs Linux or macOS.
"""

import argparse
import csv
import io
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perturb_core.errors import InputError
from perturb_core.tables import read_table
from perturb_core.tables.limits import MAX_BYTES, MAX_COLUMNS, MEGABYTE

MEMORY_TARGET = 6
REFUSAL_SECONDS = 2
COPIES = 5


def orders(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows),
            "region": random.choice(["north", "south", "east", "west"], rows),
            "product": random.choice([f"P-{number}" for number in range(500)], rows),
            "units": random.integers(1, 100, rows),
            "visitors": random.integers(1000, 900_000, rows),
            "revenue": random.lognormal(9, 2, rows).round(2),
            "profit": random.normal(0, 5000, rows).round(2),
            "rate": np.where(random.random(rows) < 0.02, np.nan, random.random(rows).round(4)),
            "score": random.normal(50, 10, rows).round(3),
        }
    )


def measurements(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(rows, 20)).round(6)).add_prefix("x")


def counts(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(random.integers(0, 10 ** (1 + np.arange(20) % 6), (rows, 20))).add_prefix("x")


def flags(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return pd.DataFrame(random.integers(0, 2, (rows, 50))).add_prefix("x")


def customers(random: np.random.Generator, rows: int) -> pd.DataFrame:
    return orders(random, rows).assign(buyer=random.choice(["Doe, Jo", 'Al "Ace" Roe', "Poe & Co"], rows))


def european(frame: pd.DataFrame) -> str:
    swap = str.maketrans(",.", ".,")
    numbers = frame.select_dtypes("number")
    spelt = numbers.map(lambda value: f"{value:,}".translate(swap), na_action="ignore")
    return frame.assign(**spelt).to_csv(index=False, sep=";")


def write(folder: Path, megabytes: int) -> None:
    """The European file has the mixed one's rows, so pandas' time on that clean twin is its yardstick."""
    random = np.random.default_rng(0)

    def save(name: str, text: str) -> None:
        """Making text is slow, so each file holds several copies of its rows."""
        header, body = text.split("\n", 1)
        (folder / name).write_text(f"{header}\n{body * COPIES}")

    makers = {"mixed": orders, "numeric": measurements, "whole": counts, "flags": flags, "quoted": customers}
    for name, make in makers.items():
        quoting = csv.QUOTE_NONNUMERIC if name == "quoted" else csv.QUOTE_MINIMAL
        row_bytes = len(make(random, 1000).to_csv(index=False, quoting=quoting)) / 1000
        frame = make(random, round(megabytes * MEGABYTE / row_bytes / COPIES))
        save(name, frame.to_csv(index=False, quoting=quoting))
        if name == "mixed":
            save("european", european(frame))
    orders(random, 10).to_csv(folder / "tiny", index=False)
    with (folder / "too large").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    row = b",".join([b"1.5"] * (MAX_COLUMNS + 1)) + b"\n"
    (folder / "too wide").write_bytes(row * (MAX_BYTES // len(row)))


def pandas_on_an_upload(path: Path) -> pd.DataFrame:
    """pandas spreads a path over all cores, but not bytes in memory, which is how an upload arrives."""
    return pd.read_csv(io.BytesIO(path.read_bytes()))


def measure(reader: Callable[[Path], Any], path: Path) -> tuple[float, int, bool]:
    """Seconds, peak bytes, and whether the file was refused. A tiny file first loads what is loaded once."""
    reader(path.with_name("tiny"))
    start, refused = time.perf_counter(), False
    try:
        reader(path)
    except InputError:
        refused = True
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, peak, refused


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(write, folder, arguments.megabytes)
        print(
            "| File | MB | pandas, s | read_table, s | Ratio | Target | Ratio to pandas on bytes "
            "| Peak memory / file | Target |\n|---|---|---|---|---|---|---|---|---|"
        )
        for title, file, twin, target in (
            ("Clean: dates, labels and numbers", "mixed", "mixed", 2),
            ("Clean: 20 columns of decimals", "numeric", "numeric", 2),
            ("Clean: 20 columns of whole numbers", "whole", "whole", 2),
            ("Clean: 50 columns of 0 and 1", "flags", "flags", 2),
            ("Clean: quoted text and numbers", "quoted", "quoted", 2),
            ("Decimal commas and thousands separators", "european", "mixed", 5),
        ):
            readings = ((read_table, file), (pd.read_csv, twin), (pandas_on_an_upload, twin))
            runs = [
                [apart(measure, reader, folder / name) for reader, name in readings]
                for _ in range(arguments.repeats)
            ]
            assert not any(run[0][2] for run in runs)
            seconds, plain, on_bytes = (min(run[side][0] for run in runs) for side in range(3))
            size, peak = (folder / file).stat().st_size, max(run[0][1] for run in runs)
            print(
                f"| {title} | {size / MEGABYTE:.0f} | {plain:.2f} | {seconds:.2f} | {seconds / plain:.2f} "
                f"| ≤ {target} | {seconds / on_bytes:.2f} | {peak / size:.1f} | < {MEMORY_TARGET} |"
            )
        print("\n| File past a limit | Refused after, s | Target |\n|---|---|---|")
        for file in ("too large", "too wide"):
            seconds, _, refused = apart(measure, read_table, folder / file)
            taken = f"{seconds:.2f}" if refused else "not refused"
            print(f"| {file.capitalize()} | {taken} | ≤ {REFUSAL_SECONDS} |")


if __name__ == "__main__":
    main()
