"""Just enough of Vulkan's C interface, through ctypes, to dispatch and draw."""

import ctypes
import enum
import os
from typing import Any

U64 = ctypes.c_uint64
NULL = U64(0)

_loader = ctypes.CDLL(f"{os.environ['SPV_TOOLS']}/lib/libvulkan.so.1")


class Type(enum.IntEnum):
    """VkStructureType"""

    APPLICATION = 0
    INSTANCE = 1
    DEVICE_QUEUE = 2
    DEVICE = 3
    SUBMIT = 4
    MEMORY_ALLOCATE = 5
    BUFFER = 12
    IMAGE = 14
    IMAGE_VIEW = 15
    SHADER_MODULE = 16
    SHADER_STAGE = 18
    VERTEX_INPUT = 19
    INPUT_ASSEMBLY = 20
    TESSELLATION = 21
    VIEWPORT = 22
    RASTERIZATION = 23
    MULTISAMPLE = 24
    COLOR_BLEND = 26
    GRAPHICS_PIPELINE = 28
    COMPUTE_PIPELINE = 29
    PIPELINE_LAYOUT = 30
    DESCRIPTOR_SET_LAYOUT = 32
    DESCRIPTOR_POOL = 33
    DESCRIPTOR_SET_ALLOCATE = 34
    WRITE_DESCRIPTOR_SET = 35
    COMMAND_POOL = 39
    COMMAND_BUFFER_ALLOCATE = 40
    COMMAND_BUFFER_BEGIN = 42
    VULKAN_1_1_FEATURES = 49
    VULKAN_1_2_FEATURES = 51
    VULKAN_1_3_FEATURES = 53
    RENDERING = 1000044000
    RENDERING_ATTACHMENT = 1000044001
    PIPELINE_RENDERING = 1000044002
    FEATURES_2 = 1000059000


def _to_c(value: Any) -> Any:
    """An int is 32 bits wide, a float is single, and bytes and lists go by pointer."""
    match value:
        case int():
            return ctypes.c_uint32(value)
        case float():
            return ctypes.c_float(value)
        case bytes():
            return ctypes.c_char_p(value)
        case list():
            return ctypes.pointer(inline(*value))
        case _:
            return value


def struct(**members: Any) -> ctypes.Structure:
    """A C struct with these members, in this order. It keeps what it points to alive."""
    values = {name: _to_c(value) for name, value in members.items()}
    fields = [(name, type(value)) for name, value in values.items()]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})(**values)


def inline(*elements: Any) -> ctypes.Structure:
    """Values that lie one after the other, as in an array."""
    return struct(**{f"element{index}": element for index, element in enumerate(elements)})


def info(kind: Type, chain: Any = NULL, **members: Any) -> ctypes.Structure:
    """A struct that starts with sType and pNext."""
    return struct(kind=kind, chain=chain, **members)


def run(command: str, *arguments: Any) -> int:
    return int(getattr(_loader, f"vk{command}")(*map(_to_c, arguments)))


def check(command: str, *arguments: Any) -> None:
    """Runs a command that returns a VkResult. The positive ones are not errors."""
    if (result := run(command, *arguments)) < 0:
        raise RuntimeError(f"vk{command} failed with {result}")


def output(command: str, *arguments: Any) -> U64:
    """Runs a command that gives a handle through its last parameter."""
    handle = U64()
    check(command, *arguments, ctypes.pointer(handle))
    return handle
