// spvtools::Optimizer: gathers flags into a pipeline.

#include <algorithm>
#include <sstream>
#include <utility>

#include "pipeline.hpp"

namespace spvtools {
namespace {

// Khronos's presets cannot fail, so a flag that is refused stays, and fails the run.
void Add(rs::Pipeline& pipeline, rs::Step step) {
  for (const std::string& flag : step.flags) {
    const rs::Result names(spirv_opt_passes_of((step.reads.locations ? flag + '=' : flag).c_str()));
    std::istringstream lines(rs::TextOf(names));
    for (std::string name; std::getline(lines, name);) pipeline.pass_names.push_back(name);
  }
  pipeline.steps.push_back(std::move(step));
}

}  // namespace

Optimizer::PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Optimizer::PassToken::PassToken(PassToken&&) = default;
Optimizer::PassToken& Optimizer::PassToken::operator=(PassToken&&) = default;
Optimizer::PassToken::~PassToken() = default;

struct Optimizer::Impl : rs::Pipeline {};

Optimizer::Optimizer(spv_target_env env) : impl_(std::make_unique<Impl>(Impl{{env}})) {}

Optimizer::~Optimizer() = default;

void Optimizer::SetMessageConsumer(MessageConsumer consumer) {
  impl_->consumer = std::move(consumer);
}

const MessageConsumer& Optimizer::consumer() const { return impl_->consumer; }

void Optimizer::SetTargetEnv(spv_target_env env) { impl_->env = env; }

Optimizer& Optimizer::SetPrintAll(std::ostream* out) {
  impl_->print_all = out;
  return *this;
}

Optimizer& Optimizer::SetTimeReport(std::ostream* out) {
  impl_->time_report = out;
  return *this;
}

Optimizer& Optimizer::SetValidateAfterAll(bool validate) {
  impl_->validates_after_all = validate;
  return *this;
}

Optimizer& Optimizer::RegisterPass(PassToken&& pass) {
  const PassToken token = std::move(pass);
  if (token.impl_) Add(*impl_, std::move(*token.impl_));
  return *this;
}

Optimizer& Optimizer::RegisterPerformancePasses() { return RegisterPerformancePasses(false); }

Optimizer& Optimizer::RegisterPerformancePasses(bool preserve_interface) {
  Add(*impl_, {{"-O"}, preserve_interface});
  return *this;
}

Optimizer& Optimizer::RegisterSizePasses() { return RegisterSizePasses(false); }

Optimizer& Optimizer::RegisterSizePasses(bool preserve_interface) {
  Add(*impl_, {{"-Os"}, preserve_interface});
  return *this;
}

Optimizer& Optimizer::RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }

Optimizer& Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
  Add(*impl_, {{"--legalize-hlsl"}, preserve_interface});
  return *this;
}

bool Optimizer::FlagHasValidForm(const std::string& flag) const {
  if (flag == "-O" || flag == "-Os" || (flag.size() > 2 && flag.compare(0, 2, "--") == 0)) {
    return true;
  }
  rs::Say(consumer(), SPV_MSG_ERROR, '"' + flag + "\" is not -O, -Os or --NAME[=ARGUMENT]");
  return false;
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag) {
  return RegisterPassFromFlag(flag, false);
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
  const rs::Result names(spirv_opt_passes_of(flag.c_str()));
  if (rs::Report(names, consumer()) != SPV_SUCCESS) return false;
  if (names->size == 0) {
    impl_->settings.push_back(flag);
  } else {
    Add(*impl_, {{flag}, preserve_interface});
  }
  return true;
}

bool Optimizer::RegisterPassesFromFlags(const rs::Flags& flags) {
  return RegisterPassesFromFlags(flags, false);
}

bool Optimizer::RegisterPassesFromFlags(const rs::Flags& flags, bool preserve_interface) {
  return std::all_of(flags.begin(), flags.end(), [&](const std::string& flag) {
    return RegisterPassFromFlag(flag, preserve_interface);
  });
}

std::vector<const char*> Optimizer::GetPassNames() const {
  std::vector<const char*> names;
  names.reserve(impl_->pass_names.size());
  for (const std::string& name : impl_->pass_names) names.push_back(name.c_str());
  return names;
}

bool Optimizer::Run(const uint32_t* words, size_t count, rs::Words* optimized) const {
  return Run(words, count, optimized, OptimizerOptions());
}

bool Optimizer::Run(const uint32_t* words, size_t count, rs::Words* optimized,
                    const ValidatorOptions& validator, bool skip_validation) const {
  OptimizerOptions options;
  options.set_run_validator(!skip_validation);
  options.set_validator_options(validator);
  return Run(words, count, optimized, options);
}

// `words` may lie in `optimized`, which glslang goes on to use even if this fails.
bool Optimizer::Run(const uint32_t* words, size_t count, rs::Words* optimized,
                    spv_optimizer_options options) const {
  rs::Words module = words ? rs::Words(words, words + count) : rs::Words();
  if (!rs::Run(*impl_, options ? *options : spv_optimizer_options_t(), module)) return false;
  *optimized = std::move(module);
  return true;
}

}  // namespace spvtools
