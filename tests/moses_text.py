"""Reading Moses tables in the plainest way, to compare ours with."""

import numpy as np
from xopen import xopen


def text(path):
    with xopen(path, "rb", threads=0) as stream:
        return stream.read().decode()


def fields(path):
    return [[f.strip() for f in line.split("|||")] for line in text(path).split("\n")[:-1]]


def numbers(path, field=2):
    """The scores, or with field=4 the counts, by (source, target)."""
    return {(row[0], row[1]): [float(x) for x in row[field].split()] for row in fields(path)}


def assert_same_table(ours, theirs, rel=2e-5):
    """The same lines in the same order, up to `rel` in the numbers. We may have a third count."""
    ours, theirs = fields(ours), fields(theirs)
    assert [row[:2] + row[3:4] + row[5:] for row in ours] == [
        row[:2] + row[3:4] + row[5:] for row in theirs
    ]
    for field in range(2, min(len(theirs[0]), 5), 2):
        found, wanted = (np.array([r[field].split() for r in t], float) for t in (ours, theirs))
        np.testing.assert_allclose(
            found[:, : wanted.shape[1]] if field == 4 else found, wanted, rel
        )
