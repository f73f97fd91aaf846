// What both libraries share: the types that Khronos's headers leave opaque, and calls of the C API.

#pragma once

#include <spirv-opt-rs.h>

#include <map>
#include <memory>
#include <spirv-tools/libspirv.hpp>
#include <string>
#include <vector>

struct spv_context_t {
  spv_target_env env;
  spvtools::MessageConsumer consumer;
};

struct spv_validator_options_t {
  // The flags of spirv-val that are in force, each with its argument if it takes one.
  std::map<std::string, std::string> flags;
  bool wants_names = false;
};

struct spv_optimizer_options_t {
  bool run_validator = true;
  spv_validator_options_t validator;
  uint32_t max_id_bound = kDefaultMaxIdBound;
  bool preserve_bindings = false;
  bool preserve_spec_constants = false;
};

namespace spvtools::rs {

using Flags = std::vector<std::string>;
using Words = std::vector<uint32_t>;

struct FreeResult {
  void operator()(SpirvOptResult* result) const { spirv_opt_result_free(result); }
};
using Result = std::unique_ptr<SpirvOptResult, FreeResult>;

// Calls spirv_opt_optimize or spirv_opt_validate.
inline Result Call(decltype(spirv_opt_optimize)* job, const uint32_t* words, size_t count,
                   const Flags& flags) {
  std::vector<const char*> pointers;
  pointers.reserve(flags.size());
  for (const std::string& flag : flags) pointers.push_back(flag.c_str());
  return Result(job(words, count * sizeof(uint32_t), pointers.data(), pointers.size()));
}

inline bool Succeeded(const Result& result) { return result->status == SPIRV_OPT_STATUS_OK; }

inline const char* TextOf(const Result& result) { return static_cast<const char*>(result->data); }

inline Words WordsOf(const Result& result) {
  const auto* words = static_cast<const uint32_t*>(result->data);
  return {words, words + (result->size / sizeof(uint32_t))};
}

// The name of `env` for --target-env, or null if it has none.
const char* NameOf(spv_target_env env);

// A copy of `words`, for spvBinaryDestroy.
spv_binary NewBinary(const Words& words);

// Gives a message that has no place to `consumer`, if there is one.
void Say(const MessageConsumer& consumer, spv_message_level_t level, const std::string& message);

// Gives the warnings of `result` to `consumer`. Its error goes to `diagnostic` or, if that is null,
// to `consumer` too.
spv_result_t Report(const Result& result, const MessageConsumer& consumer,
                    spv_diagnostic* diagnostic = nullptr);

}  // namespace spvtools::rs
