"""What keeps a record from changing once it is built."""

from typing import Any

import numpy as np
from numpy import ndarray as Array


def read_only(values: Array) -> Array:
    values.flags.writeable = False
    return values


class ReadOnlyArrays:
    """Unpickled arrays are writable, and an edit would leave a certificate that is about other numbers."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.lock_arrays()

    def lock_arrays(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                read_only(value)
