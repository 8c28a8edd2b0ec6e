# What `cmake --install` installs, in two components: "programs", which is also the Debian package,
# and "library".
include(GNUInstallDirs)
include(programs.cmake)
include(library.cmake)
include(debian.cmake)
