#pragma once

#include <cstdint>

namespace divfree {

/// A hash of one number, in which every bit depends on every other. It is a step of SplitMix64.
[[nodiscard]] inline std::uint64_t scramble(std::uint64_t x) {
  x += 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Extends the hash of a sequence by one number.
[[nodiscard]] inline std::uint64_t extend_hash(std::uint64_t hash, std::uint64_t number) {
  return scramble(hash + number);
}

}  // namespace divfree
