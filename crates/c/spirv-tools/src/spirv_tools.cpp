// spvtools::Context and spvtools::SpirvTools, over the C functions.

#include <utility>

#include "layer.hpp"

namespace spvtools {

Context::Context(spv_target_env env) : context_(spvContextCreate(env)) {}

Context::Context(Context&& other) : context_(std::exchange(other.context_, nullptr)) {}

Context& Context::operator=(Context&& other) {
  std::swap(context_, other.context_);
  return *this;
}

Context::~Context() { spvContextDestroy(context_); }

void Context::SetMessageConsumer(MessageConsumer consumer) {
  if (context_) context_->consumer = std::move(consumer);
}

spv_context& Context::CContext() { return context_; }

const spv_context& Context::CContext() const { return context_; }

struct SpirvTools::Impl : Context {
  using Context::Context;
};

SpirvTools::SpirvTools(spv_target_env env) : impl_(std::make_unique<Impl>(env)) {}

SpirvTools::~SpirvTools() = default;

bool SpirvTools::IsValid() const { return impl_->CContext() != nullptr; }

void SpirvTools::SetMessageConsumer(MessageConsumer consumer) {
  impl_->SetMessageConsumer(std::move(consumer));
}

bool SpirvTools::Assemble(const std::string& text, rs::Words* binary, uint32_t options) const {
  return Assemble(text.data(), text.size(), binary, options);
}

bool SpirvTools::Assemble(const char* text, size_t size, rs::Words* binary,
                          uint32_t options) const {
  spv_binary made = nullptr;
  spvTextToBinaryWithOptions(impl_->CContext(), text, size, options, &made, nullptr);
  if (!made) return false;
  binary->assign(made->code, made->code + made->wordCount);
  spvBinaryDestroy(made);
  return true;
}

bool SpirvTools::Disassemble(const rs::Words& binary, std::string* text, uint32_t options) const {
  return Disassemble(binary.data(), binary.size(), text, options);
}

bool SpirvTools::Disassemble(const uint32_t* words, size_t count, std::string* text,
                             uint32_t options) const {
  spv_text made = nullptr;
  const spv_result_t code =
      spvBinaryToText(impl_->CContext(), words, count, options, &made, nullptr);
  if (made) text->assign(made->str, made->length);
  spvTextDestroy(made);
  return code == SPV_SUCCESS;
}

bool SpirvTools::Validate(const rs::Words& binary) const {
  return Validate(binary.data(), binary.size());
}

bool SpirvTools::Validate(const uint32_t* words, size_t count) const {
  return spvValidateBinary(impl_->CContext(), words, count, nullptr) == SPV_SUCCESS;
}

bool SpirvTools::Validate(const uint32_t* words, size_t count,
                          spv_validator_options options) const {
  spv_const_binary_t binary{words, count};
  return spvValidateWithOptions(impl_->CContext(), options, &binary, nullptr) == SPV_SUCCESS;
}

}  // namespace spvtools
