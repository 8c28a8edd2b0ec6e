# Parsing the standard library, abseil, Qt and GoogleTest is most of the cost of a source file, so
# they are precompiled. Only third-party headers belong in these lists.
set(HLOSCOPE_COMMON_HEADERS
    <algorithm> <array> <atomic> <cmath> <complex> <filesystem> <functional> <list> <map> <memory>
    <mutex> <numeric> <optional> <ranges> <string> <variant> <vector>
    <absl/algorithm/container.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <absl/container/inlined_vector.h> <absl/functional/function_ref.h> <absl/status/statusor.h>
    <absl/strings/match.h> <absl/strings/numbers.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>)

# The linker keeps the first copy of each inline function, which must be an optimised one.
set(HLOSCOPE_OPTIMISED_FIRST hloscope_ir hloscope_io hloscope_eval hloscope_analysis hloscope_passes
    hloscope_diff hloscope_check hloscope_timeline hloscope_picture)

# Defines hloscope_pch_<name>, whose precompiled header other targets reuse.
function(hloscope_add_precompiled_header name)
  cmake_parse_arguments(ARG "" "" "HEADERS;LIBRARIES" ${ARGN})
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(hloscope_pch_${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  target_link_libraries(hloscope_pch_${name} PRIVATE ${ARG_LIBRARIES})
  target_precompile_headers(hloscope_pch_${name} PRIVATE ${HLOSCOPE_COMMON_HEADERS} ${ARG_HEADERS})
endfunction()

hloscope_add_precompiled_header(core)

# Gives a target every source file under a folder, and the named precompiled header.
#
# Under CMAKE_UNITY_BUILD the files of one folder compile as one unit. They then instantiate the
# same templates once, not once each, which is most of what precompiling leaves. The price is that
# two files of a folder cannot use one name for different private things.
function(hloscope_add_sources target folder precompiled)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  target_sources(${target} PRIVATE ${sources})
  target_precompile_headers(${target} REUSE_FROM hloscope_pch_${precompiled})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH parent)
    cmake_path(GET parent FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Defines the library hloscope_<name> from the current folder, linked with the libraries that follow.
function(hloscope_add_room name)
  add_library(hloscope_${name} STATIC)
  hloscope_add_sources(hloscope_${name} ${CMAKE_CURRENT_SOURCE_DIR} core)
  target_link_libraries(hloscope_${name} PUBLIC ${ARGN})
endfunction()
