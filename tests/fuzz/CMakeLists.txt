# Every build compiles the fuzzers, and only one with the sanitizers links them.
add_library(hloscope_fuzz_support STATIC exercise.cc mutate_text.cc)
target_link_libraries(hloscope_fuzz_support PUBLIC hloscope_timeline hloscope_picture GTest::gmock)
target_precompile_headers(hloscope_fuzz_support REUSE_FROM hloscope_pch_test)

foreach(reader text proto npy)
  if(HLOSCOPE_SANITIZED)
    add_executable(${reader}_fuzzer ${reader}_fuzzer.cc)
    target_link_options(${reader}_fuzzer PRIVATE -fsanitize=fuzzer)
    add_test(NAME ${reader}_seeds
             COMMAND ${reader}_fuzzer -runs=0 -timeout=20 ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${reader})
  else()
    add_library(${reader}_fuzzer OBJECT ${reader}_fuzzer.cc)
  endif()
  target_link_libraries(${reader}_fuzzer PRIVATE hloscope_fuzz_support)
  target_precompile_headers(${reader}_fuzzer REUSE_FROM hloscope_pch_test)
endforeach()
