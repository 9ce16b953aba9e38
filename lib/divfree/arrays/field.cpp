#include "divfree/arrays/field.hpp"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>

#include <sys/mman.h>

#include "divfree/arrays/pointwise.hpp"
#include "divfree/base/vectorised.hpp"

namespace divfree {
namespace {

// Large arrays are mapped directly, for two reasons. SuperLU_DIST, which PETSc loads, stops the
// heap from returning memory. And without huge pages, a sweep across planes misses the TLB at every
// step.
constexpr std::size_t large_array_bytes = std::size_t{1} << 22;

// A vector register that straddles two lines of the cache takes twice as long to load or store.
constexpr std::align_val_t cache_line{64};

double* allocate(std::size_t bytes) {
  if (bytes < large_array_bytes) return static_cast<double*>(::operator new(bytes, cache_line));
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<double*>(memory);
}

}  // namespace

void Slab::Free::operator()(double* data) const {
  if (bytes < large_array_bytes) {
    ::operator delete(data, cache_line);
  } else {
    munmap(data, bytes);
  }
}

Slab::Slab(const Comm& comm, const Shape& shape)
    : comm_(comm), shape_(shape), planes_(even_share(shape[0], comm.size(), comm.rank())) {
  const std::size_t bytes = size() * sizeof(double);
  comm.fail_together([&] { data_ = {allocate(bytes), Free{bytes}}; });
  fill(0);
}

Shape Slab::index_of(Index position) const {
  return {planes_.begin + position / plane_size(), position % plane_size() / shape_[2],
          position % shape_[2]};
}

void Slab::fill(double value) {
  set_each(*this, [value] { return value; });
}

void Slab::assign(const Slab& other) { std::ranges::copy(other.values(), data_.get()); }

void Slab::add(double factor, const Slab& other) {
  set_each(
      *this, [factor](double sum, double term) { return sum + factor * term; }, *this, other);
}

void assign(Field& target, const Field& source) {
  for (std::size_t c = 0; c < source.size(); ++c) target[c].assign(source[c]);
}

Field copy_of(const Field& source) {
  Field copy;
  for (const Slab& component : source) copy.emplace_back(component.comm(), component.shape());
  assign(copy, source);
  return copy;
}

double largest_magnitude(std::span<const double> values) {
  // The bit patterns of non-negative doubles have the same order as their values, with NaN last.
  std::int64_t largest = 0;
  vectorised([&largest, values](auto /*width*/) {
    std::int64_t bits = 0;
    for (const double value : values)
      bits = std::max(bits, std::bit_cast<std::int64_t>(std::abs(value)));
    largest = bits;
  });
  const auto value = std::bit_cast<double>(largest);
  return std::isnan(value) ? std::numeric_limits<double>::infinity() : value;
}

bool keep_if_changed(std::optional<Slab>& kept, const Slab* values) {
  if (values == nullptr) return false;
  const bool differs =
      !kept || (values->size() > 0 && std::memcmp(kept->values().data(), values->values().data(),
                                                  values->values().size_bytes()) != 0);
  if (!values->comm().any(differs)) return false;
  if (!kept) kept.emplace(values->comm(), values->shape());
  kept->assign(*values);
  return true;
}

std::vector<double> largest_magnitudes(const Field& field) {
  std::vector<double> largest;
  for (const Slab& component : field) largest.push_back(largest_magnitude(component.values()));
  field.front().comm().max_each(largest);
  return largest;
}

}  // namespace divfree
