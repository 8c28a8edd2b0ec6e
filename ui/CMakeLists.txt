find_package(Qt6 6.4 REQUIRED COMPONENTS DBus Widgets GLOBAL)

# Widget code spends its time in Qt and in core, so more optimisation only slows the build.
add_compile_options($<$<CONFIG:Release>:-O1>)
add_compile_definitions(QT_NO_CAST_FROM_ASCII)
set(HLOSCOPE_QT_HEADERS
    <QAbstractItemView> <QAction> <QApplication> <QBoxLayout> <QLabel> <QLineEdit> <QMainWindow>
    <QMenu> <QMouseEvent> <QPainter> <QPainterPath> <QPushButton> <QStyledItemDelegate> <QTimer>
    CACHE INTERNAL "")
hloscope_add_precompiled_header(ui HEADERS ${HLOSCOPE_QT_HEADERS} LIBRARIES Qt6::DBus Qt6::Widgets)

add_library(hloscope_ui STATIC)
hloscope_add_sources(hloscope_ui ${CMAKE_CURRENT_SOURCE_DIR} ui)
set_target_properties(hloscope_ui PROPERTIES AUTOMOC ON)
target_link_libraries(hloscope_ui PUBLIC hloscope_timeline hloscope_picture Qt6::DBus Qt6::Widgets)
