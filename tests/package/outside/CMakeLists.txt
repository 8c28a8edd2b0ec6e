# A project of someone else's, which knows only the installed package.
cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(hloscope 0.1 REQUIRED)
add_executable(outside main.cc)
target_link_libraries(outside PRIVATE hloscope::core)
