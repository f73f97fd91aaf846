// Khronos's C functions that validate, assemble and disassemble.

#include <algorithm>
#include <iostream>
#include <sstream>

#include "layer.hpp"

namespace rs = spvtools::rs;

namespace {

// Tells the consumer about those of `options` that are not `honored`.
void ReportOthers(spv_const_context context, const char* job, uint32_t options, uint32_t honored) {
  if (const uint32_t others = options & ~honored) {
    std::ostringstream message;
    message << "the " << job << " options 0x" << std::hex << others << " are not supported";
    rs::Say(context->consumer, SPV_MSG_WARNING, message.str());
  }
}

rs::Flags FlagsOf(spv_target_env env, const spv_validator_options_t& options) {
  const char* name = rs::NameOf(env);
  rs::Flags flags{"--target-env=" + (name ? name : std::to_string(env))};
  for (const auto& [flag, argument] : options.flags) {
    flags.push_back(flag);
    if (!argument.empty()) flags.back() += '=' + argument;
  }
  return flags;
}

}  // namespace

const char* spvSoftwareVersionString() { return spirv_opt_version(); }

const char* spvSoftwareVersionDetailsString() {
  static const std::string details = std::string("spirv-opt-rs ") + spirv_opt_version();
  return details.c_str();
}

spv_context spvContextCreate(spv_target_env env) {
  return rs::NameOf(env) ? new spv_context_t{env, {}} : nullptr;
}

void spvContextDestroy(spv_context context) { delete context; }

spv_binary rs::NewBinary(const Words& words) {
  auto* binary = new spv_binary_t{new uint32_t[words.size()], words.size()};
  std::copy(words.begin(), words.end(), binary->code);
  return binary;
}

void spvBinaryDestroy(spv_binary binary) {
  if (binary) delete[] binary->code;
  delete binary;
}

void spvTextDestroy(spv_text text) {
  if (text) delete[] text->str;
  delete text;
}

spv_result_t spvTextToBinary(spv_const_context context, const char* text, size_t length,
                             spv_binary* binary, spv_diagnostic* diagnostic) {
  return spvTextToBinaryWithOptions(context, text, length, SPV_TEXT_TO_BINARY_OPTION_NONE, binary,
                                    diagnostic);
}

spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char* text, size_t length,
                                        uint32_t options, spv_binary* binary,
                                        spv_diagnostic* diagnostic) {
  if (!context || !binary) return SPV_ERROR_INVALID_POINTER;
  constexpr uint32_t kKeepIds = SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS;
  ReportOthers(context, "assembler", options, SPV_TEXT_TO_BINARY_OPTION_NONE | kKeepIds);
  // Clients may count the zero that ends a string.
  if (text) length = static_cast<size_t>(std::find(text, text + length, '\0') - text);

  const rs::Result result(spirv_opt_assemble(text, length, rs::NameOf(context->env),
                                             options & kKeepIds ? 0 : SPIRV_OPT_RENUMBER_IDS));
  if (rs::Succeeded(result)) *binary = rs::NewBinary(rs::WordsOf(result));
  return rs::Report(result, context->consumer, diagnostic);
}

spv_result_t spvBinaryToText(spv_const_context context, const uint32_t* words, size_t count,
                             uint32_t options, spv_text* text, spv_diagnostic* diagnostic) {
  constexpr uint32_t kPrint = SPV_BINARY_TO_TEXT_OPTION_PRINT;
  constexpr uint32_t kNames = SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  constexpr uint32_t kIndent = SPV_BINARY_TO_TEXT_OPTION_INDENT;
  constexpr uint32_t kNoHeader = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER;
  if (!context || (!text && !(options & kPrint))) return SPV_ERROR_INVALID_POINTER;
  ReportOthers(context, "disassembler", options,
               SPV_BINARY_TO_TEXT_OPTION_NONE | kPrint | kNames | kIndent | kNoHeader);

  const uint32_t style = (options & kNames ? 0U : SPIRV_OPT_RAW_IDS) |
                         (options & kIndent ? 0U : SPIRV_OPT_NO_INDENT) |
                         (options & kNoHeader ? SPIRV_OPT_NO_HEADER : 0U);
  const rs::Result result(spirv_opt_disassemble(words, count * sizeof(uint32_t), style));
  if (options & kPrint) {
    std::cout << rs::TextOf(result);
  } else if (rs::Succeeded(result)) {
    char* copy = new char[result->size + 1];
    std::copy_n(rs::TextOf(result), result->size + 1, copy);
    *text = new spv_text_t{copy, result->size};
  }
  return rs::Report(result, context->consumer, diagnostic);
}

spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic* diagnostic) {
  if (!context || !options || !binary) return SPV_ERROR_INVALID_POINTER;
  const rs::Result result = rs::Call(spirv_opt_validate, binary->code, binary->wordCount,
                                     FlagsOf(context->env, *options));
  if (options->wants_names && !rs::Succeeded(result)) {
    rs::Say(context->consumer, SPV_MSG_WARNING, "friendly names in messages are not supported");
  }
  return rs::Report(result, context->consumer, diagnostic);
}

spv_result_t spvValidate(spv_const_context context, spv_const_binary binary,
                         spv_diagnostic* diagnostic) {
  const spv_validator_options_t defaults;
  return spvValidateWithOptions(context, &defaults, binary, diagnostic);
}

spv_result_t spvValidateBinary(spv_const_context context, const uint32_t* words, size_t count,
                               spv_diagnostic* diagnostic) {
  spv_const_binary_t binary{words, count};
  return spvValidate(context, &binary, diagnostic);
}
