// The options of the validator and of the optimizer. The validator's are kept as flags.

#include <array>

#include "layer.hpp"

namespace {

// In the order of spv_validator_limit.
constexpr std::array kLimitFlags{
    "--max-struct-members",
    "--max-struct-depth",
    "--max-local-variables",
    "--max-global-variables",
    "--max-switch-branches",
    "--max-function-args",
    "--max-control-flow-nesting-depth",
    "--max-access-chain-indexes",
    "--max-id-bound",
};

void Switch(spv_validator_options options, const char* flag, bool on) {
  if (on) {
    options->flags.try_emplace(flag);
  } else {
    options->flags.erase(flag);
  }
}

void SetLayout(spv_validator_options options, const char* flag, uint32_t size, uint32_t alignment) {
  options->flags[flag] = std::to_string(size) + ':' + std::to_string(alignment);
}

}  // namespace

spv_validator_options spvValidatorOptionsCreate() { return new spv_validator_options_t; }

void spvValidatorOptionsDestroy(spv_validator_options options) { delete options; }

void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit kind,
                                          uint32_t limit) {
  // A limit from newer headers becomes a flag that the validator refuses by name.
  const bool is_known = static_cast<size_t>(kind) < kLimitFlags.size();
  const std::string flag = is_known ? kLimitFlags.at(kind) : "--limit-" + std::to_string(kind);
  options->flags[flag] = std::to_string(limit);
}

void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool on) {
  Switch(options, "--relax-struct-store", on);
}

void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool on) {
  Switch(options, "--relax-logical-pointer", on);
}

void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool on) {
  Switch(options, "--before-hlsl-legalization", on);
}

void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool on) {
  Switch(options, "--relax-block-layout", on);
}

void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool on) {
  Switch(options, "--uniform-buffer-standard-layout", on);
}

void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool on) {
  Switch(options, "--scalar-block-layout", on);
}

void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool on) {
  Switch(options, "--workgroup-scalar-block-layout", on);
}

void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool on) {
  Switch(options, "--skip-block-layout", on);
}

void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool on) {
  Switch(options, "--allow-localsizeid", on);
}

void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool on) {
  Switch(options, "--allow-offset-texture-operand", on);
}

void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool on) {
  Switch(options, "--allow-vulkan-32-bit-bitwise", on);
}

void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment) {
  SetLayout(options, "--buffer-descriptor-layout", size, alignment);
}

void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size,
                                                 uint32_t alignment) {
  SetLayout(options, "--image-descriptor-layout", size, alignment);
}

void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size,
                                                   uint32_t alignment) {
  SetLayout(options, "--sampler-descriptor-layout", size, alignment);
}

void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size,
                                                  uint32_t alignment) {
  SetLayout(options, "--tensor-descriptor-layout", size, alignment);
}

void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool on) {
  options->wants_names = on;
}

spv_optimizer_options spvOptimizerOptionsCreate() { return new spv_optimizer_options_t; }

void spvOptimizerOptionsDestroy(spv_optimizer_options options) { delete options; }

void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool on) {
  options->run_validator = on;
}

void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options,
                                            spv_validator_options validator) {
  options->validator = *validator;
}

void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound) {
  options->max_id_bound = bound;
}

void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool on) {
  options->preserve_bindings = on;
}

void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool on) {
  options->preserve_spec_constants = on;
}
