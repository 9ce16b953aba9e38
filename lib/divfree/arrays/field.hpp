#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "divfree/base/comm.hpp"
#include "divfree/base/index.hpp"

namespace divfree {

/// The extents of a row-major array. An array with fewer than three axes has trailing extents of 1.
using Shape = std::array<Index, 3>;
inline Index count(const Shape& shape) { return shape[0] * shape[1] * shape[2]; }

/// One rank's part of a float64 array whose first axis is shared evenly among the ranks. A plane is
/// all values with one index along that axis. A rank's part may be empty.
class Slab {
public:
  /// Makes an array of zeros. Collective.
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
  /// Returns the values of those of the given planes that this rank holds.
  [[nodiscard]] std::span<double> values(Range planes) { return part(values(), planes); }
  [[nodiscard]] std::span<const double> values(Range planes) const {
    return part(values(), planes);
  }
  /// The indices of `plane` and `operator()` count in the whole array, not in this rank's part.
  [[nodiscard]] double* plane(Index i) { return data_.get() + offset(i); }
  [[nodiscard]] const double* plane(Index i) const { return data_.get() + offset(i); }
  double& operator()(Index i, Index j, Index k = 0) { return plane(i)[j * shape_[2] + k]; }
  double operator()(Index i, Index j, Index k = 0) const { return plane(i)[j * shape_[2] + k]; }
  /// Returns the index that values()[position] has in the whole array.
  [[nodiscard]] Shape index_of(Index position) const;

  void fill(double value);
  void assign(const Slab& other);
  /// Adds factor · other to this array.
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

/// One rank's values of one frame of a field, with a slab for each component.
using Field = std::vector<Slab>;

void assign(Field& target, const Field& source);
/// Collective.
[[nodiscard]] Field copy_of(const Field& source);
/// Copies `values` into `kept` if they differ from it on any rank, and returns whether they did. If
/// `values` is null, it returns false. Collective.
bool keep_if_changed(std::optional<Slab>& kept, const Slab* values);

/// Returns the largest magnitude of each component, or infinity for a component that has a value
/// that is not finite. Collective.
[[nodiscard]] std::vector<double> largest_magnitudes(const Field& field);
/// Returns the largest magnitude of the values, or infinity if one is not finite.
[[nodiscard]] double largest_magnitude(std::span<const double> values);

}  // namespace divfree
