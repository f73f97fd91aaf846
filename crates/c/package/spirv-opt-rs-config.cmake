# Defines spirv-opt-rs::shared and spirv-opt-rs::static.

if(TARGET spirv-opt-rs::shared)
  return()
endif()

get_filename_component(_spirv_opt_rs_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

add_library(spirv-opt-rs::shared SHARED IMPORTED)
set_target_properties(spirv-opt-rs::shared PROPERTIES
  IMPORTED_LOCATION "${_spirv_opt_rs_prefix}/lib/libspirv-opt-rs.so.0"
  INTERFACE_INCLUDE_DIRECTORIES "${_spirv_opt_rs_prefix}/include")

add_library(spirv-opt-rs::static STATIC IMPORTED)
set_target_properties(spirv-opt-rs::static PROPERTIES
  IMPORTED_LOCATION "${_spirv_opt_rs_prefix}/lib/libspirv-opt-rs.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_spirv_opt_rs_prefix}/include"
  INTERFACE_LINK_LIBRARIES "pthread;dl;m")

unset(_spirv_opt_rs_prefix)
