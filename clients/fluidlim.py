"""Serve a log density to `fluidlim COMMAND --exec 'python model.py'`.

Save this as fluidlim.py beside model.py, and import it there before anything prints:

    import fluidlim
    fluidlim.serve(lambda x: -x @ x / 2, ["a", "b"])

Importing it sends all later output to standard error, so print() is safe.
"""

import os
import struct
import sys

_requests = os.fdopen(os.dup(0), "rb")
_replies = os.fdopen(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.stdout.flush()
sys.stdout = sys.stderr

import numpy as np  # noqa: E402 (it may print)


def serve(logp, names, gradient=None, vectorized=False):
    """Answer requests until fluidlim is done.

    logp(x) takes an array with one number for each name, and returns -inf where
    the density is zero. gradient(x) returns an array like x. If vectorized, x
    has a row for each of many points, and so do the results.
    """
    names = [names] if isinstance(names, str) else list(names)
    if any("\t" in name or "\n" in name for name in names):
        raise ValueError("a name cannot hold a tab or a line break")
    offer = "values" if gradient is None else "gradients"
    _send("\t".join(["fluidlim-1", offer, *names]).encode() + b"\n")
    np.seterr(all="ignore")  # fluidlim looks for overflow on purpose

    while header := _requests.read(8):
        count, with_gradients = struct.unpack("<ii", header)
        x = np.frombuffer(_requests.read(8 * count * len(names)), "<f8").reshape(count, -1)
        values = _apply("logp", logp, x, (), vectorized)
        slopes = np.zeros(x.shape if with_gradients else 0, "<f8")
        if with_gradients and (inside := np.isfinite(values)).any():
            slopes[inside] = _apply("gradient", gradient, x[inside], x.shape[1:], vectorized)
        _send(b"logp" + values.tobytes() + slopes.tobytes() + b"done")


def serve_pymc(model, gradient=True):
    """Serve a PyMC model in the coordinates that its samplers use, with their Jacobian."""
    from pymc.pytensorf import join_nonshared_inputs
    from pytensor import grad

    if model.discrete_value_vars:
        raise ValueError(f"fluidlim needs continuous variables, and these are discrete: {model.discrete_value_vars}")
    point = model.initial_point(random_seed=0)
    model.check_start_vals(point)
    names = [
        v.name + (str(list(index)).replace(" ", "") if index else "")
        for v in model.value_vars
        for index in np.ndindex(point[v.name].shape)
    ]
    [logp], x = join_nonshared_inputs(point, [model.logp(jacobian=True)], model.value_vars)

    def compiled(output, undefined):
        function = model.compile_fn(output, inputs=[x], point_fn=False, on_unused_input="ignore")
        function.trust_input = x.dtype == "float64"

        def on_rows(points):
            results = np.array([function(row) for row in points])
            return np.where(results < np.inf, results, undefined)

        return on_rows

    # Where PyMC's arithmetic breaks down, its own samplers refuse the move or diverge.
    serve(compiled(logp, -np.inf), names, compiled(grad(logp, x), np.inf) if gradient else None, vectorized=True)


def _apply(what, function, x, shape, vectorized):
    def at(point):
        try:
            return function(point)
        except OverflowError:  # as math.exp raises, where NumPy would go on
            return np.full(shape, np.nan)

    x = x.copy()  # the function may change its argument
    # Each result is copied, since the function may reuse its array.
    results = np.asarray(function(x) if vectorized else [np.array(at(point)) for point in x])
    wanted = (len(x), *shape)
    if results.dtype.kind not in "fiu" or results.size != np.prod(wanted) or results.squeeze().shape != np.empty(wanted).squeeze().shape:
        raise TypeError(f"for {len(x)} points, {what} must give numbers of shape {wanted}, not {results.dtype} of shape {results.shape}")
    return results.astype("<f8").reshape(wanted)


def _send(data):
    _replies.write(data)
    _replies.flush()
