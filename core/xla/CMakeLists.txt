find_package(nlohmann_json REQUIRED)
hloscope_add_room(xla hloscope_eval)
target_link_libraries(hloscope_xla PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The script is compiled in, so that nothing needs finding at run time.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS worker.py)
file(READ worker.py script)
file(CONFIGURE OUTPUT worker_script.inc CONTENT "R\"python(@script@)python\"\n" @ONLY)
