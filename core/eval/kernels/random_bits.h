#pragma once

#include <bit>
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

// In [0, 1): the top 53 bits. They are put into mantissas, as AVX2 converts no 64-bit integers.
inline double RandomFraction(uint64_t key, uint64_t place) {
  const uint64_t bits = RandomBits(key, place);
  const double high = std::bit_cast<double>(std::bit_cast<uint64_t>(1.0) | bits >> 12) - 1;
  return high + std::bit_cast<double>(std::bit_cast<uint64_t>(0x1p-53) & -(bits >> 11 & 1));
}

}  // namespace hloscope::eval
