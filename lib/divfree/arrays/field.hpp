#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// Extents of a row-major array. Missing axes come last, with extent 1.
using Shape = std::array<Index, 3>;
inline Index count(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

/// One rank's part of a float64 array whose first axis is shared evenly. It may be empty.
class Slab {
public:
  /// Zeros. Collective.
  Slab(const Comm& comm, const Shape& shape);

  [[nodiscard]] const Comm& comm() const { return comm_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// The indices along the first axis that this rank holds.
  [[nodiscard]] Range planes() const { return planes_; }
  [[nodiscard]] Index plane_size() const { return shape_[1] * shape_[2]; }
  [[nodiscard]] Index size() const { return planes_.size() * plane_size(); }

  [[nodiscard]] std::span<double> values() { return {data_.get(), data_.get() + size()}; }
  [[nodiscard]] std::span<const double> values() const {
    return {data_.get(), data_.get() + size()};
  }
  /// Those of some planes, as far as this rank holds them.
  [[nodiscard]] std::span<double> values(Range planes) { return part(values(), planes); }
  [[nodiscard]] std::span<const double> values(Range planes) const {
    return part(values(), planes);
  }
  /// Indices are those of the whole array.
  [[nodiscard]] double* plane(Index i) { return data_.get() + offset(i); }
  [[nodiscard]] const double* plane(Index i) const { return data_.get() + offset(i); }
  double& operator()(Index i, Index j, Index k = 0) { return plane(i)[j * shape_[2] + k]; }
  double operator()(Index i, Index j, Index k = 0) const { return plane(i)[j * shape_[2] + k]; }
  /// The index in the whole array of values()[position].
  [[nodiscard]] Shape index_of(Index position) const;

  void fill(double value);
  void assign(const Slab& other);
  /// this += factor · other
  void add(double factor, const Slab& other);

private:
  template <class Value>
  [[nodiscard]] std::span<Value> part(std::span<Value> all, Range planes) const {
    planes = planes.intersect(planes_);
    return planes.empty() ? all.first(0)
                          : all.subspan(offset(planes.begin), planes.size() * plane_size());
  }
  struct Free {
    std::size_t bytes;
    void operator()(double* data) const;
  };
  [[nodiscard]] Index offset(Index i) const { return (i - planes_.begin) * plane_size(); }

  Comm comm_;
  Shape shape_;
  Range planes_;
  std::unique_ptr<double, Free> data_;
};

/// A rank's values of one frame: a slab for each component.
using Field = std::vector<Slab>;

void assign(Field& target, const Field& source);
/// Collective.
[[nodiscard]] Field copy_of(const Field& source);
/// Keeps a copy of the values, if any, and says whether they differ from the last. Collective.
bool keep_if_changed(std::optional<Slab>& kept, const Slab* values);

/// The largest magnitude of each component; infinity where a value is not finite. Collective.
[[nodiscard]] std::vector<double> largest_magnitudes(const Field& field);
/// The largest magnitude among local values; infinity if one is not finite.
[[nodiscard]] double largest_magnitude(std::span<const double> values);

}  // namespace divfree
