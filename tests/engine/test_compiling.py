import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
from scipy import stats

import thinslab
from thinslab.engine import elementary

# The smallest cached kernel that calls into another file.
PROGRAM = """
import numpy as np
from thinslab.engine.draws import _add_prior_draws
out = np.zeros((1, 1))
_add_prior_draws(out, np.zeros(1, np.int64), np.ones(1, np.int64), np.ones(1), np.zeros((1, 0), np.float32))
print(out.item())
"""


def test_the_cache_is_used_and_follows_an_edit_to_a_callee(tmp_path):
    package = tmp_path / "thinslab"
    shutil.copytree(Path(thinslab.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True
        )
        return float(done.stdout), "compiling" in done.stderr

    value, said = run()
    assert said
    assert run() == (value, False)
    callee = package / "engine" / "elementary.py"
    callee.write_bytes(callee.read_bytes().replace(b"return radius *", b"return 2 * radius *"))
    assert run() == (2 * value, True)


def test_the_elementary_functions_match_numpy():
    @numba.njit
    def values(x):
        return [
            (elementary.exp(700 * v), elementary.log(np.exp(700 * v)), elementary.sin_quarter(v)) for v in x
        ]

    x = np.concatenate([np.linspace(-1, 1, 5001), np.logspace(-12, -3, 50)])
    expected = np.exp(700 * x), np.log(np.exp(700 * x)), np.sin(np.pi / 2 * x)
    np.testing.assert_allclose(np.transpose(values(x)), expected, rtol=2e-15)


def test_the_counter_based_normals_are_normal_and_independent():
    @numba.njit
    def normals():
        return np.array([[elementary.normal_at(seed, index) for index in range(400)] for seed in range(500)])

    values = normals()
    assert stats.kstest(values.ravel(), "norm").pvalue > 1e-3
    for products in (values[1:] * values[:-1], values[:, 1:] * values[:, :-1]):
        assert abs(products.mean()) < 4 / np.sqrt(products.size)
