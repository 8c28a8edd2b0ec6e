hloscope_add_room(eval hloscope_io)
