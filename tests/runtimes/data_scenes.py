"""Leaks through libraries, for python_test.py: data_scenes.py FUNCTION."""

import sys
import time

import greenlet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

KEPT = []
COLUMN = np.arange(50_000)
ARRAY = pa.array(COLUMN)


def with_numpy():
    KEPT.append(np.ones(50_000))


def with_pandas():
    KEPT.append(pd.DataFrame({"a": COLUMN}).sort_values("a", ascending=False))


def with_pyarrow():
    KEPT.append(pc.add(ARRAY, 1))


def in_greenlet():
    KEPT.append(bytearray(400_000))


def innocent():
    return len(pc.multiply(ARRAY, 2)) + len(np.ones(500_000))


for _ in range(250):
    innocent()
    greenlet.greenlet(globals()[sys.argv[1]]).switch()
    time.sleep(0.01)
