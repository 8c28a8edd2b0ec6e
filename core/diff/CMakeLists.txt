hloscope_add_room(diff hloscope_io)
