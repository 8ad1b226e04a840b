"""The same small whole numbers in every form that users may pass them in."""

import numpy as np
import pandas as pd


def read_only(points):
    points = points.copy()
    points.flags.writeable = False
    return points


def unaligned(points):
    return np.frombuffer(b"\0" + points.tobytes(), points.dtype, offset=1).reshape(points.shape)


DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8", "longdouble", "object"]

LAYOUTS = {
    **{dtype: lambda points, dtype=dtype: points.astype(dtype) for dtype in DTYPES},
    "lists": np.ndarray.tolist,
    "tuples": lambda points: tuple(map(tuple, points)),
    "fortran": np.asfortranarray,
    "strided": lambda points: points.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "backwards": lambda points: points[::-1, ::-1].copy()[::-1, ::-1],
    "read_only": read_only,
    "unaligned": unaligned,
    "data_frame": lambda points: pd.DataFrame(points, index=np.arange(len(points))[::-1]),
    "mixed_data_frame": lambda points: pd.DataFrame(points).astype({0: "int32"}),
    "nullable_data_frame": lambda points: pd.DataFrame(points).astype("Int64"),
}


def whole_points(d=2):
    """Points that every one of those forms holds exactly, and that are latitudes too."""
    return np.random.default_rng(0).integers(1, 90, (300, d)).astype(np.float64)
