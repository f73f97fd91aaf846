"""A SPIR-V optimizer, validator and assembler, with the flags of spirv-opt.

A module is the contents of a .spv file. Every call releases the GIL, raises `Error` if it fails,
and warns with `OptimizerWarning`.
"""

import warnings
from array import array
from collections.abc import Iterable, Mapping
from typing import TypeAlias, TypeVar

from . import _native
from ._errors import Error, ErrorKind, OptimizerWarning

__all__ = [
    "Error",
    "ErrorKind",
    "OptimizerWarning",
    "Specializer",
    "assemble",
    "disassemble",
    "optimize",
    "validate",
]
__version__ = _native.VERSION

_Module: TypeAlias = "bytes | bytearray | memoryview | array[int]"
_T = TypeVar("_T")


def optimize(module: _Module, flags: Iterable[str]) -> bytes:
    """Runs the pass flags and settings of spirv-opt-rs, such as `["-O", "--strip-debug"]`."""
    return _warned(_native.optimize(_frozen(module), _listed(flags)))


def validate(module: _Module, flags: Iterable[str] = ()) -> None:
    """Raises unless the module is valid under flags of spirv-val, such as `--target-env=ENV`."""
    _native.validate(_frozen(module), _listed(flags))


def assemble(text: str, *, target_env: str | None = None, keep_numeric_ids: bool = True) -> bytes:
    """The module in `text`, of the newest version that `target_env` accepts.

    Without one, the version comes from a `; Version:` comment, or is the latest.
    `keep_numeric_ids` makes `%7` id 7; otherwise ids are numbered in order of appearance.
    """
    return _native.assemble(text, target_env, keep_numeric_ids)


def disassemble(
    module: _Module, *, raw_ids: bool = False, indent: bool = True, header: bool = True
) -> str:
    """The module as assembly. It need not be valid."""
    return _native.disassemble(_frozen(module), raw_ids, indent, header)


class Specializer:
    """A shader that is prepared once, and then gives variants on any number of threads."""

    def __init__(self, module: _Module, flags: Iterable[str] = ()) -> None:
        """Runs `flags` once. `--preserve` flags and `--strict-float` hold for every variant."""
        self._prepared = _warned(_native.prepare(_frozen(module), _listed(flags)))

    def variant(self, values: Mapping[int, bool | int | float | str]) -> bytes:
        """Fixes every specialization constant, and optimizes.

        `values` are by SpecId, and the other constants get their defaults. A string is a literal
        as in assembly.
        """
        literals = [(spec_id, str(value).lower()) for spec_id, value in values.items()]
        return _warned(self._prepared.variant(literals))


def _frozen(module: _Module) -> bytes:
    """Copies a buffer that another thread could change while the GIL is released."""
    return module if isinstance(module, bytes) else memoryview(module).tobytes()


def _listed(flags: Iterable[str]) -> list[str]:
    if isinstance(flags, str):
        raise TypeError(f"flags must be a list of strings, such as [{flags!r}]")
    return list(flags)


def _warned(output: tuple[_T, list[str]]) -> _T:
    value, messages = output
    for message in messages:
        warnings.warn(message, OptimizerWarning, stacklevel=3)
    return value
