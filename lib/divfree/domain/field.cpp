#include "divfree/domain/field.hpp"

#include <cmath>
#include <limits>
#include <new>

#include <sys/mman.h>

namespace divfree {
namespace {

// Large arrays come straight from the system. SuperLU_DIST, which PETSc loads, stops the heap from
// returning memory, and without huge pages a sweep across planes misses the TLB at every step.
constexpr std::size_t large_array_bytes = std::size_t{1} << 22;

double* allocate(std::size_t bytes) {
  if (bytes < large_array_bytes) return new double[bytes / sizeof(double)];
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  return static_cast<double*>(memory);
}

}  // namespace

void Slab::Free::operator()(double* data) const {
  if (bytes < large_array_bytes) {
    delete[] data;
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

void Slab::fill(double value) { std::ranges::fill(values(), value); }
void Slab::assign(const Slab& other) { std::ranges::copy(other.values(), data_.get()); }

void Slab::add(double factor, const Slab& other) {
  double* sum = data_.get();
  const double* term = other.data_.get();
  const Index n = size();
  for (Index i = 0; i < n; ++i) sum[i] += factor * term[i];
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
  // Independent lanes vectorise; a maximum skips NaN, so 0·x is summed to catch it.
  constexpr std::size_t lanes = 8;
  std::array<double, lanes> largest{};
  std::array<double, lanes> poison{};
  const auto take = [&](std::size_t lane, double value) {
    largest[lane] = std::max(largest[lane], std::abs(value));
    poison[lane] += value * 0;
  };
  std::size_t i = 0;
  for (; i + lanes <= values.size(); i += lanes) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lanes; ++lane) take(lane, values[i + lane]);
  }
  for (; i < values.size(); ++i) take(0, values[i]);
  if (std::ranges::any_of(poison, [](double sum) { return std::isnan(sum); })) {
    return std::numeric_limits<double>::infinity();
  }
  return std::ranges::max(largest);
}

std::vector<double> largest_magnitudes(const Field& field) {
  std::vector<double> largest;
  for (const Slab& component : field) largest.push_back(largest_magnitude(component.values()));
  field.front().comm().max_each(largest);
  return largest;
}

}  // namespace divfree
