hloscope_add_room(ir hloscope_base)
