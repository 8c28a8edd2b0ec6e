find_package(Eigen3 REQUIRED NO_MODULE)
find_library(SLEEF_LIBRARY sleef REQUIRED)

hloscope_add_room(eval hloscope_io)
target_link_libraries(hloscope_eval PRIVATE ${SLEEF_LIBRARY})
get_target_property(eigen_includes Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(hloscope_eval SYSTEM PRIVATE ${eigen_includes})

# Eigen's solvers compile in half the time at this level, and run about as fast.
set_source_files_properties(eigen/factorizations.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                                               COMPILE_OPTIONS "-O1;-g0")

# These flags let the element loops vectorise, and change no result. Multiplications fuse with
# additions only where the source says so, so that every width of vector gives the same bits.
set_source_files_properties(
  lanes/arithmetic_loops.cc lanes/conversion_loops.cc lanes/transcendental_loops.cc
  lanes/uniform_numbers.cc
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON
             COMPILE_OPTIONS "-ftree-vectorize;-fno-math-errno;-fno-trapping-math;-ffp-contract=off")

set_source_files_properties(kernels/blocked_product.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                                                  COMPILE_OPTIONS -ffp-contract=fast)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(lanes/sleef/avx2.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                                             COMPILE_OPTIONS -mavx2)
  set_source_files_properties(lanes/sleef/avx512.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                                               COMPILE_OPTIONS -mavx512f)
endif()
