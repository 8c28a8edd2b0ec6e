set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

# The programs look for the worker beside themselves, so the three go into one folder.
set(programs hloscope-cli hloscope-layout)
if(HLOSCOPE_BUILD_WINDOW)
  list(APPEND programs hloscope)
  install(FILES hloscope.desktop DESTINATION ${CMAKE_INSTALL_DATADIR}/applications)
  install(FILES hloscope.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/mime/packages)
  install(FILES org.hloscope.hloscope.metainfo.xml DESTINATION ${CMAKE_INSTALL_DATADIR}/metainfo)
  install(FILES ../resources/icons/hloscope.svg
          DESTINATION ${CMAKE_INSTALL_DATADIR}/icons/hicolor/scalable/apps)
endif()
install(TARGETS ${programs})

foreach(program ${programs})
  set(page ${CMAKE_CURRENT_SOURCE_DIR}/man/${program}.1)
  add_custom_command(OUTPUT ${program}.1.gz COMMAND gzip -9nc ${page} > ${program}.1.gz
                     DEPENDS ${page})
  list(APPEND pages ${CMAKE_CURRENT_BINARY_DIR}/${program}.1.gz)
endforeach()
add_custom_target(man_pages ALL DEPENDS ${pages})
install(FILES ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# The window has the examples compiled in. These copies are for the command line.
install(FILES ../README.md TYPE DOC)
install(DIRECTORY ../docs ../resources/examples TYPE DOC)
