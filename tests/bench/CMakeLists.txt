# Benchmarks are run by hand, on modules of one's own; docs/performance.md says how.
find_package(benchmark REQUIRED)

add_executable(edited_copy edited_copy.cc ../diff/scramble.cc)
target_link_libraries(edited_copy PRIVATE hloscope_diff)

if(HLOSCOPE_BUILD_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets)
  add_executable(frame_bench frame_bench.cc)
  target_link_libraries(frame_bench PRIVATE hloscope_ui benchmark::benchmark)
endif()

add_executable(while_shape_sweep while_shape_sweep.cc)
target_link_libraries(while_shape_sweep PRIVATE hloscope_analysis)
