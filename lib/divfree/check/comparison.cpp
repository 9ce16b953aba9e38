#include "divfree/check/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace divfree {

void FieldComparison::count_terms(const Comm& comm, Index values, Index slopes, Index wall_slopes) {
  values_ = comm.sum(static_cast<double>(values));
  slopes_ = comm.sum(static_cast<double>(slopes));
  wall_slopes_ = comm.sum(static_cast<double>(wall_slopes));
}

FieldDifference FieldComparison::compare(const Field& field, const Field& base,
                                         double scale) const {
  if (scale == 0 || values_ == 0) return {};
  scale = std::max(scale, std::numeric_limits<double>::min());
  const Comm& comm = field[0].comm();
  const Sums own = sum(field, base, 1 / scale);
  std::array totals{own.values.difference, own.values.base,      own.gradients.difference,
                    own.gradients.base,    own.shear.difference, own.shear.base};
  comm.sum_each(totals);
  const auto [value_changes, values, slope_changes, slopes, shear_changes, shears] = totals;
  const double mean_square = values / values_;
  const auto of_slopes = [&](double difference, double of_base, double terms) {
    return Distance{scale / length_ * std::sqrt(difference),
                    scale / length_ * std::sqrt(std::max(of_base, terms * mean_square))};
  };
  return {.values = {scale * std::sqrt(value_changes), scale * std::sqrt(values)},
          .gradients = of_slopes(slope_changes, slopes, slopes_),
          .shear = of_slopes(shear_changes, shears, wall_slopes_),
          .largest = highest(comm, own.largest),
          .typical = scale * std::sqrt(mean_square)};
}

std::unique_ptr<FieldComparison> make_comparison(const Geometry& geometry,
                                                 const Constraint& constraint) {
  if (geometry.mesh() != nullptr)
    return mesh_comparison(*geometry.mesh(), counted_values(constraint)[0]);
  return grid_comparison(*geometry.domain(), geometry.states(),
                         geometry.states() == nullptr ? Field() : counted_values(constraint));
}

}  // namespace divfree
