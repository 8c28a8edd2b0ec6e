hloscope_add_room(base absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::statusor
                  absl::str_format absl::strings Threads::Threads)
