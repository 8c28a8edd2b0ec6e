pkg_check_modules(RE2 REQUIRED re2)
hloscope_add_room(analysis hloscope_eval ${RE2_LINK_LIBRARIES})
