#include "divfree/run/packed_figures.hpp"

#include <cstring>

#include "divfree/base/error.hpp"

namespace divfree::packing {
namespace {

constexpr std::size_t word_size = sizeof(std::uint64_t);

std::size_t words_for(std::size_t bytes) { return (bytes + word_size - 1) / word_size; }

[[noreturn]] void refuse_mismatch() {
  refuse("the journal was written by another build of divfree. Drop --resume to start again");
}

}  // namespace

void Writer::transfer(const void* bytes, std::size_t size) {
  if (size == 0) return;
  const std::size_t first = words.size();
  words.resize(first + words_for(size));
  std::memcpy(&words[first], bytes, size);
}

std::size_t Writer::transfer_count(std::size_t count) { return words.emplace_back(count); }

void Reader::transfer(void* bytes, std::size_t size) {
  if (size == 0) return;
  if (words_for(size) > words.size()) refuse_mismatch();
  std::memcpy(bytes, words.data(), size);
  words = words.subspan(words_for(size));
}

std::size_t Reader::transfer_count(std::size_t /*count*/) {
  std::uint64_t count = 0;
  transfer(&count, sizeof count);
  // Every item takes at least a byte, so a larger count must not be allocated.
  if (count > words.size_bytes()) refuse_mismatch();
  return count;
}

void Reader::require_end() const {
  if (!words.empty()) refuse_mismatch();
}

}  // namespace divfree::packing
