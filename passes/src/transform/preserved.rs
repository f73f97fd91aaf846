//! What has to stay although no code uses it.

use spirv_opt_core::{Decoration, Id, IrContext, StorageClass};

/// Whether a `preserve_` option asks to keep the module-scope variable or constant `id`.
pub(crate) fn is_preserved(ctx: &IrContext, id: Id) -> bool {
    let options = ctx.options();
    let keeps = |option: bool| option || options.preserve_reflection;
    if !ctx.def_op(id).is_variable() {
        return keeps(options.preserve_spec_constants) && ctx.def_op(id).is_spec_constant();
    }
    match ctx.storage_class_of(id) {
        Some(StorageClass::Input | StorageClass::Output) => keeps(options.preserve_interface),
        Some(StorageClass::PushConstant) => options.preserve_reflection,
        _ => {
            keeps(options.preserve_bindings)
                && (ctx.has_decoration(id, Decoration::DescriptorSet)
                    || ctx.has_decoration(id, Decoration::Binding))
        }
    }
}
