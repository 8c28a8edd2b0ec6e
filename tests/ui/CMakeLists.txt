find_package(Qt6 6.4 REQUIRED COMPONENTS Test)

add_compile_definitions(QT_NO_CAST_FROM_ASCII)
hloscope_add_precompiled_header(ui_test HEADERS ${HLOSCOPE_QT_HEADERS} <QTest> <gmock/gmock.h>
                                LIBRARIES Qt6::Widgets Qt6::DBus Qt6::Test GTest::gmock)

add_executable(ui_test)
hloscope_add_sources(ui_test ${CMAKE_CURRENT_SOURCE_DIR} ui_test)
target_link_libraries(ui_test PRIVATE hloscope_ui hloscope_test_support Qt6::Test)
add_test(NAME ui COMMAND ui_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
hloscope_split_off_real_xla(ui)
set_tests_properties(ui PROPERTIES COST 1000) # The longest, so it starts first.
