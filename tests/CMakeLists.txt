find_package(GTest REQUIRED)

# Test code is slow to optimise, and the work is done in the libraries that it calls.
add_compile_options(-O0)
# Programs would be -fPIE, and could then not share a precompiled header with libraries.
add_compile_options(-fPIC)
hloscope_add_precompiled_header(test HEADERS <gmock/gmock.h> <random> LIBRARIES GTest::gmock)

add_library(hloscope_test_support STATIC)
hloscope_add_sources(hloscope_test_support support test)
target_link_libraries(hloscope_test_support PUBLIC hloscope_passes GTest::gmock GTest::gtest)

# Defines the program <folder>_test from every source file under tests/<folder>.
function(hloscope_add_tests folder)
  add_executable(${folder}_test)
  hloscope_add_sources(${folder}_test ${folder} test)
  target_link_libraries(${folder}_test PRIVATE hloscope_test_support ${ARGN} GTest::gmock_main)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

# The suites named RealXla* of <name>_test become a test of their own, so that ctest lists it as
# skipped where there is no HLOSCOPE_PYTHON.
function(hloscope_split_off_real_xla name)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GTEST_FILTER=-RealXla*)
  add_test(NAME ${name}_with_jax COMMAND ${name}_test --gtest_filter=RealXla*
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name}_with_jax PROPERTIES SKIP_REGULAR_EXPRESSION "HLOSCOPE_PYTHON is not set")
endfunction()

foreach(room base ir io eval analysis passes diff check timeline picture cli)
  hloscope_add_tests(${room} hloscope_${room})
endforeach()
hloscope_add_tests(xla hloscope_cli)
target_sources(xla_test PRIVATE cli/cli.cc)
hloscope_split_off_real_xla(xla)
add_test(NAME verifier_with_jax COMMAND sh -c [[
  test -n "$HLOSCOPE_PYTHON" && exec "$HLOSCOPE_PYTHON" -B "$@" || exit 77]]
  sh ${CMAKE_CURRENT_SOURCE_DIR}/xla/verifier_agreement.py $<TARGET_FILE:hloscope-cli>)
set_tests_properties(verifier_with_jax PROPERTIES SKIP_RETURN_CODE 77)
if(HLOSCOPE_BUILD_WINDOW)
  add_subdirectory(ui)
  add_test(NAME python COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/run ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(python PROPERTIES SKIP_RETURN_CODE 77)
endif()
# These run the programs under a cap on memory, which AddressSanitizer cannot start within.
if(HLOSCOPE_BUILD_WINDOW AND NOT HLOSCOPE_SANITIZED)
  find_package(ZLIB REQUIRED)
  hloscope_add_tests(process ZLIB::ZLIB)
  add_dependencies(process_test hloscope hloscope-cli)
endif()
add_subdirectory(fuzz)
add_subdirectory(package)
if(NOT HLOSCOPE_SANITIZED)
  add_subdirectory(bench)
endif()
