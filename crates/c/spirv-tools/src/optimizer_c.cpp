// Khronos's C functions for the optimizer.

#include "pipeline.hpp"

struct spv_optimizer_t : spvtools::Optimizer {
  using Optimizer::Optimizer;
};

spv_optimizer_t* spvOptimizerCreate(spv_target_env env) { return new spv_optimizer_t(env); }

void spvOptimizerDestroy(spv_optimizer_t* optimizer) { delete optimizer; }

void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer) {
  optimizer->SetMessageConsumer([consumer](spv_message_level_t level, const char* source,
                                           const spv_position_t& position, const char* message) {
    if (consumer) consumer(level, source, &position, message);
  });
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer) {
  optimizer->RegisterLegalizationPasses();
}

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer) {
  optimizer->RegisterPerformancePasses();
}

void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer) { optimizer->RegisterSizePasses(); }

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag) {
  return optimizer->RegisterPassFromFlag(flag);
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags,
                                         size_t count) {
  return optimizer->RegisterPassesFromFlags(spvtools::rs::Flags(flags, flags + count), false);
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer,
                                                                    const char** flags,
                                                                    size_t count) {
  return optimizer->RegisterPassesFromFlags(spvtools::rs::Flags(flags, flags + count), true);
}

spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* words, size_t count,
                             spv_binary* optimized, spv_optimizer_options options) {
  spvtools::rs::Words output;
  if (!optimizer->Run(words, count, &output, options)) return SPV_ERROR_INTERNAL;
  *optimized = spvtools::rs::NewBinary(output);
  return SPV_SUCCESS;
}
