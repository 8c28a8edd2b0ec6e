# Benchmarks are run by hand, on modules of one's own; docs/performance.md says how.
find_package(benchmark REQUIRED)

add_library(hloscope_scramble OBJECT ../diff/scramble.cc)
target_link_libraries(hloscope_scramble PUBLIC hloscope_diff hloscope_passes GTest::gmock)
foreach(tool edited_copy match_quality)
  add_executable(${tool} ${tool}.cc)
  target_link_libraries(${tool} PRIVATE hloscope_scramble)
  target_precompile_headers(${tool} REUSE_FROM hloscope_pch_test)
endforeach()
target_precompile_headers(hloscope_scramble REUSE_FROM hloscope_pch_test)

if(HLOSCOPE_BUILD_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_executable(frame_bench frame_bench.cc)
  target_link_libraries(frame_bench PRIVATE hloscope_ui benchmark::benchmark)
  add_executable(window_bench window_bench.cc)
  target_link_libraries(window_bench PRIVATE ${HLOSCOPE_OPTIMISED_FIRST} hloscope_ui)
endif()

add_executable(while_shape_sweep while_shape_sweep.cc)
target_link_libraries(while_shape_sweep PRIVATE hloscope_analysis)

add_executable(pattern_bench pattern_bench.cc)
target_link_libraries(pattern_bench PRIVATE hloscope_diff)
add_executable(checker_quality checker_quality.cc)
target_link_libraries(checker_quality PRIVATE hloscope_timeline)
add_executable(xla_preview xla_preview.cc)
target_link_libraries(xla_preview PRIVATE hloscope_timeline)
add_executable(plan_resize plan_resize.cc)
target_link_libraries(plan_resize PRIVATE hloscope_analysis)

# The linker keeps the first copy of each inline function, so one that is not optimised here would
# slow down the library that is being timed.
foreach(timer frame_bench window_bench pattern_bench plan_resize)
  if(TARGET ${timer})
    target_compile_options(${timer} PRIVATE -O2)
  endif()
endforeach()
