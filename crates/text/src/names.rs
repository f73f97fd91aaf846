//! Readable names for ids.

use rustc_hash::FxHashMap;
use spirv_opt_core::grammar::OperandKind;
use spirv_opt_core::operand::TARGET;
use spirv_opt_core::print::{IdNames, RawIds};
use spirv_opt_core::{BuiltIn, Decoration, Id, Inst, IrContext, Op, StorageClass};

/// Names are cut to this length, since that of a type holds those of its parts.
const MAX_NAME_LENGTH: usize = 200;

/// Names for ids, made from debug names, built-ins, types and constants: `%color`, `%gl_Position`,
/// `%v4float`, `%int_n1`. No two ids share a name, and an id without one is spelled as its number.
#[derive(Clone, Debug, Default)]
pub struct FriendlyNames {
    names: FxHashMap<Id, String>,
    /// Each name in use, and the next suffix to try when it is wanted again.
    taken: FxHashMap<String, u32>,
}

impl FriendlyNames {
    /// Names for the ids of `ctx`.
    pub fn new(ctx: &IrContext) -> Self {
        let mut names = Self::default();
        for inst in ctx.instructions() {
            if let Some((id, name)) = names.suggestion(ctx, inst) {
                names.suggest(id, &name);
            }
        }
        names
    }

    /// The name of `id` without its `%`, if it has one.
    pub fn get(&self, id: Id) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// Gives `id` a name as near to `wanted` as is legal and unused, unless it has a name.
    pub fn suggest(&mut self, id: Id, wanted: &str) {
        if self.names.contains_key(&id) {
            return;
        }
        let legal = wanted.chars().map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
        let mut stem: String = legal.take(MAX_NAME_LENGTH).collect();
        if stem.bytes().all(|it| it.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let mut name = stem.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(stem.clone()).or_default();
            name = format!("{stem}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        self.names.insert(id, name);
    }

    fn suggestion(&self, ctx: &IrContext, inst: Inst) -> Option<(Id, String)> {
        match (ctx.op(inst), ctx.operands(inst)) {
            (Op::Name, _) => Some((ctx.id_at(inst, TARGET), ctx.string_at(inst, 1))),
            (Op::Decorate, &[target, kind, built_in])
                if Decoration(kind) == Decoration::BuiltIn =>
            {
                Some((Id::new(target), built_in_name(BuiltIn(built_in))))
            }
            (op, _) if op.is_type() => Some((ctx.result(inst).some()?, self.type_name(ctx, inst)?)),
            (Op::ConstantTrue, _) => Some((ctx.result(inst), "true".into())),
            (Op::ConstantFalse, _) => Some((ctx.result(inst), "false".into())),
            (Op::Constant, words) => {
                let (ty, mut value) = (ctx.result_type(inst), String::new());
                ctx.number_type(ty)?.push(words, &mut value)?;
                let name = format!("{}_{}", self.spell(ty.get()), value.replace('-', "n"));
                Some((ctx.result(inst), name))
            }
            _ => None,
        }
    }

    fn type_name(&self, ctx: &IrContext, inst: Inst) -> Option<String> {
        let name = |id: u32| self.spell(id);
        Some(match (ctx.op(inst), ctx.operands(inst)) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeInt, &[width, signedness]) => {
                let prefix = if signedness == 0 { "u" } else { "" };
                match width {
                    8 => format!("{prefix}char"),
                    16 => format!("{prefix}short"),
                    32 => format!("{prefix}int"),
                    64 => format!("{prefix}long"),
                    _ => format!("{prefix}int{width}"),
                }
            }
            (Op::TypeFloat, [16]) => "half".into(),
            (Op::TypeFloat, [32]) => "float".into(),
            (Op::TypeFloat, [64]) => "double".into(),
            (Op::TypeFloat, &[_, encoding]) => {
                let encoding = OperandKind::FPEncoding.enumerant(encoding)?.name();
                encoding.trim_end_matches("KHR").trim_end_matches("EXT").to_lowercase()
            }
            (Op::TypeVector, &[component, count]) => format!("v{count}{}", name(component)),
            (Op::TypeMatrix, &[column, count]) => format!("mat{count}{}", name(column)),
            (Op::TypeArray, &[element, length]) => {
                format!("_arr_{}_{}", name(element), name(length))
            }
            (Op::TypeRuntimeArray, &[element]) => format!("_runtimearr_{}", name(element)),
            (Op::TypePointer, &[class, pointee]) => {
                format!("_ptr_{}_{}", StorageClass(class), name(pointee))
            }
            (Op::TypeUntypedPointerKHR, &[class]) => format!("_ptr_{}", StorageClass(class)),
            (Op::TypeStruct, _) => format!("_struct_{}", ctx.result(inst).get()),
            _ => return None,
        })
    }

    fn spell(&self, id: u32) -> String {
        let mut name = String::new();
        self.push_name(Id::new(id), &mut name);
        name
    }
}

impl IdNames for FriendlyNames {
    fn push_name(&self, id: Id, out: &mut String) {
        match self.get(id) {
            Some(name) => out.push_str(name),
            None => RawIds.push_name(id, out),
        }
    }
}

/// The name as GLSL would spell it.
fn built_in_name(built_in: BuiltIn) -> String {
    let name = format!("gl_{built_in}").replace("Workgroup", "WorkGroup");
    name.strip_suffix("Id").map(|stem| format!("{stem}ID")).unwrap_or(name)
}
