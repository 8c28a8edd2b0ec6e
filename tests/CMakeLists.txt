find_package(GTest REQUIRED)

# Test code is slow to optimise, and the work is done in the libraries that it calls.
add_compile_options(-O0)
# Programs would be -fPIE, and could then not share a precompiled header with libraries.
add_compile_options(-fPIC)
hloscope_add_precompiled_header(test HEADERS <gmock/gmock.h> <random> LIBRARIES GTest::gmock)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(hloscope_test_support STATIC ${support_sources})
target_link_libraries(hloscope_test_support PUBLIC hloscope_passes GTest::gmock GTest::gtest)
target_precompile_headers(hloscope_test_support REUSE_FROM hloscope_pch_test)

# Defines the program <folder>_test from every source file under tests/<folder>.
function(hloscope_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE hloscope_test_support ${ARGN} GTest::gmock_main)
  target_precompile_headers(${folder}_test REUSE_FROM hloscope_pch_test)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(room base ir io eval analysis passes diff timeline picture cli)
  hloscope_add_tests(${room} hloscope_${room})
endforeach()
if(HLOSCOPE_BUILD_WINDOW)
  add_subdirectory(ui)
endif()
add_subdirectory(bench)
