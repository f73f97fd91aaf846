//! Descriptors, aliasing and buffer addresses.

use super::{Shader, assert_differs, assert_same, branching};

#[test]
fn a_descriptor_is_used_only_where_the_first_module_uses_it() {
    let shader = Shader {
        annotations: "OpDecorate %optional DescriptorSet 1  OpDecorate %optional Binding 0",
        globals: "%optional = OpVariable %to_block StorageBuffer",
        interface: "%optional",
        ..Shader::default()
    };
    let guarded = |outside: &str, inside: &str| {
        let rest = branching("%bound", &format!("{inside}  OpStore %out %v"), "OpStore %out %b");
        shader.running(&format!("%bound = OpIEqual %bool %a %i1  {outside}  {rest}"))
    };
    let load = "%p = OpAccessChain %to_int %optional %i0  %v = OpLoad %int %p";
    assert_differs(&guarded("", load), &guarded(load, ""), "set 1, binding 0 is used afterwards");
    assert_same(&guarded(load, ""), &guarded("", load));
}

#[test]
fn a_store_reaches_only_the_buffers_that_may_share_its_memory() {
    let keeping = |annotations, value| {
        Shader { annotations, invocations: Some(1), ..Shader::default() }
            .running(&format!("OpStore %out %b  %again = OpLoad %int %a_at  OpStore %b_at {value}"))
    };
    assert_same(&keeping("", "%again"), &keeping("", "%a"));
    let aliased = "OpDecorate %src Aliased  OpDecorate %dst Aliased";
    assert_differs(&keeping(aliased, "%again"), &keeping(aliased, "%a"), "byte 4");
}

#[test]
fn a_buffer_address_may_step_out_of_its_row() {
    let shader = Shader {
        capabilities: "OpCapability PhysicalStorageBufferAddresses",
        annotations: "OpDecorate %row ArrayStride 4  OpDecorate %rows ArrayStride 12",
        globals:
            "%ivec2 = OpTypeVector %int 2  %row = OpTypeArray %int %i3  %rows = OpTypeArray %row %i2
                  %to_rows = OpTypePointer PhysicalStorageBuffer %rows
                  %to_cell = OpTypePointer PhysicalStorageBuffer %int",
        ..Shader::default()
    };
    let reading = |indices| {
        shader.running(&format!(
            "%address = OpCompositeConstruct %ivec2 %i32 %i0  %p = OpBitcast %to_rows %address
             %q = OpAccessChain %to_cell %p {indices}  %v = OpLoad %int %q Aligned 4  OpStore %out %v"
        ))
    };
    assert_same(&reading("%i0 %i3"), &reading("%i1 %i0"));
    assert_differs(&reading("%i0 %i3"), &reading("%i0 %i0"), "binding 1, byte 0");
}
