#include "divfree/operators/sparse/sparse_norm.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "divfree/base/error.hpp"

namespace divfree {

SparseNorm::SparseNorm(Discretisation& from, const Seams& seams)
    : comm_(from.layout.comm()), seams_(seams), plain_weights_(std::move(from.weights)) {
  // The copies of a value may have been given different distances from a solid.
  seams_.join_copies(plain_weights_);
  all_active_ = !comm_.any(std::ranges::count(plain_weights_, 0.0) > 0);
  set_medium({}, {});
}

void SparseNorm::complete(Vector& values, const char* name) const {
  values.resize(size(), 1);
  bool is_bad = false;
  for (Index i = 0; i < size(); ++i) {
    if (plain_weights_[i] == 0) values[i] = 1;
    is_bad = is_bad || !(values[i] > 0) || std::isinf(values[i]);
  }
  if (comm_.any(is_bad))
    refuse("the {} must be positive and finite wherever the field counts", name);
  seams_.join(values);
}

void SparseNorm::set_medium(Vector density, Vector weight) {
  complete(density, "density");
  complete(weight, "weight");
  density_ = std::move(density);
  weights_.resize(size());
  inverse_weights_.resize(size());
  std::array<double, 3> largest{};
  auto& [largest_ratio, largest_inverse_ratio, largest_density] = largest;
  std::array<double, 3> sums{};
  auto& [active, log_user_weights, inverse_plain_weights] = sums;
  for (Index i = 0; i < size(); ++i) {
    weights_[i] = plain_weights_[i] * density_[i] * weight[i];
    if (plain_weights_[i] == 0) continue;
    const double ratio = density_[i] / weight[i];
    inverse_weights_[i] = ratio / plain_weights_[i];
    largest_ratio = std::max(largest_ratio, ratio);
    largest_inverse_ratio = std::max(largest_inverse_ratio, 1 / ratio);
    largest_density = std::max(largest_density, density_[i]);
    active += 1;
    log_user_weights += weight[i] == 1 ? 0 : std::log(weight[i]);
    inverse_plain_weights += 1 / plain_weights_[i];
  }
  comm_.max_each(largest);
  comm_.sum_each(sums);
  contrast_ = largest_ratio * largest_inverse_ratio;
  largest_density_ = largest_density;
  typical_user_weight_ = std::exp(log_user_weights / active);
  interior_weight_ = active / inverse_plain_weights;
}

void SparseNorm::multiply_by_weights(Field& v) const {
  for_each_value(v, [&](Index i, double& value) {
    if (is_active(i)) value *= weights_[i];
  });
}

void SparseNorm::divide_by_weights(Field& v) const {
  for_each_value(v, [&](Index i, double& value) {
    if (is_active(i)) value /= weights_[i];
  });
}

double SparseNorm::measure(const Field& u, double factor, const Field& v, double scale) const {
  if (scale == 0) return 0;
  double sum = 0;
  Index i = 0;
  for (std::size_t c = 0; c < u.size(); ++c) {
    for (Index p = 0; p < u[c].size(); ++p, ++i) {
      const double difference = (u[c].values()[p] - factor * v[c].values()[p]) / scale;
      if (is_active(i)) sum += weights_[i] * difference * difference;
    }
  }
  return scale * std::sqrt(comm_.sum(sum));
}

SparseNorm::Vector SparseNorm::mass_flux(const Field& u) const {
  Vector m(size());
  for_each_value(u, [&](Index i, double value) { m[i] = is_active(i) ? density_[i] * value : 0; });
  return m;
}

void SparseNorm::subtract_mass_flux(const Vector& m, Field& v) const {
  for_each_value(v, [&](Index i, double& value) { value -= m[i] / density_[i]; });
}

void SparseNorm::temper(Field& continuation, bool is_mass_flux) const {
  const double divisor = is_mass_flux ? largest_density_ : 1;
  for_each_value(continuation, [&](Index i, double& value) {
    // A value is trusted in so far as the user's weight is over twice the typical one.
    const double user_weight = weights_[i] / (plain_weights_[i] * density_[i]);
    const double trust = std::max(user_weight / (2 * typical_user_weight_) - 1, 0.0);
    // Beside a wall, where W is large, trust counts for less. It would otherwise leave a jump.
    const double wall_factor = std::max(plain_weights_[i] / interior_weight_, 1.0);
    const double share = 1 / (1 + trust / (wall_factor * wall_factor));
    value = is_active(i) ? share * value / divisor : 0;
  });
}

}  // namespace divfree
