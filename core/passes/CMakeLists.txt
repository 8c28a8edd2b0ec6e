find_package(nlohmann_json REQUIRED)
hloscope_add_room(passes hloscope_analysis)
target_link_libraries(hloscope_passes PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The gallery is compiled in, so that nothing needs finding at run time.
file(GLOB example_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/examples/*.hlo)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${example_files})
foreach(path ${example_files})
  cmake_path(GET path STEM name)
  file(READ ${path} contents)
  string(APPEND example_rows "{\"${name}\", R\"hlo(${contents})hlo\"},\n")
endforeach()
file(CONFIGURE OUTPUT example_files.inc CONTENT "@example_rows@" @ONLY)
