# find_package(hloscope) defines hloscope::core.
include(CMakeFindDependencyMacro)
find_dependency(absl)
find_dependency(PkgConfig)
find_dependency(Protobuf)
find_dependency(Threads)
find_dependency(ZLIB)
pkg_check_modules(RE2 REQUIRED QUIET IMPORTED_TARGET re2)
include(${CMAKE_CURRENT_LIST_DIR}/hloscope-targets.cmake)
