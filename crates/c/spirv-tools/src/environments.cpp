// Khronos's target environments, and their names.

#include <array>
#include <string_view>

#include "layer.hpp"

namespace {

struct Environment {
  spv_target_env env;
  const char* name;
  const char* description;
};

constexpr std::array<Environment, 26> kEnvironments{{
    {SPV_ENV_UNIVERSAL_1_0, "spv1.0", "SPIR-V 1.0"},
    {SPV_ENV_UNIVERSAL_1_1, "spv1.1", "SPIR-V 1.1"},
    {SPV_ENV_UNIVERSAL_1_2, "spv1.2", "SPIR-V 1.2"},
    {SPV_ENV_UNIVERSAL_1_3, "spv1.3", "SPIR-V 1.3"},
    {SPV_ENV_UNIVERSAL_1_4, "spv1.4", "SPIR-V 1.4"},
    {SPV_ENV_UNIVERSAL_1_5, "spv1.5", "SPIR-V 1.5"},
    {SPV_ENV_UNIVERSAL_1_6, "spv1.6", "SPIR-V 1.6"},
    {SPV_ENV_VULKAN_1_0, "vulkan1.0", "SPIR-V 1.0 for Vulkan 1.0"},
    {SPV_ENV_VULKAN_1_1, "vulkan1.1", "SPIR-V 1.3 for Vulkan 1.1"},
    {SPV_ENV_VULKAN_1_1_SPIRV_1_4, "vulkan1.1spv1.4", "SPIR-V 1.4 for Vulkan 1.1"},
    {SPV_ENV_VULKAN_1_2, "vulkan1.2", "SPIR-V 1.5 for Vulkan 1.2"},
    {SPV_ENV_VULKAN_1_3, "vulkan1.3", "SPIR-V 1.6 for Vulkan 1.3"},
    {SPV_ENV_VULKAN_1_4, "vulkan1.4", "SPIR-V 1.6 for Vulkan 1.4"},
    {SPV_ENV_OPENCL_1_2, "opencl1.2", "SPIR-V 1.0 for OpenCL 1.2"},
    {SPV_ENV_OPENCL_2_0, "opencl2.0", "SPIR-V 1.0 for OpenCL 2.0"},
    {SPV_ENV_OPENCL_2_1, "opencl2.1", "SPIR-V 1.0 for OpenCL 2.1"},
    {SPV_ENV_OPENCL_2_2, "opencl2.2", "SPIR-V 1.2 for OpenCL 2.2"},
    {SPV_ENV_OPENCL_EMBEDDED_1_2, "opencl1.2embedded", "SPIR-V 1.0 for embedded OpenCL 1.2"},
    {SPV_ENV_OPENCL_EMBEDDED_2_0, "opencl2.0embedded", "SPIR-V 1.0 for embedded OpenCL 2.0"},
    {SPV_ENV_OPENCL_EMBEDDED_2_1, "opencl2.1embedded", "SPIR-V 1.0 for embedded OpenCL 2.1"},
    {SPV_ENV_OPENCL_EMBEDDED_2_2, "opencl2.2embedded", "SPIR-V 1.2 for embedded OpenCL 2.2"},
    {SPV_ENV_OPENGL_4_0, "opengl4.0", "SPIR-V 1.0 for OpenGL 4.0"},
    {SPV_ENV_OPENGL_4_1, "opengl4.1", "SPIR-V 1.0 for OpenGL 4.1"},
    {SPV_ENV_OPENGL_4_2, "opengl4.2", "SPIR-V 1.0 for OpenGL 4.2"},
    {SPV_ENV_OPENGL_4_3, "opengl4.3", "SPIR-V 1.0 for OpenGL 4.3"},
    {SPV_ENV_OPENGL_4_5, "opengl4.5", "SPIR-V 1.0 for OpenGL 4.5"},
}};

// A Vulkan environment, with the minor numbers of its Vulkan and of its newest SPIR-V.
struct Vulkan {
  spv_target_env env;
  uint32_t vulkan_minor;
  uint32_t spirv_minor;
};

// The least capable first.
constexpr std::array<Vulkan, 6> kVulkans{{
    {SPV_ENV_VULKAN_1_0, 0, 0},
    {SPV_ENV_VULKAN_1_1, 1, 3},
    {SPV_ENV_VULKAN_1_1_SPIRV_1_4, 1, 4},
    {SPV_ENV_VULKAN_1_2, 2, 5},
    {SPV_ENV_VULKAN_1_3, 3, 6},
    {SPV_ENV_VULKAN_1_4, 4, 6},
}};

const Environment* Find(spv_target_env env) {
  for (const Environment& environment : kEnvironments) {
    if (environment.env == env) return &environment;
  }
  return nullptr;
}

}  // namespace

const char* spvtools::rs::NameOf(spv_target_env env) {
  const Environment* found = Find(env);
  return found ? found->name : nullptr;
}

const char* spvTargetEnvDescription(spv_target_env env) {
  const Environment* found = Find(env);
  return found ? found->description : "";
}

bool spvParseTargetEnv(const char* name, spv_target_env* env) {
  if (env) *env = SPV_ENV_UNIVERSAL_1_0;
  for (const Environment& environment : kEnvironments) {
    if (name && std::string_view(name) == environment.name) {
      if (env) *env = environment.env;
      return true;
    }
  }
  return false;
}

bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env* env) {
  for (const Vulkan& vulkan : kVulkans) {
    if (vulkan_version <= (1U << 22U | vulkan.vulkan_minor << 12U) &&
        spirv_version <= (1U << 16U | vulkan.spirv_minor << 8U)) {
      if (env) *env = vulkan.env;
      return true;
    }
  }
  return false;
}
