"""A run that is split over Dask's workers gives the bits of the whole."""

from typing import Any

import numpy as np
from distributed import Client, LocalCluster

import eagle


# begin: dask
@eagle.kernel
def fly(s: Any) -> Any:
    s.x += s.rng.exponential()
    inside = s.x < 3.0
    absorbed = inside & (s.rng.random() < 0.3)
    s.deposits.add(s.x.astype(int), 1.0, where=absorbed)
    return absorbed | ~inside


def part(first: int, size: int) -> eagle.Tally:
    deposits = eagle.Tally(3)
    eagle.run_until_done(fly, first_sample=first, x=np.zeros(size), rng=eagle.Random(1), deposits=deposits)
    return deposits


if __name__ == "__main__":
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster) as client:
        parts = client.gather(client.map(part, range(0, 100_000, 25_000), size=25_000))

    joined, whole = sum(parts, eagle.Tally(3)).result(), part(0, 100_000).result()
    print(joined)
    print("the same bits:", np.array_equal(joined, whole))
# end: dask
