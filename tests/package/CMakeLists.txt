# Also compiled here, for the warnings and for clang-tidy.
add_library(outside_project OBJECT outside/main.cc)
# GoogleMock only so that the tests' precompiled header fits.
target_link_libraries(outside_project PRIVATE hloscope_core GTest::gmock)
target_precompile_headers(outside_project REUSE_FROM hloscope_pch_test)

# An outside project could not link libraries that were built for the sanitizers.
if(HLOSCOPE_BUILD_WINDOW AND NOT HLOSCOPE_SANITIZED)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test ${PROJECT_BINARY_DIR})
endif()
