"""The answers for many PCs, as views of the library's memory.

A column keeps each distinct site's value once, and is spread over the PCs only when it is used.
NumPy and pandas are imported only when they are asked for.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import DTypeLike, NDArray
    from pandas.api.extensions import ExtensionArray
    from typing_extensions import Buffer

T = TypeVar("T")

_EXACT_AS_FLOAT = 2**53
_INDEX: Any = "n"  # The format of ssize_t, which the stubs of memoryview lack.


class Column(Sequence[T | None]):
    """A value for each PC, or `None`. It is a sequence that NumPy and pandas take whole.

    As an array, text is of `object`, and numbers are `uint64` or, if any is unknown, floats
    with NaN.
    """

    def __init__(self, rows: Buffer) -> None:
        self._rows = memoryview(rows).cast(_INDEX)

    @abstractmethod
    def _of_site(self, row: int) -> T | None: ...

    @abstractmethod
    def _of_sites(self) -> NDArray[Any]: ...

    @abstractmethod
    def _to_pandas(self) -> ExtensionArray | NDArray[Any]: ...

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> T | None: ...
    @overload
    def __getitem__(self, index: slice) -> list[T | None]: ...
    def __getitem__(self, index: int | slice) -> T | list[T | None] | None:
        if isinstance(index, slice):
            return list(map(self._of_site, self._rows[index]))
        return self._of_site(self._rows[index])

    def __iter__(self) -> Iterator[T | None]:
        return map(self._of_site, self._rows)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Column | list) else NotImplemented

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a column cannot become an array without a copy")
        sites = self._of_sites()
        return self._spread(sites if dtype is None else sites.astype(dtype))

    def __repr__(self) -> str:
        shown = [*map(repr, self[:4]), *["..."] * (len(self) > 4)]
        return f"<wavesym.Column of {len(self)}: {', '.join(shown)}>"

    def _spread(self, sites: Buffer | NDArray[Any]) -> NDArray[Any]:
        import numpy as np

        return np.asarray(sites).take(np.asarray(self._rows))


class Numbers(Column[int]):
    """A column of whole numbers."""

    def __init__(self, rows: Buffer, values: Buffer, missing: Buffer) -> None:
        super().__init__(rows)
        self._values = memoryview(values).cast("Q")
        self._missing = memoryview(missing).cast("?")

    def _of_site(self, row: int) -> int | None:
        return None if self._missing[row] else self._values[row]

    def _of_sites(self) -> NDArray[Any]:
        import numpy as np

        values, missing = np.frombuffer(self._values, np.uint64), np.asarray(self._missing)
        if not missing.any():
            return values
        if values.max() <= _EXACT_AS_FLOAT:
            return np.where(missing, np.nan, values)
        exact = values.astype(object)
        exact[missing] = None
        return exact

    def _to_pandas(self) -> ExtensionArray:
        import pandas as pd

        values = self._spread(self._values).view("uint64")
        return pd.arrays.IntegerArray(values, self._spread(self._missing))

    def __reduce__(self) -> tuple[type[Numbers], tuple[bytes, bytes, bytes]]:
        return Numbers, (bytes(self._rows), bytes(self._values), bytes(self._missing))


class Flags(Column[bool]):
    """A column of truth values, none of which is missing."""

    def __init__(self, rows: Buffer, values: Buffer) -> None:
        super().__init__(rows)
        self._values = memoryview(values).cast("?")

    def _of_site(self, row: int) -> bool:
        return self._values[row]

    def _of_sites(self) -> NDArray[Any]:
        import numpy as np

        return np.asarray(self._values)

    def _to_pandas(self) -> NDArray[Any]:
        return self._spread(self._values)

    def __reduce__(self) -> tuple[type[Flags], tuple[bytes, bytes]]:
        return Flags, (bytes(self._rows), bytes(self._values))


class Texts(Column[str]):
    """A column of strings."""

    def __init__(self, rows: Buffer, codes: Buffer, strings: list[str]) -> None:
        super().__init__(rows)
        self._codes = memoryview(codes).cast(_INDEX)
        self._strings = strings

    def _of_site(self, row: int) -> str | None:
        code = self._codes[row]
        return None if code < 0 else self._strings[code]

    def _of_sites(self) -> NDArray[Any]:
        import numpy as np

        # The code for what is unknown is -1, which indexes the last item.
        return np.array([*self._strings, None], object).take(np.asarray(self._codes))

    def _to_pandas(self) -> ExtensionArray:
        import numpy as np
        import pandas as pd

        # pandas narrows the codes, which is cheaper before they are spread.
        sites = pd.Categorical.from_codes(np.asarray(self._codes), pd.Index(self._strings))
        return pd.Categorical.from_codes(self._spread(sites.codes), dtype=sites.dtype)

    def __reduce__(self) -> tuple[type[Texts], tuple[bytes, bytes, list[str]]]:
        return Texts, (bytes(self._rows), bytes(self._codes), self._strings)


class Columns(dict[str, Column[Any]]):
    """The columns of `lookup_all`, by name, each with a row for every PC."""

    def to_pandas(self, *names: str) -> pd.DataFrame:
        """A frame of these columns, or of all, with categorical text and nullable integers.

        On many rows it is quicker and smaller than `pandas.DataFrame(columns)`, with NumPy's types.
        """
        import pandas as pd

        return pd.DataFrame({name: self[name]._to_pandas() for name in names or self}, copy=False)
