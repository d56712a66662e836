"""millipede's inclusion probabilities, in the peers' environment. It answers in the file it is given."""

import sys
import time

import numpy as np
import pandas as pd
from millipede import NormalLikelihoodVariableSelector


def main(path):
    with np.load(path) as given:
        table = pd.DataFrame(given["X"]).add_prefix("x").assign(y=given["y"])
        precision, runs = float(given["precision"]), int(given["runs"])
    inclusion, start = [], time.process_time()
    for seed in range(runs):
        selector = NormalLikelihoodVariableSelector(table, "y", S=5, prior="isotropic", tau=precision)
        selector.run(T=10_000, T_burnin=1000, verbosity=None, seed=seed)
        inclusion.append(selector.pip.to_numpy())
    np.savez(path, inclusion=inclusion, seconds=(time.process_time() - start) / runs)


if __name__ == "__main__":
    main(sys.argv[1])
