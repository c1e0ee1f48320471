#!/usr/bin/env python3
"""Runs fluidlim on a copy of stan-dev/posteriordb, and holds its findings against CmdStan.

    posteriors.py analyze FLUIDLIM POSTERIORDB [NAME ...] > verdicts.jsonl
    posteriors.py summary verdicts.jsonl
    posteriors.py cmdstan CMDSTAN POSTERIORDB verdicts.jsonl SEED

analyze takes each posterior of at most 100 dimensions that loads, under the defaults. cmdstan draws five
with a serious finding and five with none, samples each at length, and prints the rows of a Markdown table.
"""
import csv
import json
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from pathlib import Path

MOST_DIMENSIONS, MOST_SECONDS = 100, 120
CHAINS, DRAWS = 8, 2500


def unpack(database: str, name: str, folder: str) -> tuple[Path, Path]:
    root = Path(database, "posterior_database")
    entry = json.loads((root / "posteriors" / f"{name}.json").read_text())
    with zipfile.ZipFile(root / "data" / "data" / f"{entry['data_name']}.json.zip") as archive:
        data = Path(archive.extract(next(n for n in archive.namelist() if n.endswith(".json")), folder))
    return Path(shutil.copy(root / "models" / "stan" / f"{entry['model_name']}.stan", folder)), data


def dimension(command: list[str]) -> int | None:
    """Asks for a point that is too short or just right. Either answer gives the dimension."""
    done = subprocess.run([*command, "--at=0", "--json"], capture_output=True, text=True)
    _, found, rest = done.stderr.partition("but the model has ")
    return 1 if done.returncode == 0 else int(rest.split()[0]) if found else None


def analyze(fluidlim: str, database: str, *names: str) -> None:
    for name in names or sorted(path.stem for path in Path(database, "posterior_database", "posteriors").glob("*.json")):
        with tempfile.TemporaryDirectory() as folder:
            try:
                program, data = unpack(database, name, folder)
            except FileNotFoundError:
                continue
            model = [str(program), "--data", str(data)]
            size = dimension([fluidlim, "logp", *model])
            if size is None or size > MOST_DIMENSIONS:
                continue
            start = time.monotonic()
            try:
                done = subprocess.run([fluidlim, "analyze", *model, "--json"], capture_output=True, text=True, timeout=MOST_SECONDS)
                result = json.loads(done.stdout) if done.returncode == 0 else {"ergodicity": "error", "reasons": [done.stderr]}
            except subprocess.TimeoutExpired:
                result = {"ergodicity": "timeout"}
        kept = {key: result.get(key) for key in ("ergodicity", "proper", "serious", "findings", "reasons")}
        megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # the most so far
        print(json.dumps({"name": name, "dimension": size, "seconds": time.monotonic() - start, "megabytes": megabytes} | kept), flush=True)


def read_rows(path: str) -> list[dict]:
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def summary(path: str) -> None:
    rows = read_rows(path)
    seconds = [row["seconds"] for row in rows]
    print(len(rows), "posteriors:", dict(Counter(row["ergodicity"] for row in rows)), "serious:", dict(Counter(row["serious"] for row in rows)))
    print(f"median {statistics.median(seconds):.1f} s, longest {max(seconds):.0f} s, most memory {rows[-1]['megabytes']:.0f} MB")
    print("undecided:", *(row["name"] for row in rows if row["ergodicity"] not in ("geometric", "subgeometric", "not-ergodic")))


def sample(executable: Path, data: Path, chain: int) -> list[dict[str, str]]:
    output = executable.with_suffix(".csv")
    done = subprocess.run([executable, "sample", f"num_samples={DRAWS}", "random", f"seed={chain + 1}", "data", f"file={data}", "output", f"file={output}"], capture_output=True)
    return list(csv.DictReader(line for line in output.read_text().splitlines() if not line.startswith("#"))) if done.returncode == 0 else []


def potential_scale_reduction(chains: list[list[float]]) -> float:
    within = statistics.fmean(statistics.variance(chain) for chain in chains)
    return (1 + statistics.variance(statistics.fmean(chain) for chain in chains) / within) ** 0.5 if within > 0 else 1


def describe(row: dict, chains: list[list[dict[str, str]]]) -> str:
    draws = [draw for chain in chains for draw in chain]
    divergent = [draw for draw in draws if draw["divergent__"] == "1"]
    columns = [name for name in draws[0] if not name.endswith("__")][: row["dimension"]] + ["lp__"]
    worst = max(potential_scale_reduction([[float(draw[name]) for draw in chain] for chain in chains]) for name in columns)
    finding, there = "none", ""
    for f in [f for f in row["findings"] if f["serious"]][:1]:
        finding, words = f"{f['kind']}: {f['where']}", f["where"].split()
        if len(words) == 3 and words[0] in draws[0] and divergent:
            name = words[0]
            there = f"median {name} {statistics.median(float(d[name]) for d in divergent):.2g}, against {statistics.median(float(d[name]) for d in draws):.2g}"
    return f"| `{row['name']}` | {finding} | {len(divergent)} of {len(draws)} | {there} | {worst:.2f} |"


def cmdstan(home: str, database: str, path: str, seed: str) -> None:
    rows, drawn = [row for row in read_rows(path) if row["seconds"] < 20], random.Random(int(seed))
    for serious in (True, False):
        for row in drawn.sample([row for row in rows if row["serious"] is serious], 5):
            with tempfile.TemporaryDirectory() as folder:
                program, data = unpack(database, row["name"], folder)
                subprocess.run(["make", "-C", home, program.with_suffix("")], check=True, capture_output=True)
                chains = [sample(program.with_suffix(""), data, chain) for chain in range(CHAINS)]
                print(describe(row, [chain for chain in chains if chain]), flush=True)


if __name__ == "__main__":
    {"analyze": analyze, "summary": summary, "cmdstan": cmdstan}[sys.argv[1]](*sys.argv[2:])
