cmake_minimum_required(VERSION 3.25)
project(hloscope VERSION 0.1.0 DESCRIPTION "An inspector for XLA's HLO" LANGUAGES CXX)

option(HLOSCOPE_BUILD_TESTS "Build the tests and benchmarks" ON)
option(HLOSCOPE_BUILD_WINDOW "Build the Qt window" ON)
option(HLOSCOPE_LINK_STATICALLY "Link abseil and protobuf into the programs" ON)
option(HLOSCOPE_SANITIZED "Build with ASan and UBSan, and link the fuzzers; needs clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers leave out fields on purpose, and dimensions are signed throughout.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-sign-compare
                    -fno-semantic-interposition)
# g++ 12 reports these inside std::string and absl::InlinedVector on correct code.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-uninitialized
                      -Wno-maybe-uninitialized)
  # It also takes the source files of a unity build for headers.
  add_compile_options(-Wno-subobject-linkage)
else()
  # clang reports this inside libstdc++ 12's own std::stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(HLOSCOPE_SANITIZED)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})

find_package(absl REQUIRED)
# Loading their forty shared libraries is half of the time that a program takes to start.
if(HLOSCOPE_LINK_STATICALLY)
  set(Protobuf_USE_STATIC_LIBS ON)
  get_directory_property(abseil_targets IMPORTED_TARGETS)
  foreach(target ${abseil_targets})
    string(REPLACE "absl::" "libabsl_" name ${target})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL "SHARED_LIBRARY")
      find_library(${name}_ARCHIVE ${name}.a REQUIRED)
      get_target_property(configuration ${target} IMPORTED_CONFIGURATIONS)
      set_target_properties(${target} PROPERTIES IMPORTED_LOCATION_${configuration} ${${name}_ARCHIVE})
    endif()
  endforeach()
endif()
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/targets.cmake)

# In dependency order: a room includes only those before it. tools/check_includes.py holds us to it.
foreach(room base ir io eval analysis passes diff check xla timeline picture)
  add_subdirectory(core/${room})
endforeach()
if(HLOSCOPE_BUILD_WINDOW)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
add_subdirectory(packaging)
if(HLOSCOPE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
