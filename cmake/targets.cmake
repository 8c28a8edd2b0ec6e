# Parsing the standard library, abseil, Qt and GoogleTest is most of the cost of a source file, so
# they are precompiled. Only third-party headers belong in these lists.
set(HLOSCOPE_COMMON_HEADERS
    <algorithm> <array> <atomic> <cmath> <complex> <filesystem> <functional> <list> <map> <memory>
    <mutex> <numeric> <optional> <string> <variant> <vector>
    <absl/algorithm/container.h> <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
    <absl/container/inlined_vector.h> <absl/functional/function_ref.h> <absl/status/statusor.h>
    <absl/strings/match.h> <absl/strings/numbers.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>)

# Defines hloscope_pch_<name>, whose precompiled header other targets reuse.
function(hloscope_add_precompiled_header name)
  cmake_parse_arguments(ARG "" "" "HEADERS;LIBRARIES" ${ARGN})
  file(CONFIGURE OUTPUT empty.cc CONTENT "")
  add_library(hloscope_pch_${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/empty.cc)
  target_link_libraries(hloscope_pch_${name} PRIVATE ${ARG_LIBRARIES})
  target_precompile_headers(hloscope_pch_${name} PRIVATE ${HLOSCOPE_COMMON_HEADERS} ${ARG_HEADERS})
endfunction()

hloscope_add_precompiled_header(core)

# Defines the library hloscope_<name> from every source file under the current folder.
function(hloscope_add_room name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(hloscope_${name} STATIC ${sources})
  target_link_libraries(hloscope_${name} PUBLIC ${ARGN})
  target_precompile_headers(hloscope_${name} REUSE_FROM hloscope_pch_core)
endfunction()
