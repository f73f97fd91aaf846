// Runs a pipeline, in as few calls of the C API as its steps allow. That is nearly always one.

#include <algorithm>
#include <array>
#include <chrono>

#include "pipeline.hpp"

namespace spvtools::rs {
namespace {

// The highest bound that the optimizer works with, whatever it is allowed.
constexpr uint32_t kHighestIdBound = 1U << 26U;
constexpr size_t kBoundWord = 3;
// The built-in outputs that may be dead. The pass keeps any other.
constexpr std::array<std::pair<uint32_t, const char*>, 3> kOptionalBuiltIns{
    {{1, "PointSize"}, {3, "ClipDistance"}, {4, "CullDistance"}}};

void Append(Flags& flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
}

// The argument of --eliminate-dead-output-stores.
std::string Listed(const LiveInputs& live) {
  std::string list;
  for (const uint32_t location : *live.locations) list += std::to_string(location) + ' ';
  for (const auto& [number, name] : kOptionalBuiltIns) {
    if (live.built_ins->count(number) > 0) list += std::string(name) + ' ';
  }
  return list;
}

// The client's options, with the settings among its flags that the validator also takes.
spv_optimizer_options_t WithSettings(spv_optimizer_options_t options, const Flags& settings) {
  for (const std::string& flag : settings) {
    if (flag == "--skip-validation") options.run_validator = false;
    if (Call(spirv_opt_validate, nullptr, 0, {flag})->status != SPIRV_OPT_STATUS_USAGE) {
      options.validator.flags.try_emplace(flag);
    }
  }
  // The output is validated too, and may use all the ids that the passes were allowed.
  if (options.max_id_bound > kDefaultMaxIdBound) {
    options.validator.flags.try_emplace("--max-id-bound", std::to_string(options.max_id_bound));
  }
  return options;
}

class Runner {
 public:
  Runner(const Pipeline& pipeline, const spv_optimizer_options_t& options, Words& module)
      : pipeline_(pipeline), options_(options), module_(module) {}

  bool Run() {
    const uint32_t bound_before = Bound();
    const std::vector<Step>& steps = pipeline_.steps;
    if (!Validate() || (steps.empty() && !Optimize({}))) return false;
    for (auto step = steps.begin(); step != steps.end();) {
      Step joined = *step++;
      while (step != steps.end() && CanJoin(joined, *step)) Append(joined.flags, step++->flags);
      if (!RunWatched(joined)) return false;
    }
    Print("after last pass");
    // The optimizer itself takes no maximum under the default.
    if (Bound() > std::max(bound_before, options_.max_id_bound)) {
      Say(pipeline_.consumer, SPV_MSG_ERROR,
          "the module needs an id bound of " + std::to_string(Bound()) + ", over the maximum of " +
              std::to_string(options_.max_id_bound));
      return false;
    }
    if (Validate()) return true;
    Say(pipeline_.consumer, SPV_MSG_ERROR, "that is in the output of the passes");
    return false;
  }

 private:
  // Left to itself, the optimizer would only warn about most rules, and knows few of the options.
  [[nodiscard]] bool Validate() const {
    const spv_context_t context{pipeline_.env, pipeline_.consumer};
    spv_const_binary_t binary{module_.data(), module_.size()};
    return !options_.run_validator ||
           spvValidateWithOptions(&context, &options_.validator, &binary, nullptr) == SPV_SUCCESS;
  }

  [[nodiscard]] uint32_t Bound() const {
    return module_.size() > kBoundWord ? module_[kBoundWord] : 0;
  }

  [[nodiscard]] bool CanJoin(const Step& first, const Step& second) const {
    const auto is_plain = [](const Step& step) {
      return !step.fills.locations && !step.reads.locations;
    };
    return !pipeline_.print_all && !pipeline_.time_report && is_plain(first) && is_plain(second) &&
           first.preserves_interface == second.preserves_interface;
  }

  [[nodiscard]] Flags Settings() const {
    Flags flags{"--skip-validation"};
    // What --validate-after-all has to let pass.
    for (const char* flag :
         {"--before-hlsl-legalization", "--relax-logical-pointer", "--relax-struct-store"}) {
      if (options_.validator.flags.count(flag) > 0) flags.emplace_back(flag);
    }
    const uint32_t bound = std::clamp(options_.max_id_bound, kDefaultMaxIdBound, kHighestIdBound);
    flags.push_back("--max-id-bound=" + std::to_string(bound));
    if (options_.preserve_bindings) flags.emplace_back("--preserve-bindings");
    if (options_.preserve_spec_constants) flags.emplace_back("--preserve-spec-constants");
    if (pipeline_.validates_after_all) flags.emplace_back("--validate-after-all");
    Append(flags, pipeline_.settings);
    return flags;
  }

  bool RunWatched(const Step& step) {
    const std::string name = step.flags.empty() ? "null" : step.flags.front();
    Print("before pass " + name);
    const auto start = std::chrono::steady_clock::now();
    const bool succeeded = step.fills.locations ? Analyze(step.fills) : Optimize(step);
    if (pipeline_.time_report) {
      const std::chrono::duration<double, std::milli> time =
          std::chrono::steady_clock::now() - start;
      *pipeline_.time_report << name << ": " << time.count() << " ms\n";
    }
    return succeeded;
  }

  bool Optimize(const Step& step) {
    Flags flags = Settings();
    if (step.preserves_interface) flags.emplace_back("--preserve-interface");
    Append(flags, step.flags);
    if (step.reads.locations) flags.back() += '=' + Listed(step.reads);

    const Result result = Call(spirv_opt_optimize, module_.data(), module_.size(), flags);
    if (Report(result, pipeline_.consumer) != SPV_SUCCESS) return false;
    module_ = WordsOf(result);
    return true;
  }

  bool Analyze(const LiveInputs& live) {
    const Result result(spirv_opt_live_inputs(module_.data(), module_.size() * sizeof(uint32_t)));
    if (Report(result, pipeline_.consumer) != SPV_SUCCESS) return false;
    const Words words = WordsOf(result);
    const auto built_ins = words.begin() + 1 + words.front();
    live.locations->insert(words.begin() + 1, built_ins);
    live.built_ins->insert(built_ins, words.end());
    return true;
  }

  void Print(const std::string& when) const {
    if (!pipeline_.print_all) return;
    const Result text(spirv_opt_disassemble(module_.data(), module_.size() * sizeof(uint32_t), 0));
    *pipeline_.print_all << "; IR " << when << '\n' << TextOf(text) << '\n';
  }

  const Pipeline& pipeline_;
  const spv_optimizer_options_t& options_;
  Words& module_;
};

}  // namespace

bool Run(const Pipeline& pipeline, const spv_optimizer_options_t& options, Words& module) {
  const spv_optimizer_options_t in_force = WithSettings(options, pipeline.settings);
  return Runner(pipeline, in_force, module).Run();
}

}  // namespace spvtools::rs
