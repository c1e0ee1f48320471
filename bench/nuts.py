#!/usr/bin/env python3
"""Compares fluidlim's nuts with CmdStan's on one posterior, at the step size and metric that CmdStan adapted.

    nuts.py FLUIDLIM EXECUTABLE PROGRAM.stan DATA.json

EXECUTABLE is CmdStan's build of the program. Prints one row of a Markdown table.
"""
import csv
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

DRAWS, BATCHES = 20000, 20
COLUMNS = {"depth": "treedepth__", "leapfrogs": "n_leapfrog__", "acceptance": "accept_stat__"}


def read(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(line for line in path.read_text().splitlines() if not line.startswith("#")))


def mean_and_error(values: list[float]) -> tuple[float, float]:
    size = len(values) // BATCHES
    means = [statistics.fmean(values[i * size : (i + 1) * size]) for i in range(BATCHES)]
    return statistics.fmean(means), statistics.stdev(means) / BATCHES**0.5


def main(fluidlim: str, executable: str, program: str, data: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        fit, diagnostics = Path(folder, "fit.csv"), Path(folder, "diagnostics.csv")
        subprocess.run([executable, "sample", f"num_samples={DRAWS}", "random", "seed=1", "data", f"file={data}",
                        "output", f"file={fit}", f"diagnostic_file={diagnostics}"], check=True, capture_output=True)
        draws = read(diagnostics)[-DRAWS:]
        columns = [name for name in draws[0] if not name.endswith("__")]
        start = ",".join(draws[-1][name] for name in columns[: len(columns) // 3])  # positions, momenta, gradients
        command = [fluidlim, "simulate", program, "--data", data, "--fit", fit, f"--from={start}", "--chains=16", "--steps=2500", "--json"]
        trees = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["trees"]
    cells = []
    for field, column in COLUMNS.items():
        mean, error = mean_and_error([float(draw[column]) for draw in draws])
        cells += [f"{trees[field]:.3f} ± {trees[field + '_stderr']:.3f}", f"{mean:.3f} ± {error:.3f}"]
    print("| " + " | ".join([f"`{Path(program).stem}`", *cells]) + " |")


if __name__ == "__main__":
    main(*sys.argv[1:])
