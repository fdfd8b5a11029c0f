"""Reading binary model files without trusting the sizes that they state."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from misheard.models.errors import MisheardError


class BinaryFile:
    """A cursor over a file's bytes. Arrays are views, so a false size allocates nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = path.read_bytes()
        self.position = 0
        self.byte_order = "<"

    def error(self, cause: str) -> MisheardError:
        return MisheardError(f"{self.path}: {cause}")

    def require(self, condition: object, cause: str) -> None:
        if not condition:
            raise self.error(cause)

    def array(self, kind: str, *shape: int) -> NDArray[Any]:
        """The next values, of a numpy type such as "f4"."""
        dtype, count = np.dtype(self.byte_order + kind), math.prod(shape)
        left = len(self.data) - self.position
        self.require(
            all(0 <= size <= len(self.data) for size in shape) and count * dtype.itemsize <= left,
            f"cut short or damaged at byte {self.position}",
        )
        values = np.frombuffer(self.data, dtype, count, self.position)
        self.position += values.nbytes
        return values.reshape(shape)

    def integers(self, count: int) -> list[int]:
        return [int(value) for value in self.array("i4", count)]

    def integer(self) -> int:
        return self.integers(1)[0]

    def take(self, size: int) -> bytes:
        return self.array("u1", size).tobytes()

    def until(self, marker: bytes) -> bytes:
        """The bytes before the next `marker`, which is passed too."""
        end = self.data.find(marker, self.position)
        self.require(end >= 0, f"expected {marker.decode()!r} after byte {self.position}")
        passed = self.data[self.position : end]
        self.position = end + len(marker)
        return passed
