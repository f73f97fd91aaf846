// What an Optimizer holds: flags, which run when it is given a module.

#pragma once

#include <deque>
#include <spirv-tools/optimizer.hpp>

#include "layer.hpp"

namespace spvtools::rs {

// The client's sets of the inputs that a stage reads. They are used when the pass runs, not before.
struct LiveInputs {
  std::unordered_set<uint32_t>* locations = nullptr;
  std::unordered_set<uint32_t>* built_ins = nullptr;
};

// What a client registered as one pass or preset.
struct Step {
  Flags flags;
  // Khronos has this option for each pass, where we have it for a run.
  bool preserves_interface = false;
  // If set, the step fills these sets and runs no flag.
  LiveInputs fills{};
  // If set, what these sets hold is the argument of its flag.
  LiveInputs reads{};
};

struct Pipeline {
  spv_target_env env;
  MessageConsumer consumer{};
  std::vector<Step> steps{};
  // Flags that add no pass, and hold for the whole run.
  Flags settings{};
  // Not a vector, since clients keep pointers into the strings.
  std::deque<std::string> pass_names{};
  std::ostream* print_all = nullptr;
  std::ostream* time_report = nullptr;
  bool validates_after_all = false;
};

// Runs `pipeline` on `module`, and tells its consumer why if that fails.
bool Run(const Pipeline& pipeline, const spv_optimizer_options_t& options, Words& module);

}  // namespace spvtools::rs

struct spvtools::Optimizer::PassToken::Impl : rs::Step {};
