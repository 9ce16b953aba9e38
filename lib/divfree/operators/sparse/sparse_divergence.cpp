#include "divfree/operators/sparse/sparse_divergence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "divfree/operators/grid/grid_divergence.hpp"

namespace divfree {

using Vector = SparseDivergence::Vector;

SparseDivergence::SparseDivergence(Discretisation& from, const SparseNorm& norm,
                                   const WeightsAndFixedValues& weights_and_fixed)
    : Divergence(from.layout, from.balance_shape),
      norm_(norm),
      weights_and_fixed_(weights_and_fixed),
      box_(std::move(from.box)),
      poles_(from.poles),
      rows_(std::move(from.rows)),
      integrate_(std::move(from.integrate)),
      sides_(std::move(from.sides)),
      outlets_(std::move(from.outlets)),
      remaining_side_(from.remaining_side),
      outflows_(std::move(from.outflows)),
      outflow_matrix_(comm(), std::exchange(from.outflow_rows, {}), norm.size()) {
  if (!any_spectral(box_axes())) matrix_.emplace(comm(), from.divergence, norm.size());
}

std::span<const AxisOperator> SparseDivergence::box_axes() const {
  return box_ ? box_->axes() : std::span<const AxisOperator>();
}

Vector SparseDivergence::joined(Vector m) const {
  if (poles_) poles_->join_vectors(Seams::halves(m)[0], Seams::halves(m)[1]);
  return m;
}

Vector SparseDivergence::multiply(const Vector& m) const {
  if (matrix_ && poles_) {
    Vector balance = *matrix_ * joined(m);
    poles_->join_caps(balance);
    return balance;
  }
  if (matrix_) return *matrix_ * m;
  Field flux = make_field();
  for_each_value(flux, [&](Index i, double& value) { value = m[i]; });
  Slab balance = make_balance();
  box_->apply(flux, balance);
  return {balance.values().begin(), balance.values().end()};
}

Vector SparseDivergence::multiply_transposed(std::span<const double> z) const {
  if (matrix_ && poles_) {
    Vector on_caps(z.begin(), z.end());
    poles_->join_caps(on_caps);
    return matrix_->transposed_times(on_caps);
  }
  if (matrix_) return matrix_->transposed_times(z);
  // The box offers only −W⁻¹ Dᵀ z, so the sign and the weights are undone.
  Slab multiplier = make_balance();
  std::ranges::copy(z, multiplier.values().begin());
  Field change = make_field();
  box_->subtract_gradient(multiplier, change, GradientOn::all_values);
  Vector product(norm_.size());
  const Vector& weights = norm_.plain_weights();
  for_each_value(change, [&](Index i, double value) { product[i] = -value * weights[i]; });
  return product;
}

Vector SparseDivergence::gradient(std::span<const double> z, Part part) const {
  return joined(weights_and_fixed_.apply_inverse_weights(multiply_transposed(z), part));
}

void SparseDivergence::apply(const Field& u, Slab& balance) const {
  std::ranges::copy(multiply(norm_.mass_flux(u)), balance.values().begin());
}

void SparseDivergence::subtract_gradient(const Slab& multiplier, Field& v,
                                         GradientOn values) const {
  const Part part = values == GradientOn::all_values ? Part::all : Part::free;
  norm_.subtract_mass_flux(gradient(multiplier.values(), part), v);
}

Slab SparseDivergence::integrate(const Slab& scalar) const {
  Slab integrals = make_balance();
  integrate_(scalar, integrals);
  for (std::size_t r = 0; r < rows_.size(); ++r) {
    if (rows_[r].volume == 0) integrals.values()[r] = 0;
  }
  if (poles_) poles_->join_caps(integrals.values());
  return integrals;
}

const Field& SparseDivergence::mass_flux(const Field& u, Field& storage) const {
  if (storage.empty()) storage = make_field();
  const Vector m = norm_.mass_flux(u);
  for_each_value(storage,
                 [&](Index i, double& value) { value = norm_.is_active(i) ? m[i] : std::nan(""); });
  return storage;
}

std::vector<double> SparseDivergence::component_scales(const Field& u) const {
  const Vector m = norm_.mass_flux(u);
  std::span<const double> rest = m;
  Vector largest;
  for (const Slab& component : u) {
    largest.push_back(largest_magnitude(rest.first(component.size())));
    rest = rest.subspan(component.size());
  }
  comm().max_each(largest);
  return largest;
}

Peak SparseDivergence::relative_divergence(const Slab& balance,
                                           std::span<const double> scales) const {
  const std::size_t components = field_shapes().size();
  Peak peak;
  for (std::size_t r = 0; r < rows_.size(); ++r) {
    // Starting from the smallest number keeps 0 / 0 out of a field of zeros.
    double flux = std::numeric_limits<double>::min();
    for (std::size_t c = 0; c < components; ++c) flux += scales[c] * rows_[r].sections.at(c);
    const double size = std::abs(balance.values()[r]);
    if (size <= peak.value * flux) continue;
    peak = {std::isnan(size) ? INFINITY : size / flux, rows_[r].place};
  }
  return highest(comm(), peak);
}

std::vector<SideFlux> SparseDivergence::sum_by_side(const Vector& pieces) const {
  Vector sums(sides_.size());
  for (std::size_t k = 0; k < pieces.size(); ++k) sums[outflows_[k].side] += pieces[k];
  comm().sum_each(sums);
  std::vector<SideFlux> fluxes;
  for (std::size_t s = 0; s < sums.size(); ++s)
    fluxes.push_back({sides_[s].name, sides_[s].kind, sums[s]});
  return fluxes;
}

std::vector<SideFlux> SparseDivergence::side_fluxes(const Field& u) const {
  const Vector m = joined(norm_.mass_flux(u));
  std::vector<SideFlux> fluxes = sum_by_side(outflow_matrix_ * m);
  if (!remaining_side_) return fluxes;
  const Vector balance = multiply(m);
  double rest = comm().sum(std::reduce(balance.begin(), balance.end()));
  for (const SideFlux& side : fluxes) rest -= side.outflow;
  fluxes[*remaining_side_].outflow = rest;
  return fluxes;
}

std::vector<Outlet> SparseDivergence::outlet_fluxes(const Field& u) const {
  if (outlets_.empty()) return {};
  const Vector pieces = outflow_matrix_ * norm_.mass_flux(u);
  Vector sums(outlets_.size());
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    if (outflows_[k].outlet >= 0) sums[outflows_[k].outlet] += pieces[k];
  }
  comm().sum_each(sums);
  std::vector<Outlet> outlets = outlets_;
  for (std::size_t k = 0; k < sums.size(); ++k) outlets[k].outflow = sums[k];
  return outlets;
}

}  // namespace divfree
