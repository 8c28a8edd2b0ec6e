find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Svg Test)

add_compile_definitions(QT_NO_CAST_FROM_ASCII)
hloscope_add_precompiled_header(ui_test HEADERS ${HLOSCOPE_QT_HEADERS} <QTest> <gmock/gmock.h>
                                LIBRARIES Qt6::Widgets Qt6::Svg Qt6::Test GTest::gmock)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(ui_test ${sources})
target_link_libraries(ui_test PRIVATE hloscope_ui hloscope_test_support Qt6::Test)
target_precompile_headers(ui_test REUSE_FROM hloscope_pch_ui_test)
add_test(NAME ui COMMAND ui_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
