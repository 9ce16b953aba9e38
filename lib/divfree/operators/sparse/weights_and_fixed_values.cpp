#include "divfree/operators/sparse/weights_and_fixed_values.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace divfree {

using Vector = WeightsAndFixedValues::Vector;

WeightsAndFixedValues::Functionals::Functionals(const FlatLayout& layout,
                                                const Discretisation::Functionals& given)
    : places(given.places) {
  if (layout.comm().any(given.rows.size() > 0))
    matrix.emplace(layout.comm(), given.rows, layout.own().size());
}

WeightsAndFixedValues::WeightsAndFixedValues(Discretisation& from, const Seams& seams,
                                             const SparseNorm& norm)
    : layout_(from.layout),
      seams_(seams),
      norm_(norm),
      roles_(std::move(from.roles)),
      fixed_places_(std::move(from.fixed_places)),
      wall_normals_(layout_, from.wall_normals),
      fixed_normals_(layout_, from.fixed_normals),
      any_fixed_(layout_.comm().any(!fixed_places_.empty()) || fixed_normals_.matrix),
      any_(layout_.comm().any(std::ranges::count(roles_, Role::zero) > 0) || any_fixed_ ||
           wall_normals_.matrix || seams.any()) {
  follow_medium();
}

void WeightsAndFixedValues::follow_medium() {
  for (Functionals* functionals : {&wall_normals_, &fixed_normals_}) {
    if (!functionals->matrix) continue;
    const SparseMatrix& matrix = *functionals->matrix;
    functionals->inverse_gains =
        matrix.weighted_product(norm_.inverse_weights(), matrix).diagonal();
    for (double& gain : functionals->inverse_gains) gain = gain > 0 ? 1 / gain : 0;
  }
}

Vector WeightsAndFixedValues::least_change(const Functionals& functionals, Vector amounts) const {
  for (std::size_t k = 0; k < amounts.size(); ++k) amounts[k] *= functionals.inverse_gains[k];
  Vector change = functionals.matrix->transposed_times(amounts);
  std::ranges::transform(change, norm_.inverse_weights(), change.begin(), std::multiplies());
  return change;
}

Vector WeightsAndFixedValues::apply_inverse_weights(Vector vector, Part part) const {
  Vector change = std::move(vector);
  const Vector& inverse = norm_.inverse_weights();
  const bool is_diagonal = part == Part::free && !wall_normals_.matrix && !fixed_normals_.matrix;
  for (std::size_t i = 0; i < change.size(); ++i)
    change[i] *= is_diagonal && roles_[i] != Role::free ? 0 : inverse[i];
  if (part == Part::all || is_diagonal) return change;

  // The component of the change that moves some functionals.
  const auto along = [&](const Functionals& functionals) {
    return least_change(functionals, *functionals.matrix * change);
  };
  if (wall_normals_.matrix)
    std::ranges::transform(change, along(wall_normals_), change.begin(), std::minus());
  const Vector along_fixed = fixed_normals_.matrix ? along(fixed_normals_) : Vector();
  for (std::size_t i = 0; i < change.size(); ++i) {
    const double fixed_share = along_fixed.empty() ? 0 : along_fixed[i];
    if (part == Part::free) {
      change[i] = roles_[i] == Role::free ? change[i] - fixed_share : 0;
    } else if (roles_[i] != Role::fixed) {
      change[i] = fixed_share;
    }
  }
  return change;
}

Vector WeightsAndFixedValues::free_inverse_weights() const {
  Vector inverse = norm_.inverse_weights();
  for (std::size_t i = 0; i < inverse.size(); ++i) inverse[i] *= roles_[i] == Role::free ? 1 : 0;
  return inverse;
}

SparseMatrix WeightsAndFixedValues::assemble_laplacian(const SparseMatrix& divergence) const {
  const Vector inverse = free_inverse_weights();
  SparseMatrix product = divergence.weighted_product(inverse, divergence);
  // Holding a functional f takes W⁻¹ fᵀ f W⁻¹ / (f W⁻¹ fᵀ) off W⁻¹.
  for (const Functionals* functionals : {&wall_normals_, &fixed_normals_}) {
    if (!functionals->matrix) continue;
    const SparseMatrix coupling = divergence.weighted_product(inverse, *functionals->matrix);
    product = product - coupling.weighted_product(functionals->inverse_gains, coupling);
  }
  return product;
}

std::vector<SymmetricRows> WeightsAndFixedValues::held_terms(const SparseMatrix& divergence,
                                                             const Vector& keeps_row) const {
  std::vector<SymmetricRows> terms;
  for (const Functionals* functionals : {&wall_normals_, &fixed_normals_}) {
    if (!functionals->matrix) continue;
    Vector weights = functionals->inverse_gains;
    for (double& weight : weights) weight = -weight;
    terms.push_back(
        weighted_square(divergence.weighted_product(free_inverse_weights(), *functionals->matrix),
                        weights, keeps_row));
  }
  return terms;
}

Vector WeightsAndFixedValues::fixed_normal_targets(const FixedValues& fixed) const {
  if (fixed.field != nullptr) return *fixed_normals_.matrix * norm_.mass_flux(*fixed.field);
  // The formula is evaluated on the side. Each of its components gets the factor that the
  // functional gives to a uniform flow in that direction.
  Vector targets(fixed_normals_.places.size());
  Field unit = layout_.make_field();
  for (int c = 0; c < layout_.components(); ++c) {
    for (int other = 0; other < layout_.components(); ++other) unit[other].fill(other == c ? 1 : 0);
    const Vector factors = *fixed_normals_.matrix * norm_.mass_flux(unit);
    for (std::size_t k = 0; k < targets.size(); ++k) {
      if (factors[k] != 0) targets[k] += factors[k] * fixed.formula(c, fixed_normals_.places[k]);
    }
  }
  return targets;
}

void WeightsAndFixedValues::write_fixed_values(Field& v, const FixedValues& fixed) const {
  auto place = fixed_places_.begin();
  auto role = roles_.begin();
  for (int c = 0; c < layout_.components(); ++c) {
    for (Index p = 0; p < v[c].size(); ++p) {
      if (*role++ != Role::fixed) continue;
      v[c].values()[p] =
          fixed.field != nullptr ? (*fixed.field)[c].values()[p] : fixed.formula(c, *place++);
    }
  }
  if (!fixed_normals_.matrix) return;
  Vector excess = *fixed_normals_.matrix * norm_.mass_flux(v);
  std::ranges::transform(excess, fixed_normal_targets(fixed), excess.begin(), std::minus());
  norm_.subtract_mass_flux(least_change(fixed_normals_, excess), v);
}

void WeightsAndFixedValues::impose(Field& v, const FixedValues& fixed) const {
  if (fixed.are_given()) write_fixed_values(v, fixed);
  for_each_value(v, [&](Index i, double& value) { value = roles_[i] == Role::zero ? 0 : value; });
  if (wall_normals_.matrix) {
    const Vector through_walls = *wall_normals_.matrix * norm_.mass_flux(v);
    norm_.subtract_mass_flux(least_change(wall_normals_, through_walls), v);
  }
  if (!seams_.any()) return;
  Vector flat(norm_.size());
  for_each_value(v, [&](Index i, double value) { flat[i] = value; });
  seams_.join_vectors(flat);
  for_each_value(v, [&](Index i, double& value) { value = flat[i]; });
}

}  // namespace divfree
