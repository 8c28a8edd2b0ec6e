set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)

# These headers, and those that they include, are the interface that later releases keep. Pictures
# are left out, since they need the worker beside the program that draws them.
set(pending
    core/base/file.h core/base/status_macros.h
    core/ir/build/builder.h core/ir/verifier/verifier.h core/ir/while_shape/resize.h
    core/io/module_file.h core/io/npy.h core/io/proto/hlo_proto.h core/io/text/parser.h
    core/io/text/printer.h
    core/eval/evaluator.h core/eval/inputs.h core/eval/nan_search.h core/eval/verdict.h
    core/analysis/cost.h core/analysis/extraction.h core/analysis/loops/loop_slots.h
    core/analysis/search.h
    core/passes/fixed_point.h core/passes/guards.h core/passes/peephole.h core/passes/pipeline.h
    core/passes/sentence.h
    core/diff/change_list.h
    core/timeline/bisection.h core/timeline/history.h core/timeline/stage_check.h
    core/timeline/timeline.h)
set(headers)
while(pending)
  list(POP_FRONT pending header)
  if(header IN_LIST headers)
    continue()
  endif()
  list(APPEND headers ${header})
  file(STRINGS ${PROJECT_SOURCE_DIR}/${header} included REGEX "^#include \"core/")
  list(TRANSFORM included REPLACE "^#include \"(.*)\".*" "\\1")
  list(APPEND pending ${included})
endwhile()
list(TRANSFORM headers PREPEND ${PROJECT_SOURCE_DIR}/)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

add_library(hloscope_core INTERFACE)
target_sources(hloscope_core INTERFACE FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}
                                       FILES ${headers})
target_link_libraries(hloscope_core INTERFACE hloscope_timeline)
target_compile_features(hloscope_core INTERFACE cxx_std_20)

foreach(room core base ir wire io eval analysis passes diff check xla timeline)
  set_target_properties(hloscope_${room} PROPERTIES EXPORT_NAME ${room})
  install(TARGETS hloscope_${room} EXPORT hloscope-targets
          FILE_SET HEADERS DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/hloscope)
endforeach()

include(CMakePackageConfigHelpers)
set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/hloscope)
write_basic_package_version_file(hloscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT hloscope-targets NAMESPACE hloscope:: DESTINATION ${destination})
install(FILES hloscope-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/hloscope-config-version.cmake
        DESTINATION ${destination})
