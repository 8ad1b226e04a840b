"""Moves records between Dask's tasks. Dask shuffles only data frames, so they travel as those."""

from collections.abc import Sequence

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import get_scheduler
from dask.delayed import Delayed
from distributed import Client

from kfree._checks import Integers
from kfree._dask.parts import Records


def shuffled(sent: Sequence[Delayed], dtype: np.dtype[np.void], n_places: int) -> list[Delayed]:
    """From pairs of records and their places, the records of each place, in any order.

    A record must be a whole number of 64-bit words, each of which becomes a column.
    """
    nothing = _as_frame((np.empty(0, dtype), np.empty(0, np.intp)))
    frames = dd.from_delayed([dask.delayed(_as_frame, pure=False)(pair) for pair in sent], nothing)
    arrived = frames.set_index("place", divisions=[*range(n_places + 1)], shuffle_method=_method())
    return [dask.delayed(_as_records, pure=False)(frame, dtype) for frame in arrived.to_delayed()]


def _method() -> str:
    """Dask's own choice goes by the default client, which need not be the scheduler in use."""
    on_cluster = isinstance(getattr(get_scheduler(), "__self__", None), Client)
    return dask.config.get("dataframe.shuffle.method", None) or ("p2p" if on_cluster else "disk")


def _as_frame(pair: tuple[Records, Integers]) -> pd.DataFrame:
    records, places = pair
    words = records.view(np.uint64).reshape(len(records), records.itemsize // 8)
    return pd.DataFrame(words, columns=list(map(str, range(words.shape[1])))).assign(place=places)


def _as_records(frame: pd.DataFrame, dtype: np.dtype[np.void]) -> Records:
    return np.ascontiguousarray(frame.to_numpy(np.uint64)).ravel().view(dtype)
