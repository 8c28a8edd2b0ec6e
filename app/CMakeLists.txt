find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_compile_definitions(HLOSCOPE_VERSION="${PROJECT_VERSION}")

# The commands are a library, so that tests can run them without starting a process.
hloscope_add_precompiled_header(cli HEADERS <CLI/CLI.hpp> <nlohmann/json.hpp>)
add_library(hloscope_cli STATIC)
hloscope_add_sources(hloscope_cli cli cli)
target_link_libraries(hloscope_cli PUBLIC hloscope_timeline hloscope_picture)
# Parsing flags and writing JSON are slow to optimise, and take no time to run.
target_compile_options(hloscope_pch_cli PRIVATE -O0)
target_compile_options(hloscope_cli PRIVATE -O0)

add_executable(hloscope-cli cli_main.cc)
target_link_libraries(hloscope-cli PRIVATE ${HLOSCOPE_OPTIMISED_FIRST} hloscope_cli)

# Only the worker links Graphviz.
pkg_check_modules(Graphviz REQUIRED IMPORTED_TARGET libgvc)
add_executable(hloscope-layout layout_main.cc)
target_link_libraries(hloscope-layout PRIVATE hloscope_layout_messages PkgConfig::Graphviz)

if(HLOSCOPE_BUILD_WINDOW)
  find_package(Qt6 6.4 REQUIRED COMPONENTS Core)
  find_package(PNG REQUIRED)
  add_executable(hloscope window_main.cc)
  qt6_add_resources(hloscope icon PREFIX / BASE ../resources/icons FILES ../resources/icons/hloscope.svg)
  target_link_libraries(hloscope PRIVATE ${HLOSCOPE_OPTIMISED_FIRST} hloscope_ui PNG::PNG)
  target_compile_definitions(hloscope PRIVATE QT_NO_CAST_FROM_ASCII)
endif()
