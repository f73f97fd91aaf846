// Tests the libraries through Khronos's headers. The arguments are pbr.vert.spv, pbr.frag.spv, and
// what the program makes of the second with -O.

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <spirv-tools/optimizer.hpp>
#include <sstream>

#define CHECK(condition) Check(condition, #condition, __LINE__)

using namespace spvtools;
using Words = std::vector<uint32_t>;

struct spvtools::opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

namespace {

constexpr spv_target_env kEnv = SPV_ENV_VULKAN_1_1;
Words vertex, fragment, optimized;

// What consumers were told since the last check.
std::string said;

void Consume(spv_message_level_t level, const char* /*source*/, const spv_position_t& /*position*/,
             const char* message) {
  said += (level == SPV_MSG_WARNING ? "warning: " : "error: ") + std::string(message) + '\n';
}

void Check(bool holds, const char* text, int line) {
  if (!holds) {
    std::cerr << "api.cpp:" << line << ": failed: " << text << '\n' << said;
    std::exit(1);
  }
  said.clear();
}

bool Has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

Words Read(const char* path) {
  std::ifstream file(path, std::ios::binary);
  Words words;
  for (uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof(word));) {
    words.push_back(word);
  }
  return words;
}

std::string Listing(const Words& module) {
  std::string text;
  CHECK(SpirvTools(kEnv).Disassemble(module, &text));
  return text;
}

Words Assembled(const std::string& text) {
  Words module;
  CHECK(SpirvTools(kEnv).Assemble(text, &module));
  return module;
}

// `module` with `old` replaced in its assembly.
Words Edited(const Words& module, const std::string& old, const std::string& replacement) {
  std::string text = Listing(module);
  return Assembled(text.replace(text.find(old), old.size(), replacement));
}

struct Job : Optimizer {
  template <typename... Tokens>
  explicit Job(Tokens... tokens) : Optimizer(kEnv) {
    SetMessageConsumer(Consume);
    (RegisterPass(std::move(tokens)), ...);
  }

  // Runs in place, as clients do. The result is empty if that fails.
  [[nodiscard]] Words On(Words module, spv_optimizer_options options = OptimizerOptions()) const {
    const Words input = module;
    if (Run(module.data(), module.size(), &module, options)) return module;
    if (module != input) std::abort();
    return {};
  }
};

void GivesTheBytesOfTheProgram() {
  Job preset, flags;
  preset.RegisterPerformancePasses();
  CHECK(preset.On(fragment) == optimized && said.empty());
  CHECK(flags.RegisterPassesFromFlags({"-O"}) && flags.On(fragment) == optimized);
  CHECK(!flags.RegisterPassFromFlag("--nonsense") && Has(said, "--nonsense"));
  CHECK(flags.FlagHasValidForm("--x=1") && !flags.FlagHasValidForm("-x") && Has(said, "-x"));

  spv_optimizer_t* optimizer = spvOptimizerCreate(kEnv);
  spvOptimizerRegisterPerformancePasses(optimizer);
  spv_binary binary = nullptr;
  CHECK(spvOptimizerRun(optimizer, fragment.data(), fragment.size(), &binary, OptimizerOptions()) ==
        SPV_SUCCESS);
  CHECK(Words(binary->code, binary->code + binary->wordCount) == optimized);
  spvBinaryDestroy(binary);
  spvOptimizerDestroy(optimizer);
}

// A flag that the optimizer does not know has no pass name.
void SpellsTheArgumentsOfPasses() {
  std::unordered_set<uint32_t> live;
  const Job job(CreateAnalyzeLiveInputPass(&live, &live),
                CreateEliminateDeadOutputStoresPass(&live, &live),
                CreateConvertToSampledImagePass({{0, 1}, {2, 3}}), CreateLoopFissionPass(1),
                CreateLoopFusionPass(20), CreateLoopUnrollPass(true),
                CreateLoopUnrollPass(false, 2), CreateModifyMaximalReconvergencePass(true),
                CreateReduceLoadSizePass(1.1), CreateScalarReplacementPass(),
                CreateStructPackingPass("Camera", "std140"), CreateSwitchDescriptorSetPass(0, 1));
  CHECK(job.GetPassNames().size() == 12);
  CHECK(std::string(job.GetPassNames().back()) == "switch-descriptorset");
  CHECK(Job(CreateNullPass()).On(fragment) == fragment);
  CHECK(Job(CreateLoopUnrollPass(false, 0)).On(fragment).empty() && Has(said, "--loop-unroll"));
}

void SetsSpecializationConstants() {
  using Texts = std::unordered_map<uint32_t, std::string>;
  using Bits = std::unordered_map<uint32_t, Words>;
  const Words by_text = Job(CreateSetSpecConstantDefaultValuePass(Texts{{2, "true"}})).On(fragment);
  CHECK(Has(Listing(by_text), "%ALPHA_TESTED = OpSpecConstantTrue"));
  CHECK(Job(CreateSetSpecConstantDefaultValuePass(Bits{{2, {1}}})).On(fragment) == by_text);
  const Job misses(CreateSetSpecConstantDefaultValuePass(Texts{{9, "1"}}));
  CHECK(misses.On(fragment) == fragment && Has(said, "warning: there is no specialization"));
}

void HonorsOptions() {
  const Words unused = Assembled(R"(
    OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint Vertex %main "main" %in %out
    OpDecorate %in Location 0  OpDecorate %out Location 0  OpDecorate %knob SpecId 0
    OpDecorate %bound DescriptorSet 0  OpDecorate %bound Binding 0
    %void = OpTypeVoid  %action = OpTypeFunction %void  %float = OpTypeFloat 32
    %knob = OpSpecConstant %float 1  %sampler = OpTypeSampler
    %to_in = OpTypePointer Input %float  %in = OpVariable %to_in Input
    %to_out = OpTypePointer Output %float  %out = OpVariable %to_out Output
    %to_bound = OpTypePointer UniformConstant %sampler  %bound = OpVariable %to_bound UniformConstant
    %main = OpFunction %void None %action  %entry = OpLabel  OpReturn  OpFunctionEnd)");
  const std::string swept = Listing(Job(CreateAggressiveDCEPass()).On(unused));
  CHECK(Has(swept, "Output") && !Has(swept, "Input") && !Has(swept, "Binding") &&
        !Has(swept, "SpecId"));
  CHECK(!Has(Listing(Job(CreateAggressiveDCEPass(false, true)).On(unused)), "Output"));
  CHECK(Has(Listing(Job(CreateAggressiveDCEPass(true)).On(unused)), "Input"));
  CHECK(Listing(Job(CreateAggressiveDCEPass(true), CreateAggressiveDCEPass(false)).On(unused)) ==
        swept);

  OptimizerOptions keeping;
  keeping.set_preserve_bindings(true);
  keeping.set_preserve_spec_constants(true);
  const std::string kept = Listing(Job(CreateAggressiveDCEPass()).On(unused, keeping));
  CHECK(Has(kept, "Binding") && Has(kept, "SpecId"));

  Job setting_last(CreateAggressiveDCEPass(true), CreateAggressiveDCEPass(false));
  CHECK(setting_last.RegisterPassFromFlag("--preserve-bindings"));
  CHECK(Has(Listing(setting_last.On(unused)), "Binding"));

  OptimizerOptions bounds;
  bounds.set_max_id_bound(0x3FFFFFFF);
  const Job inliner(CreateInlineExhaustivePass());
  CHECK(!inliner.On(fragment, bounds).empty());
  bounds.set_max_id_bound(fragment[3]);
  CHECK(inliner.On(fragment, bounds).empty() && Has(said, "over the maximum"));
}

void ValidatesUnlessToldNotTo() {
  const Words misaligned = Edited(fragment, "%Camera 1 Offset 64", "%Camera 1 Offset 66");
  const Job job(CreateCompactIdsPass());
  CHECK(job.On(misaligned).empty() && Has(said, "error: "));
  OptimizerOptions options;
  ValidatorOptions any_layout;
  any_layout.SetSkipBlockLayout(true);
  options.set_validator_options(any_layout);
  CHECK(!job.On(misaligned, options).empty() && said.empty());
  for (const char* setting : {"--skip-block-layout", "--skip-validation", "--target-env=spv1.3"}) {
    Job by_flag(CreateCompactIdsPass());
    CHECK(by_flag.RegisterPassFromFlag(setting) && !by_flag.On(misaligned).empty());
  }
  Words output;
  CHECK(job.Run(misaligned.data(), misaligned.size(), &output, ValidatorOptions(), true));
  CHECK(job.On(Words(fragment.begin(), fragment.begin() + 6)).empty() && Has(said, "cut off"));

  SpirvTools tools(kEnv);
  tools.SetMessageConsumer(Consume);
  CHECK(tools.IsValid() && tools.Validate(fragment) && !SpirvTools(SPV_ENV_WEBGPU_0).IsValid());
  CHECK(!tools.Validate(misaligned) && Has(said, "offset of member 1"));
  CHECK(tools.Validate(misaligned.data(), misaligned.size(), any_layout));
  any_layout.SetUniversalLimit(spv_validator_limit_max_struct_members, 1);
  CHECK(!tools.Validate(fragment.data(), fragment.size(), any_layout) && Has(said, "members"));
}

void AcceptsEveryValidatorOption() {
  ValidatorOptions all;
  for (const auto set :
       {&ValidatorOptions::SetRelaxStructStore, &ValidatorOptions::SetRelaxBlockLayout,
        &ValidatorOptions::SetUniformBufferStandardLayout, &ValidatorOptions::SetScalarBlockLayout,
        &ValidatorOptions::SetWorkgroupScalarBlockLayout, &ValidatorOptions::SetSkipBlockLayout,
        &ValidatorOptions::SetAllowLocalSizeId, &ValidatorOptions::SetAllowOffsetTextureOperand,
        &ValidatorOptions::SetAllowVulkan32BitBitwise, &ValidatorOptions::SetRelaxLogicalPointer,
        &ValidatorOptions::SetBeforeHlslLegalization}) {
    (all.*set)(true);
  }
  all.SetBufferDescriptorLayout(16, 16);
  all.SetImageDescriptorLayout(32, 32);
  all.SetSamplerDescriptorLayout(16, 16);
  all.SetTensorDescriptorLayout(64, 64);
  for (int kind = 0; kind <= spv_validator_limit_max_id_bound; kind++) {
    all.SetUniversalLimit(static_cast<spv_validator_limit>(kind), 10000);
  }
  CHECK(SpirvTools(kEnv).Validate(fragment.data(), fragment.size(), all));
  Words output;
  CHECK(Job().Run(fragment.data(), fragment.size(), &output, all, false) && said.empty());
}

// As glslang does it. Without normal mapping, the fragment shader reads no tangent.
void RemovesDeadOutputs() {
  Job specialize;
  CHECK(specialize.RegisterPassFromFlag("--specialize=1=false"));
  std::unordered_set<uint32_t> locations, built_ins;
  const Job analyze(CreateAnalyzeLiveInputPass(&locations, &built_ins));
  const Job eliminate(CreateEliminateDeadOutputStoresPass(&locations, &built_ins),
                      CreateAggressiveDCEPass(false, true),
                      CreateEliminateDeadOutputComponentsPass(),
                      CreateAggressiveDCEPass(false, true));
  CHECK(!analyze.On(specialize.On(fragment)).empty() && said.empty());
  CHECK(locations == std::unordered_set<uint32_t>({0, 1, 3, 4}));
  CHECK(built_ins == std::unordered_set<uint32_t>({1, 3, 4}));
  const std::string before = Listing(vertex), after = Listing(eliminate.On(vertex));
  CHECK(Has(before, "%worldTangent") && Has(before, "BuiltIn CullDistance"));
  CHECK(!Has(after, "%worldTangent") && !Has(after, "BuiltIn CullDistance") &&
        Has(after, "%worldNormal"));
  CHECK(analyze.On(vertex).empty() && Has(said, "Vertex"));
}

void PrintsAndTimesPasses() {
  std::ostringstream printed, timed;
  Job job(CreateStripDebugInfoPass(), CreateCompactIdsPass());
  const Words unwatched = job.On(vertex);
  job.SetPrintAll(&printed).SetTimeReport(&timed).SetValidateAfterAll(true);
  CHECK(job.On(vertex) == unwatched);
  const std::string text = printed.str();
  CHECK(text.rfind("OpName") < text.find("; IR before pass --compact-ids"));
  CHECK(Has(text, "; IR after last pass") && Has(timed.str(), "ms\n--compact-ids: "));
}

void AssemblesAndDisassembles() {
  SpirvTools tools(kEnv);
  tools.SetMessageConsumer(Consume);
  Words module;
  std::string text;
  CHECK(tools.Assemble("%7 = OpTypeVoid", &module) && module[1] == 0x10300);
  CHECK(tools.Disassemble(module, &text) && text == "%void = OpTypeVoid\n");
  CHECK(tools.Disassemble(module, &text, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER) &&
        text == "%1 = OpTypeVoid\n");
  CHECK(tools.Assemble("%7 = OpTypeVoid", &module, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS));
  CHECK(tools.Disassemble(module, &text, SPV_BINARY_TO_TEXT_OPTION_INDENT) && Has(text, "  %7 = "));
  CHECK(tools.Disassemble(module, &text, SPV_BINARY_TO_TEXT_OPTION_COLOR) &&
        Has(said, "0x4 are not"));
  CHECK(!tools.Disassemble(Words{1, 2}, &text) && Has(said, "not SPIR-V"));

  const Context context(kEnv);
  spv_binary binary = nullptr;
  spv_diagnostic diagnostic = nullptr;
  CHECK(spvTextToBinary(context.CContext(), "OpNop\n  OpNope", 14, &binary, &diagnostic) ==
        SPV_ERROR_INVALID_TEXT);
  CHECK(diagnostic->isTextSource && diagnostic->position.line == 1 &&
        diagnostic->position.column == 2);
  spvDiagnosticDestroy(diagnostic);
  CHECK(spvValidateBinary(context.CContext(), nullptr, 0, &diagnostic) == SPV_ERROR_INVALID_BINARY);
  spvDiagnosticDestroy(diagnostic);

  spv_target_env env = SPV_ENV_MAX;
  CHECK(spvParseTargetEnv("vulkan1.1spv1.4", &env) && env == SPV_ENV_VULKAN_1_1_SPIRV_1_4);
  CHECK(spvParseVulkanEnv(0x401000, 0x10500, &env) && env == SPV_ENV_VULKAN_1_2);
  CHECK(!spvParseVulkanEnv(0x401000, 0x10700, &env));
  for (int number = 0; number < SPV_ENV_MAX; number++) {
    const SpirvTools each(static_cast<spv_target_env>(number));
    CHECK(number == SPV_ENV_WEBGPU_0 || each.Assemble("OpNop", &module));
  }
}

}  // namespace

int main(int count, char** arguments) try {
  CHECK(count == 4);
  vertex = Read(arguments[1]);
  fragment = Read(arguments[2]);
  optimized = Read(arguments[3]);

  GivesTheBytesOfTheProgram();
  SpellsTheArgumentsOfPasses();
  SetsSpecializationConstants();
  HonorsOptions();
  ValidatesUnlessToldNotTo();
  AcceptsEveryValidatorOption();
  RemovesDeadOutputs();
  PrintsAndTimesPasses();
  AssemblesAndDisassembles();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
