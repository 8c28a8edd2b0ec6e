set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} hloscope programs /)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The hloscope developers <hloscope@example.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "desktop inspector for XLA's HLO")
set(CPACK_PACKAGE_DESCRIPTION
    "Draws the graph of an HLO module, previews what a pass would do to it, and
finds the pass in an XLA dump that broke a result. hloscope-cli does the same
work without a window.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, and so unseen by dpkg-shlibdeps: Qt's plugins for the display and for the icon.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libqt6svg6, qt6-qpa-plugins")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "fonts-inter, fonts-jetbrains-mono, qt6-wayland")
include(CPack)
