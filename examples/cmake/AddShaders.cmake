# add_shaders(TARGET SOURCES a.vert b.frag [TARGET_ENV vulkan1.2] [FLAGS -Os --strip-debug])
#
# Compiles each GLSL source with glslang, and optimizes it into the current build folder at
# TARGET/SOURCE.spv. Sources are relative to the current source folder. A shader is built again when
# it, a file that it includes, its flags or a tool changes.

find_program(GLSLANG NAMES glslang glslangValidator REQUIRED)
find_program(SPIRV_OPT_RS NAMES spirv-opt-rs REQUIRED)

function(add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET_ENV" "SOURCES;FLAGS")
  if(NOT arg_TARGET_ENV)
    set(arg_TARGET_ENV vulkan1.1)
  endif()
  if(NOT arg_FLAGS)
    set(arg_FLAGS -O)
  endif()

  set(modules "")
  foreach(name IN LISTS arg_SOURCES)
    set(source "${CMAKE_CURRENT_SOURCE_DIR}/${name}")
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}/${name}")
    cmake_path(GET stem PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
    add_custom_command(
      OUTPUT "${stem}.unoptimized.spv"
      COMMAND "${GLSLANG}" -V --quiet --target-env ${arg_TARGET_ENV} --depfile "${stem}.d"
              "${source}" -o "${stem}.unoptimized.spv"
      DEPENDS "${source}" "${GLSLANG}"
      DEPFILE "${stem}.d"
      COMMENT "Compiling ${name}"
      VERBATIM)
    add_custom_command(
      OUTPUT "${stem}.spv"
      COMMAND "${SPIRV_OPT_RS}" --target-env=${arg_TARGET_ENV} ${arg_FLAGS}
              "${stem}.unoptimized.spv" -o "${stem}.spv"
      DEPENDS "${stem}.unoptimized.spv" "${SPIRV_OPT_RS}"
      COMMENT "Optimizing ${name}"
      VERBATIM)
    list(APPEND modules "${stem}.spv")
  endforeach()
  add_custom_target(${target} ALL DEPENDS ${modules})
endfunction()
