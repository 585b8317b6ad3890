"""The failures that a user can cause or cure, as the command's exit codes tell them apart."""


class Error(Exception):
    """Its message names the cause and, where there is one, the remedy."""

    __module__ = "coalcheck"


class BadInput(Error, ValueError):
    """A keyword or an argument is wrong, or the kernel faults. The command exits with 2 for these."""

    __module__ = "coalcheck"


class CannotMeasure(Error, RuntimeError):
    """The input may be fine, but coalcheck can't run it. The command exits with 3 for these."""

    __module__ = "coalcheck"
