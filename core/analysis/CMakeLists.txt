pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
hloscope_add_room(analysis hloscope_eval)
target_link_libraries(hloscope_analysis PRIVATE $<LINK_ONLY:PkgConfig::RE2>)
