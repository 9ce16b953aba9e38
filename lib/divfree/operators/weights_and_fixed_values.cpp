#include "divfree/operators/weights_and_fixed_values.hpp"

#include <cmath>

#include "divfree/base/error.hpp"

namespace divfree {

WeightsAndFixedValues::Functionals::Functionals(const FlatLayout& layout,
                                                const Discretisation::Functionals& parts)
    : places(parts.places) {
  if (layout.comm().any(parts.rows.size() > 0))
    matrix.emplace(layout.comm(), parts.rows, layout.own().size());
}

WeightsAndFixedValues::WeightsAndFixedValues(Discretisation& parts)
    : layout_(parts.layout),
      volumes_(std::move(parts.weights)),
      roles_(std::move(parts.roles)),
      fixed_places_(std::move(parts.fixed_places)),
      walls_(layout_, parts.walls),
      held_(layout_, parts.held),
      seams_(layout_, {parts.seam_means, {}}),
      seam_values_(std::move(parts.seam_values)),
      any_fixed_(layout_.comm().any(!fixed_places_.empty()) || held_.matrix),
      any_(layout_.comm().any(std::ranges::count(roles_, Role::zero) > 0) || any_fixed_ ||
           walls_.matrix || seams_.matrix) {
  join_seams(volumes_);  // The distances from a solid may differ between the copies.
  set_medium({}, {});
}

void WeightsAndFixedValues::join_seams(Vector& values) const {
  if (!seams_.matrix) return;
  const Vector means = *seams_.matrix * values;
  for (std::size_t k = 0; k < means.size(); ++k) values[seam_values_[k]] = means[k];
}

void WeightsAndFixedValues::set_medium(Vector density, Vector weight) {
  const std::size_t size = volumes_.size();
  for (const auto& [values, name] :
       {std::pair(&density, "density"), std::pair(&weight, "weight")}) {
    values->resize(size, 1);
    bool is_bad = false;
    for (std::size_t i = 0; i < size; ++i) {
      double& value = (*values)[i];
      if (volumes_[i] == 0) value = 1;
      is_bad = is_bad || !(value > 0) || std::isinf(value);
    }
    if (layout_.comm().any(is_bad))
      refuse("the {} must be positive and finite wherever the field counts", name);
    join_seams(*values);
  }
  density_ = std::move(density);
  weights_.resize(size);
  inverse_.resize(size);
  std::array<double, 3> extremes{0, 0, 0};
  std::array<double, 3> sums{0, 0, 0};  // Of 1, log(weight) and 1 / volume.
  for (std::size_t i = 0; i < size; ++i) {
    weights_[i] = volumes_[i] * density_[i] * weight[i];
    if (volumes_[i] == 0) continue;
    const double ratio = density_[i] / weight[i];
    inverse_[i] = ratio / volumes_[i];
    extremes = {std::max(extremes[0], ratio), std::max(extremes[1], 1 / ratio),
                std::max(extremes[2], density_[i])};
    sums = {sums[0] + 1, sums[1] + (weight[i] == 1 ? 0 : std::log(weight[i])),
            sums[2] + 1 / volumes_[i]};
  }
  layout_.comm().max_each(extremes);
  layout_.comm().sum_each(sums);
  contrast_ = extremes[0] * extremes[1];
  largest_density_ = extremes[2];
  typical_weight_ = std::exp(sums[1] / sums[0]);
  core_volume_ = sums[0] / sums[2];
  for (Functionals* functionals : {&walls_, &held_}) {
    if (!functionals->matrix) continue;
    functionals->inverse_gains =
        functionals->matrix->weighted_product(inverse_, *functionals->matrix).diagonal();
    for (double& gain : functionals->inverse_gains) gain = gain > 0 ? 1 / gain : 0;
  }
}

WeightsAndFixedValues::Vector WeightsAndFixedValues::mass_flux(const Field& u) const {
  Vector m(volumes_.size());
  for_each_value(u,
                 [&](Index i, double value) { m[i] = volumes_[i] == 0 ? 0 : density_[i] * value; });
  return m;
}

void WeightsAndFixedValues::temper(Field& spread, bool is_mass_flux) const {
  for_each_value(spread, [&](Index i, double& value) {
    const double weight = weights_[i] / (volumes_[i] * density_[i]);
    const double trust = std::max(weight / (2 * typical_weight_) - 1, 0.0);
    // Beside a wall, the norm's own cost outweighs trust, which would leave a jump there.
    const double wall_factor = std::max(volumes_[i] / core_volume_, 1.0);
    const double share = 1 / (1 + trust / (wall_factor * wall_factor));
    value = volumes_[i] == 0 ? 0 : share * value / (is_mass_flux ? largest_density_ : 1);
  });
}

void WeightsAndFixedValues::subtract(const Vector& m, Field& v) const {
  for_each_value(v, [&](Index i, double& value) { value -= m[i] / density_[i]; });
}

WeightsAndFixedValues::Vector WeightsAndFixedValues::lift(const Functionals& functionals,
                                                          Vector amounts) const {
  for (std::size_t k = 0; k < amounts.size(); ++k) amounts[k] *= functionals.inverse_gains[k];
  Vector change = functionals.matrix->transposed_times(amounts);
  for (std::size_t i = 0; i < change.size(); ++i) change[i] *= inverse_[i];
  return change;
}

WeightsAndFixedValues::Vector WeightsAndFixedValues::apply_inverse_weights(Vector force,
                                                                           Part part) const {
  Vector change = std::move(force);
  const bool is_diagonal = part == Part::free && !walls_.matrix && !held_.matrix;
  for (std::size_t i = 0; i < change.size(); ++i)
    change[i] *= is_diagonal && roles_[i] != Role::free ? 0 : inverse_[i];
  if (part == Part::all || is_diagonal) return change;
  if (walls_.matrix)
    std::ranges::transform(change, lift(walls_, *walls_.matrix * change), change.begin(),
                           std::minus());
  const Vector held = held_.matrix ? lift(held_, *held_.matrix * change) : Vector();
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double on_held = held.empty() ? 0 : held[i];
    if (part == Part::free) {
      change[i] = roles_[i] == Role::free ? change[i] - on_held : 0;
    } else if (roles_[i] != Role::fixed) {
      change[i] = on_held;
    }
  }
  return change;
}

WeightsAndFixedValues::Vector WeightsAndFixedValues::free_inverse_weights() const {
  Vector free = inverse_;
  for (std::size_t i = 0; i < free.size(); ++i) free[i] *= roles_[i] == Role::free ? 1 : 0;
  return free;
}

SparseMatrix WeightsAndFixedValues::assemble_laplacian(const SparseMatrix& divergence) const {
  const Vector free = free_inverse_weights();
  SparseMatrix product = divergence.weighted_product(free, divergence);
  for (const Functionals* functionals : {&walls_, &held_}) {
    if (!functionals->matrix) continue;
    const SparseMatrix coupling = divergence.weighted_product(free, *functionals->matrix);
    product = product - coupling.weighted_product(functionals->inverse_gains, coupling);
  }
  return product;
}

void WeightsAndFixedValues::remove(const Functionals& functionals, Field& v) const {
  if (functionals.matrix) subtract(lift(functionals, *functionals.matrix * mass_flux(v)), v);
}

WeightsAndFixedValues::Vector WeightsAndFixedValues::held_targets(const FixedValues& fixed) const {
  if (fixed.field != nullptr) return *held_.matrix * mass_flux(*fixed.field);
  // The formula is taken on the side, and each component weighted as the functional weights it.
  Vector targets(held_.places.size());
  Field unit = layout_.make_field();
  for (int c = 0; c < layout_.components(); ++c) {
    for (int other = 0; other < layout_.components(); ++other) unit[other].fill(other == c ? 1 : 0);
    const Vector factors = *held_.matrix * mass_flux(unit);
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if (factors[k] != 0) targets[k] += factors[k] * fixed.formula(c, held_.places[k]);
    }
  }
  return targets;
}

void WeightsAndFixedValues::prescribe(Field& v, const FixedValues& fixed) const {
  auto place = fixed_places_.begin();
  auto role = roles_.begin();
  for (int c = 0; c < layout_.components(); ++c) {
    for (Index p = 0; p < v[c].size(); ++p) {
      if (*role++ != Role::fixed) continue;
      v[c].values()[p] =
          fixed.field != nullptr ? (*fixed.field)[c].values()[p] : fixed.formula(c, *place++);
    }
  }
  if (!held_.matrix) return;
  Vector excess = *held_.matrix * mass_flux(v);
  std::ranges::transform(excess, held_targets(fixed), excess.begin(), std::minus());
  subtract(lift(held_, excess), v);
}

void WeightsAndFixedValues::impose(Field& v, const FixedValues& fixed) const {
  if (fixed.field != nullptr || fixed.formula) prescribe(v, fixed);
  for_each_value(v, [&](Index i, double& value) { value = roles_[i] == Role::zero ? 0 : value; });
  remove(walls_, v);
  if (!seams_.matrix) return;
  Vector values(volumes_.size());
  for_each_value(v, [&](Index i, double value) { values[i] = value; });
  join_seams(values);
  for_each_value(v, [&](Index i, double& value) { value = values[i]; });
}

void WeightsAndFixedValues::clear(Field& v) const {
  impose(v, {.formula = [](int /*component*/, const Point& /*point*/) { return 0.0; }});
}

}  // namespace divfree
