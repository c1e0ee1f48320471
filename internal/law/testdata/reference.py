"""Writes reference.txt, the values and gradients at the points of points.txt.

    python reference.py CMDSTAN_DIRECTORY SCRATCH_DIRECTORY

A line is "SOURCE NAME ARGUMENTS = VALUE GRADIENT". The gradient is in the real arguments, or in the
number after E or L. The numbers are CmdStan's where all are within 1e-12 of mpmath's (source "stan").
Otherwise they are mpmath's: "mpmath" where CmdStan differs, and "beyond" where it has no answer.
"""
import json
import re
import subprocess
import sys
from pathlib import Path

from formulas import FUNCTIONS, LAWS, exp, isfinite, log, log1p, logistic, mp, mpf

here, cmdstan, scratch = Path(__file__).parent, Path(sys.argv[1]), Path(sys.argv[2]).resolve()
is_int = lambda word: re.fullmatch(r"-?\d+", word)
is_far = lambda word: word[0] in "EL"


def log_tail(tails, side):
    def f(*x):
        both = tails(*x)
        return log(both[side]) if both[side] < 0.5 else log1p(-both[1 - side])

    return f


def cases():
    for line in (here / "points.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        name, points = line.split(":")
        points = [point.split() for point in points.split(";")]
        if name in FUNCTIONS and (name != "beta" or len(points[0]) == 2):
            forms = {name: FUNCTIONS[name]}
        else:
            density, tails = LAWS[name]
            forms = {name + ("_lpmf" if is_int(points[0][0]) else "_lpdf"): density}
            if tails:
                forms |= {name + "_lcdf": log_tail(tails, 0), name + "_lccdf": log_tail(tails, 1)}
        yield from ((form, f, point) for form, f in forms.items() for point in points)


def compile_stan(calls):
    listed = subprocess.check_output([cmdstan / "bin/stanc", "--dump-stan-math-signatures"], text=True)
    known = {line.split("(")[0] for line in listed.splitlines()}
    names, body = [name for name in calls if name in known], ""
    for k, name in enumerate(names):
        first, *rest = [f"n[{i + 1}]" if is_int(word) else f"x[{i + 1}]" for i, word in enumerate(calls[name])]
        bar = " | " if re.search("_(lp[dm]f|lc?cdf)$", name) else ", " * bool(rest)
        body += f"if (which == {k}) target += {name}({first}{bar}{', '.join(rest)});\n"
    text = "data { int which; array[4] int n; } parameters { array[4] real x; } model {\n" + body + "}\n"
    program = scratch / "laws.stan"
    if not program.exists() or program.read_text() != text:
        program.write_text(text)
    subprocess.check_call(["make", "-C", cmdstan, "O=0", scratch / "laws"], stdout=sys.stderr)
    return names


def from_stan(which, point):
    padded = point + ["0"] * (4 - len(point))
    (scratch / "data.json").write_text(json.dumps({"which": which, "n": [int(w) if is_int(w) else 0 for w in padded]}))
    (scratch / "point.json").write_text(json.dumps({"params_r": [float(w) for w in padded]}))
    command = "./laws log_prob unconstrained_params=point.json data file=data.json output file=out.csv sig_figs=17"
    try:
        subprocess.run(command.split(), cwd=scratch, capture_output=True, check=True, timeout=5)
    except subprocess.SubprocessError:
        return None
    value, *gradient = map(float, (scratch / "out.csv").read_text().splitlines()[-1].split(","))
    return [value] + [slope for slope, word in zip(gradient, point) if not is_int(word)]


def from_mpmath(name, f, point):
    free = [mpf(float(word.lstrip("EL"))) for word in point]
    reach = max(abs(x) if is_far(word) or "logit" in name else 0 for x, word in zip(free, point))
    mp.dps = 80 + int(min(reach, 1000) * 0.9)
    transforms = [{"E": exp, "L": logistic}.get(word[0], mpf) for word in point]
    at = lambda i, step: f(*[t(x + step * (i == k)) for k, (t, x) in enumerate(zip(transforms, free))])
    steps = [(abs(x) or 1) * mpf(10) ** -25 for x in free]
    slopes = [(at(i, h) - at(i, -h)) / (2 * h) for i, h in enumerate(steps) if not is_int(point[i])]
    return [at(0, 0)] + (slopes if isfinite(at(0, 0)) else [0] * len(slopes))


names = compile_stan({name: point for name, _, point in cases()})
with open(here / "reference.txt", "w", buffering=1) as out:
    for name, f, point in cases():
        source, numbers = "beyond", [float(x) for x in from_mpmath(name, f, point)]
        stan = name in names and not any(map(is_far, point)) and from_stan(names.index(name), point)
        if stan:
            source = "mpmath"
            if all(a == b or abs(a - b) <= 1e-12 * abs(b) + 1e-40 * (b == 0) for a, b in zip(stan, numbers)):
                source, numbers = "stan", stan
            else:
                print(name, *point, "CmdStan", *stan, "mpmath", *numbers, file=sys.stderr)
        print(source, name, *point, "=", *(f"{x:.15g}" for x in numbers), file=out)
