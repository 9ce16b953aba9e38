#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "divfree/operators/discretisation.hpp"
#include "divfree/operators/grid/poles.hpp"

namespace divfree {

/// The values that are stored more than once, as at the repeated end of a periodic axis, or on a
/// pole.
/// Every function is collective.
class Seams {
public:
  explicit Seams(Discretisation& from) : values_(std::move(from.seam_values)), poles_(from.poles) {
    if (from.layout.comm().any(!values_.empty()))
      means_.emplace(from.layout.comm(), from.seam_means, from.layout.own().size());
  }

  /// Whether any rank has such a value.
  [[nodiscard]] bool any() const { return means_ || poles_; }

  /// Replaces each copy of a number that belongs to a value, such as its weight, by the mean of all
  /// its copies. On a pole that must be a number which is the same at every longitude.
  void join(std::vector<double>& flat) const {
    join_copies(flat);
    if (!poles_) return;
    for (const std::span<double> component : halves(flat)) poles_->join_scalar(component);
  }
  /// The same for the values of a vector field themselves.
  void join_vectors(std::vector<double>& flat) const {
    join_copies(flat);
    if (poles_) poles_->join_vectors(halves(flat)[0], halves(flat)[1]);
  }
  /// Replaces each copy at a repeated end by the mean of both.
  void join_copies(std::vector<double>& flat) const {
    if (!means_) return;
    const std::vector<double> means = *means_ * flat;
    for (std::size_t k = 0; k < means.size(); ++k) flat[values_[k]] = means[k];
  }

  /// The two components of a field on a sphere.
  [[nodiscard]] static std::array<std::span<double>, 2> halves(std::span<double> flat) {
    return {flat.first(flat.size() / 2), flat.last(flat.size() / 2)};
  }

private:
  std::vector<Index> values_;
  std::shared_ptr<const Poles> poles_;
  std::optional<SparseMatrix> means_;
};

}  // namespace divfree
