"""What keeps a record from changing once it is built."""

from numpy import ndarray as Array


def read_only(values: Array) -> Array:
    values.flags.writeable = False
    return values
