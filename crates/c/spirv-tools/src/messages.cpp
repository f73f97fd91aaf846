// Errors and warnings, as diagnostics and as calls of a message consumer.

#include <algorithm>
#include <cstring>
#include <iostream>

#include "layer.hpp"

namespace spvtools::rs {
namespace {

// Khronos's consumers print the source without testing it for null.
constexpr const char* kSource = "input";

spv_result_t CodeOf(SpirvOptStatus status) {
  switch (status) {
    case SPIRV_OPT_STATUS_OK:
      return SPV_SUCCESS;
    case SPIRV_OPT_STATUS_MALFORMED:
    case SPIRV_OPT_STATUS_UNKNOWN:
    case SPIRV_OPT_STATUS_LIMIT:
      return SPV_ERROR_INVALID_BINARY;
    case SPIRV_OPT_STATUS_INVALID:
    case SPIRV_OPT_STATUS_REFUSED:
      return SPV_ERROR_INVALID_DATA;
    case SPIRV_OPT_STATUS_USAGE:
      return SPV_ERROR_INVALID_VALUE;
    case SPIRV_OPT_STATUS_SYNTAX:
      return SPV_ERROR_INVALID_TEXT;
    default:
      return SPV_ERROR_INTERNAL;
  }
}

// Khronos counts lines and columns from 0.
spv_position_t PositionOf(const SpirvOptResult& result) {
  if (result.line > 0) return {result.line - 1, result.column - 1, 0};
  return {0, 0, static_cast<size_t>(std::max<ptrdiff_t>(result.word_offset, 0))};
}

}  // namespace

void Say(const MessageConsumer& consumer, spv_message_level_t level, const std::string& message) {
  if (consumer) consumer(level, kSource, {}, message.c_str());
}

spv_result_t Report(const Result& result, const MessageConsumer& consumer,
                    spv_diagnostic* diagnostic) {
  std::for_each_n(result->warnings, result->warning_count,
                  [&](const char* warning) { Say(consumer, SPV_MSG_WARNING, warning); });
  const spv_result_t code = CodeOf(result->status);
  if (diagnostic) *diagnostic = nullptr;
  if (code == SPV_SUCCESS) return code;

  spv_position_t position = PositionOf(*result);
  if (diagnostic) {
    *diagnostic = spvDiagnosticCreate(&position, result->message);
    (*diagnostic)->isTextSource = code == SPV_ERROR_INVALID_TEXT;
  } else if (consumer) {
    const bool is_bug = code == SPV_ERROR_INTERNAL;
    consumer(is_bug ? SPV_MSG_INTERNAL_ERROR : SPV_MSG_ERROR, kSource, position, result->message);
  }
  return code;
}

}  // namespace spvtools::rs

spv_diagnostic spvDiagnosticCreate(spv_position position, const char* message) {
  const size_t size = std::strlen(message) + 1;
  auto* diagnostic = new spv_diagnostic_t{*position, new char[size], false};
  std::copy_n(message, size, diagnostic->error);
  return diagnostic;
}

void spvDiagnosticDestroy(spv_diagnostic diagnostic) {
  if (diagnostic) delete[] diagnostic->error;
  delete diagnostic;
}

// The message already names its place.
spv_result_t spvDiagnosticPrint(spv_diagnostic diagnostic) {
  if (!diagnostic) return SPV_ERROR_INVALID_DIAGNOSTIC;
  std::cerr << "error: " << diagnostic->error << '\n';
  return SPV_SUCCESS;
}
