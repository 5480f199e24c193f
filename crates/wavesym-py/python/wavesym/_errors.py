"""Exceptions and warnings. What the system refuses is an `OSError`, as anywhere in Python."""


class Error(Exception):
    """An input cannot be used. The message names the file and the cause."""

    __module__ = "wavesym"


class AddressError(Error, LookupError):
    """A PC is not in any code."""

    __module__ = "wavesym"


class InputWarning(UserWarning):
    """Part of an input is damaged, missing or inferred. The rest of the answer stands."""

    __module__ = "wavesym"
