"""Runs shaders on lavapipe. Reads a JSON list of jobs, and prints a line of words for each.

{"compute": PATH, "input": WORDS, "count": N}
    Dispatches one workgroup. Set 0 has storage buffers of 4 KiB, of which binding 0 starts with
    WORDS and the others with zeros. Bindings 4 to 6 are zeroed storage images of 16 by 16 texels,
    in the formats r32ui, rgba8 and rg16f. Prints the first N words of binding 1.
{"stages": {"vert": PATH, ..., "frag": PATH}}
    Draws two triangles without any resources. Prints the bits of every RGBA float of the image.

It relies on lavapipe, whose one memory type is coherent and whose images need no transitions.
"""

import ctypes
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from binding import NULL, U64, Type, check, info, inline, output, run, struct

VULKAN_1_3 = 1 << 22 | 3 << 12
STAGES = {"vert": 0x1, "tesc": 0x2, "tese": 0x4, "geom": 0x8, "frag": 0x10, "comp": 0x20}
BIND_GRAPHICS, BIND_COMPUTE = 0, 1
DESCRIPTOR_STORAGE_BUFFER, USAGE_STORAGE_BUFFER, USAGE_COLOR_ATTACHMENT = 7, 0x20, 0x10
DESCRIPTOR_STORAGE_IMAGE, USAGE_STORAGE_IMAGE = 3, 0x8
FORMAT_R32UI, FORMAT_RGBA8, FORMAT_RG16F = 98, 37, 83
TRIANGLE_LIST, PATCH_LIST = 3, 10
FORMAT_RGBA32F, TYPE_2D, TILING_LINEAR, LAYOUT_GENERAL, ASPECT_COLOR = 109, 1, 1, 1, 1
LOAD_CLEAR, STORE_KEEP, WRITE_RGBA = 1, 0, 0xF

BUFFER_COUNT, BUFFER_WORDS = 4, 1024
IMAGE_FORMATS = FORMAT_R32UI, FORMAT_RGBA8, FORMAT_RG16F
SIDE = 16
IMAGE_WORDS = SIDE * SIDE * 4
AREA = struct(x=0, y=0, width=SIDE, height=SIDE)

Words = ctypes.Array[ctypes.c_uint32]


class Device:
    """The first device, with every core feature that it has."""

    def __init__(self) -> None:
        application = info(
            Type.APPLICATION, name=NULL, version=0, engine=NULL, engine_version=0, api=VULKAN_1_3
        )
        no_layers = {"layer_count": 0, "layers": NULL, "extension_count": 0, "extensions": NULL}
        settings = info(Type.INSTANCE, flags=0, application=[application], **no_layers)
        instance = output("CreateInstance", [settings], NULL)
        physical = output("EnumeratePhysicalDevices", instance, [1])

        features: Any = NULL
        versions = Type.VULKAN_1_3_FEATURES, Type.VULKAN_1_2_FEATURES, Type.VULKAN_1_1_FEATURES
        for kind in *versions, Type.FEATURES_2:
            features = ctypes.pointer(info(kind, features, switches=(ctypes.c_uint32 * 64)()))
        run("GetPhysicalDeviceFeatures2", physical, features)
        queue = info(Type.DEVICE_QUEUE, flags=0, family=0, count=1, priorities=[1.0])
        settings = info(
            Type.DEVICE, features, flags=0, count=1, queues=[queue], **no_layers, features=NULL
        )
        self.handle = output("CreateDevice", physical, [settings], NULL)
        self.queue = U64()
        run("GetDeviceQueue", self.handle, 0, 0, ctypes.pointer(self.queue))
        self.pool = self.create("CommandPool", Type.COMMAND_POOL, family=0)

    def create(self, name: str, kind: Type, **members: Any) -> U64:
        return output(f"Create{name}", self.handle, [info(kind, flags=0, **members)], NULL)

    def back(self, name: str, resource: U64, words: int) -> Words:
        """Gives a buffer or image its memory, and maps that."""
        size = U64(4 * words)
        request = info(Type.MEMORY_ALLOCATE, size=size, memory_type=0)
        memory = output("AllocateMemory", self.handle, [request], NULL)
        check(f"Bind{name}Memory", self.handle, resource, memory, U64(0))
        address = output("MapMemory", self.handle, memory, U64(0), size, 0)
        return (ctypes.c_uint32 * words).from_address(address.value)

    def image(self, texel_format: int, usage: int) -> tuple[U64, Words]:
        """The view and the memory of a new image."""
        image = self.create(
            "Image", Type.IMAGE, dimensions=TYPE_2D, format=texel_format,
            extent=inline(SIDE, SIDE, 1), levels=1, layers=1, samples=1, tiling=TILING_LINEAR,
            usage=usage, sharing=0, family_count=0, families=NULL, layout=0,
        )
        # The driver pads an image to whole tiles, but not the rows of this one.
        words = self.back("Image", image, 16 * IMAGE_WORDS)
        view = self.create(
            "ImageView", Type.IMAGE_VIEW, image=image, dimensions=TYPE_2D, format=texel_format,
            swizzle=inline(0, 0, 0, 0), aspect=ASPECT_COLOR, level=0, levels=1, layer=0, layers=1,
        )
        return view, words

    def stage(self, name: str, path: str) -> ctypes.Structure:
        code = Path(path).read_bytes()
        module = self.create("ShaderModule", Type.SHADER_MODULE, size=U64(len(code)), code=code)
        return info(
            Type.SHADER_STAGE, flags=0, stage=STAGES[name], module=module, name=b"main", spec=NULL
        )

    def pipeline_layout(self, sets: list[U64]) -> U64:
        return self.create(
            "PipelineLayout", Type.PIPELINE_LAYOUT,
            set_count=len(sets), sets=sets, range_count=0, ranges=NULL,
        )

    def execute(self, bind_point: int, pipeline: U64, record: Callable[[U64], None]) -> None:
        """Runs the commands that `record` adds, and then destroys `pipeline`."""
        request = info(Type.COMMAND_BUFFER_ALLOCATE, pool=self.pool, level=0, count=1)
        commands = output("AllocateCommandBuffers", self.handle, [request])
        check("BeginCommandBuffer", commands, [info(Type.COMMAND_BUFFER_BEGIN, flags=0, up=NULL)])
        run("CmdBindPipeline", commands, bind_point, pipeline)
        record(commands)
        check("EndCommandBuffer", commands)
        submit = info(
            Type.SUBMIT, wait_count=0, waits=NULL, wait_stages=NULL,
            count=1, commands=[commands], signal_count=0, signals=NULL,
        )
        check("QueueSubmit", self.queue, 1, [submit], NULL)
        check("QueueWaitIdle", self.queue)
        run("FreeCommandBuffers", self.handle, self.pool, 1, [commands])
        run("DestroyPipeline", self.handle, pipeline, NULL)


class Compute:
    def __init__(self, device: Device) -> None:
        self.device = device
        kinds = [DESCRIPTOR_STORAGE_BUFFER] * BUFFER_COUNT
        kinds += [DESCRIPTOR_STORAGE_IMAGE] * len(IMAGE_FORMATS)
        bindings = [
            struct(binding=index, kind=kind, count=1, stages=STAGES["comp"], samplers=NULL)
            for index, kind in enumerate(kinds)
        ]
        set_layout = device.create(
            "DescriptorSetLayout", Type.DESCRIPTOR_SET_LAYOUT, count=len(kinds), bindings=bindings
        )
        self.layout = device.pipeline_layout([set_layout])
        sizes = [struct(kind=kind, count=1) for kind in kinds]
        pool = device.create(
            "DescriptorPool", Type.DESCRIPTOR_POOL, sets=1, count=len(sizes), sizes=sizes
        )
        request = info(Type.DESCRIPTOR_SET_ALLOCATE, pool=pool, count=1, layouts=[set_layout])
        self.set = output("AllocateDescriptorSets", device.handle, [request])
        self.buffers = [self.bind_buffer(index) for index in range(BUFFER_COUNT)]
        self.images = [self.bind_image(*image) for image in enumerate(IMAGE_FORMATS, BUFFER_COUNT)]

    def bind(self, binding: int, kind: int, images: Any = NULL, buffers: Any = NULL) -> None:
        write = info(
            Type.WRITE_DESCRIPTOR_SET, set=self.set, binding=binding, element=0, count=1,
            descriptor=kind, images=images, buffers=buffers, views=NULL,
        )
        run("UpdateDescriptorSets", self.device.handle, 1, [write], 0, NULL)

    def bind_image(self, binding: int, texel_format: int) -> Words:
        view, words = self.device.image(texel_format, USAGE_STORAGE_IMAGE)
        image = struct(sampler=NULL, view=view, layout=LAYOUT_GENERAL)
        self.bind(binding, DESCRIPTOR_STORAGE_IMAGE, images=[image])
        return words

    def bind_buffer(self, binding: int) -> Words:
        size = U64(4 * BUFFER_WORDS)
        buffer = self.device.create(
            "Buffer", Type.BUFFER,
            size=size, usage=USAGE_STORAGE_BUFFER, sharing=0, family_count=0, families=NULL,
        )
        words = self.device.back("Buffer", buffer, BUFFER_WORDS)
        whole = struct(buffer=buffer, offset=U64(0), size=size)
        self.bind(binding, DESCRIPTOR_STORAGE_BUFFER, buffers=[whole])
        return words

    def dispatch(self, path: str, words: list[int], count: int) -> list[int]:
        for memory in self.buffers + self.images:
            ctypes.memset(memory, 0, ctypes.sizeof(memory))
        self.buffers[0][: len(words)] = words
        settings = info(
            Type.COMPUTE_PIPELINE, flags=0, stage=self.device.stage("comp", path),
            layout=self.layout, base=NULL, base_index=0,
        )
        pipeline = output("CreateComputePipelines", self.device.handle, NULL, 1, [settings], NULL)

        def record(commands: U64) -> None:
            sets = [self.set]
            run("CmdBindDescriptorSets", commands, BIND_COMPUTE, self.layout, 0, 1, sets, 0, NULL)
            run("CmdDispatch", commands, 1, 1, 1)

        self.device.execute(BIND_COMPUTE, pipeline, record)
        return self.buffers[1][:count]


class Graphics:
    def __init__(self, device: Device) -> None:
        self.device = device
        self.layout = device.pipeline_layout([])
        self.view, self.pixels = device.image(FORMAT_RGBA32F, USAGE_COLOR_ATTACHMENT)

    def pipeline(self, stages: dict[str, str]) -> U64:
        def state(kind: Type, **members: Any) -> list[ctypes.Structure]:
            return [info(kind, flags=0, **members)]

        formats = info(
            Type.PIPELINE_RENDERING, views=0, count=1, colors=[FORMAT_RGBA32F], depth=0, stencil=0
        )
        topology = PATCH_LIST if "tesc" in stages else TRIANGLE_LIST
        viewport = struct(x=0.0, y=0.0, width=float(SIDE), height=float(SIDE), near=0.0, far=1.0)
        no_blend = struct(enabled=0, equations=inline(0, 0, 0, 0, 0, 0), mask=WRITE_RGBA)
        settings = info(
            Type.GRAPHICS_PIPELINE, [formats], flags=0,
            count=len(stages), stages=[self.device.stage(*stage) for stage in stages.items()],
            vertices=state(
                Type.VERTEX_INPUT, binding_count=0, bindings=NULL, count=0, attributes=NULL
            ),
            assembly=state(Type.INPUT_ASSEMBLY, topology=topology, restart=0),
            tessellation=state(Type.TESSELLATION, control_points=3),
            viewport=state(
                Type.VIEWPORT, count=1, viewports=[viewport], scissor_count=1, scissors=[AREA]
            ),
            rasterization=state(
                Type.RASTERIZATION, clamp=0, discard=0, polygon_mode=0, cull=0, front=0,
                depth_bias=inline(0, 0.0, 0.0, 0.0), line_width=1.0,
            ),
            multisample=state(
                Type.MULTISAMPLE, samples=1, shading=0, share=0.0, mask=NULL, alpha=inline(0, 0)
            ),
            depth=NULL,
            blend=state(
                Type.COLOR_BLEND, logic=inline(0, 0), count=1, attachments=[no_blend],
                constants=inline(0.0, 0.0, 0.0, 0.0),
            ),
            dynamic=NULL, layout=self.layout, render_pass=NULL, subpass=0, base=NULL, base_index=0,
        )
        return output("CreateGraphicsPipelines", self.device.handle, NULL, 1, [settings], NULL)

    def draw(self, stages: dict[str, str]) -> list[int]:
        target = info(
            Type.RENDERING_ATTACHMENT, view=self.view, layout=LAYOUT_GENERAL,
            resolve=0, resolve_view=NULL, resolve_layout=0,
            load=LOAD_CLEAR, store=STORE_KEEP, color=inline(0.0, 0.0, 0.0, 0.0),
        )
        rendering = info(
            Type.RENDERING, flags=0, area=AREA, layers=1, views=0,
            count=1, colors=[target], depth=NULL, stencil=NULL,
        )

        def record(commands: U64) -> None:
            run("CmdBeginRendering", commands, [rendering])
            run("CmdDraw", commands, 6, 1, 0, 0)
            run("CmdEndRendering", commands)

        self.device.execute(BIND_GRAPHICS, self.pipeline(stages), record)
        return self.pixels[:IMAGE_WORDS]


def main() -> None:
    device = Device()
    compute, graphics = Compute(device), Graphics(device)
    for job in json.load(sys.stdin):
        if "compute" in job:
            words = compute.dispatch(job["compute"], job["input"], job["count"])
        else:
            words = graphics.draw(job["stages"])
        print(*words, flush=True)


if __name__ == "__main__":
    main()
