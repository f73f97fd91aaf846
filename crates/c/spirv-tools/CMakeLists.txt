# Builds libSPIRV-Tools and libSPIRV-Tools-opt over the C API. CMAKE_PREFIX_PATH has to lead to the
# C library and to Khronos's headers.

cmake_minimum_required(VERSION 3.18)
project(spirv-opt-rs-spirv-tools CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN")

find_package(spirv-opt-rs REQUIRED)
find_path(KHRONOS_HEADERS spirv-tools/optimizer.hpp REQUIRED)
include_directories(SYSTEM ${KHRONOS_HEADERS}
  $<TARGET_PROPERTY:spirv-opt-rs::static,INTERFACE_INCLUDE_DIRECTORIES>)
add_compile_options(-Wall -Wextra -Wconversion)

add_library(tools OBJECT
  src/context.cpp src/environments.cpp src/messages.cpp src/options.cpp src/spirv_tools.cpp)
add_library(opt OBJECT src/optimizer.cpp src/optimizer_c.cpp src/passes.cpp src/run.cpp)

# The first library holds the C API and serves it to the second, so two files are all that a
# client needs.
add_library(SPIRV-Tools SHARED $<TARGET_OBJECTS:tools>)
target_link_libraries(SPIRV-Tools PRIVATE spirv-opt-rs::static)
foreach(function live_inputs optimize passes_of)
  target_link_options(SPIRV-Tools PRIVATE LINKER:--undefined=spirv_opt_${function})
endforeach()
add_library(SPIRV-Tools-opt SHARED $<TARGET_OBJECTS:opt>)
target_link_libraries(SPIRV-Tools-opt PRIVATE SPIRV-Tools)
foreach(library SPIRV-Tools SPIRV-Tools-opt)
  target_link_options(${library} PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/exports.map,--gc-sections,--no-undefined,-S)
endforeach()

add_library(tools-static STATIC $<TARGET_OBJECTS:tools>)
set_target_properties(tools-static PROPERTIES OUTPUT_NAME SPIRV-Tools)
add_library(opt-static STATIC $<TARGET_OBJECTS:opt>)
set_target_properties(opt-static PROPERTIES OUTPUT_NAME SPIRV-Tools-opt)

# A folder of their own, so that installing them hides Khronos's libraries from nobody.
install(TARGETS SPIRV-Tools SPIRV-Tools-opt tools-static opt-static DESTINATION lib/spirv-tools)
