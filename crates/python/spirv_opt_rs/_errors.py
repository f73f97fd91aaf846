"""What the package raises, and what it warns with."""

from enum import Enum


class ErrorKind(str, Enum):
    """Why a call failed. Later releases may add kinds."""

    MALFORMED = "malformed"
    """The input cannot be read as SPIR-V."""
    UNKNOWN = "unknown"
    """The input has an opcode, enumerant or extended set that this version does not know."""
    INVALID = "invalid"
    """The module breaks a rule of SPIR-V or of the target environment."""
    LIMIT = "limit"
    """A stated limit was passed."""
    USAGE = "usage"
    """A flag or a value makes no sense."""
    REFUSED = "refused"
    """A pass cannot do its job on this module."""
    INCONSISTENT = "inconsistent"
    """A pass made a false claim about what it changed or preserved."""
    MISCOMPILED = "miscompiled"
    """Verification found that a pass changed what the module computes."""
    INTERNAL = "internal"
    """The library has a bug."""
    SYNTAX = "syntax"
    """The text cannot be assembled."""


class Error(Exception):
    """A failure, with its kind and, where known, its place."""

    def __init__(
        self,
        message: str,
        kind: str,
        word_offset: int | None = None,
        pass_name: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        # Pickling rebuilds an exception from these, as when a process pool hands one back.
        super().__init__(message, kind, word_offset, pass_name, line, column)
        self.kind = ErrorKind(kind)
        self.word_offset = word_offset
        """The place in a module, in words from its start."""
        self.pass_name = pass_name
        """The pass at fault."""
        self.line = line
        """The line in assembly, from 1."""
        self.column = column
        """The column in assembly, in characters from 1."""

    def __str__(self) -> str:
        return str(self.args[0])


class OptimizerWarning(UserWarning):
    """Something to know about a module, which did not stop the call."""
