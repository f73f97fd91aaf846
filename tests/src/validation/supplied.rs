//! What a case need not write out.

/// The lines that make `%main` a valid entry point of `stage`.
pub(super) fn of_stage(stage: &str) -> Vec<&'static str> {
    const ONE_INVOCATION: &str = "OpExecutionMode %main LocalSize 1 1 1";
    let own: &[&str] = match stage {
        "Kernel" => return vec!["uses: Kernel Addresses", "OpMemoryModel Physical64 OpenCL"],
        "Vertex" => &[],
        "GLCompute" => &[ONE_INVOCATION],
        "Fragment" => &["OpExecutionMode %main OriginUpperLeft"],
        "TessellationControl" | "TessellationEvaluation" => &["uses: Tessellation"],
        "Geometry" => &[
            "uses: Geometry",
            "OpExecutionMode %main InputPoints",
            "OpExecutionMode %main OutputPoints",
        ],
        "TaskEXT" => &["uses: MeshShadingEXT", ONE_INVOCATION],
        "MeshEXT" => &[
            "uses: MeshShadingEXT",
            ONE_INVOCATION,
            "OpExecutionMode %main OutputVertices 3",
            "OpExecutionMode %main OutputPrimitivesEXT 1",
            "OpExecutionMode %main OutputTrianglesEXT",
        ],
        _ => &["uses: RayTracingKHR"],
    };
    [&["uses: Shader", "OpMemoryModel Logical GLSL450"], own].concat()
}

const NAMED: &[(&str, &str)] = &[
    ("glsl", r#"OpExtInstImport "GLSL.std.450""#),
    ("opencl", r#"OpExtInstImport "OpenCL.std""#),
    ("debug", r#"OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#),
    ("text", r#"OpString "a""#),
    ("bool", "OpTypeBool"),
    ("int", "OpTypeInt 32 1"),
    ("uchar", "OpTypeInt 8 0"),
    ("ushort", "OpTypeInt 16 0"),
    ("ulong", "OpTypeInt 64 0"),
    ("float", "OpTypeFloat 32"),
    ("half", "OpTypeFloat 16"),
    ("double", "OpTypeFloat 64"),
    ("bfloat", "OpTypeFloat 16 BFloat16KHR"),
    ("fp4", "OpTypeFloat 4 Float4E2M1EXT"),
    ("sampler", "OpTypeSampler"),
    ("image", "OpTypeImage %float 2D 0 0 0 1 Unknown"),
    ("sampled", "OpTypeSampledImage %image"),
    ("pointer", "OpTypePointer Function %uint"),
    ("true", "OpConstantTrue %bool"),
    ("pair", "OpConstantComposite %uvec2 %u1 %u2"),
];

/// Names that end with a number, as in `%u7` and `%vec3`, with `N` for that number.
const NUMBERED: &[(&str, &str)] = &[
    ("u", "OpConstant %uint N"),
    ("i", "OpConstant %int N"),
    ("f", "OpConstant %float N"),
    ("spec", "OpSpecConstant %uint N"),
    ("vec", "OpTypeVector %float N"),
    ("uvec", "OpTypeVector %uint N"),
    ("ivec", "OpTypeVector %int N"),
    ("bvec", "OpTypeVector %bool N"),
    ("hvec", "OpTypeVector %half N"),
    ("dvec", "OpTypeVector %double N"),
    ("mat", "OpTypeMatrix %vecN N"),
];

/// The instruction that defines `%name`. Names compose, as in `%Private_array2_struct_float`.
pub(super) fn definition(name: &str) -> Option<String> {
    let Some((prefix, rest)) = name.split_once('_') else {
        let (stem, number) = name.split_at(name.find(|it: char| it.is_ascii_digit()).unwrap_or(0));
        let numbered = NUMBERED.iter().find(|it| it.0 == stem).map(|it| it.1.replace('N', number));
        return numbered.or_else(|| Some(NAMED.iter().find(|it| it.0 == name)?.1.to_owned()));
    };
    Some(match prefix {
        "some" => format!("OpUndef %{rest}"),
        "null" => format!("OpConstantNull %{rest}"),
        "struct" => format!("OpTypeStruct %{rest}"),
        "runtime" => format!("OpTypeRuntimeArray %{rest}"),
        "untyped" => format!("OpTypeUntypedPointerKHR {rest}"),
        class if class.starts_with(char::is_uppercase) => format!("OpTypePointer {class} %{rest}"),
        _ => format!("OpTypeArray %{rest} %u{}", prefix.strip_prefix("array")?),
    })
}
