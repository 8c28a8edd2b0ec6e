hloscope_add_room(io hloscope_ir)
