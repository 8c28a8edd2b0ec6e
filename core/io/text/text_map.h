#pragma once

#include <cstddef>

#include <absl/container/flat_hash_map.h>
#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

namespace hloscope {

// A piece of the text being read, as the key of a map. It carries its hash, so that a map that
// grows does not go back all over the file to hash its keys again.
struct TextKey {
  struct Hash {
    size_t operator()(const TextKey& key) const { return key.hash; }
  };

  // The same text with another `salt` is another key.
  explicit TextKey(absl::string_view text, size_t salt = 0)
      : text(text), hash(absl::Hash<absl::string_view>()(text) + salt * 0x9E3779B97F4A7C15) {}
  bool operator==(const TextKey& other) const { return hash == other.hash && text == other.text; }

  absl::string_view text;
  size_t hash;
};

template <typename Value>
using TextMap = absl::flat_hash_map<TextKey, Value, TextKey::Hash>;

}  // namespace hloscope
