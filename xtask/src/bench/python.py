"""Prints the seconds that each step takes, at its fastest, for an object and a file of PCs."""

import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import wavesym


def fastest(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        del result
    return min(times)


module, pcs = wavesym.open(sys.argv[1]), np.fromfile(sys.argv[2], np.uint64)
columns = module.lookup_all(pcs)
assert pd.isna(np.asarray(columns["error"])).all()
print(fastest(lambda: module.lookup_all(pcs)))
print(fastest(columns.to_pandas))
print(fastest(lambda: pd.DataFrame(columns)))
