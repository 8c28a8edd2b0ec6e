find_package(Protobuf REQUIRED)
find_package(ZLIB REQUIRED)

# The generated code is large and simple, so it is a library of its own, and lightly optimised.
add_library(hloscope_wire STATIC proto/values.proto proto/module.proto proto/kept_fields.proto)
protobuf_generate(TARGET hloscope_wire IMPORT_DIRS ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(hloscope_wire SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(hloscope_wire SYSTEM INTERFACE
                           $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(hloscope_wire PUBLIC protobuf::libprotobuf)
target_compile_options(hloscope_wire PRIVATE -O1 -w)
set_target_properties(hloscope_wire PROPERTIES UNITY_BUILD OFF)

hloscope_add_room(io hloscope_ir)
target_link_libraries(hloscope_io PRIVATE hloscope_wire ZLIB::ZLIB)
