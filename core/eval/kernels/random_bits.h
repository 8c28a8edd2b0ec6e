#pragma once

#include <cstdint>

namespace hloscope::eval {

// The number at a place in the random stream of a key (SplitMix64). It is the same on any machine,
// and also serves to make a key from another.
inline uint64_t RandomBits(uint64_t key, uint64_t place) {
  uint64_t bits = key + (place + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// In [0, 1).
inline double RandomFraction(uint64_t key, uint64_t place) {
  return static_cast<double>(static_cast<int64_t>(RandomBits(key, place) >> 11)) * 0x1p-53;
}

}  // namespace hloscope::eval
