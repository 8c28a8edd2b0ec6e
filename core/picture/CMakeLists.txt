find_package(Protobuf REQUIRED)

# The messages stand apart so that the worker, which the room needs at run time, can link them.
add_library(hloscope_layout_messages STATIC layout/messages.proto)
protobuf_generate(TARGET hloscope_layout_messages)
target_include_directories(hloscope_layout_messages PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hloscope_layout_messages PUBLIC protobuf::libprotobuf)

hloscope_add_room(picture hloscope_timeline hloscope_layout_messages)
add_dependencies(hloscope_picture hloscope-layout)
target_link_libraries(hloscope_picture PRIVATE $<LINK_ONLY:PkgConfig::RE2>)
