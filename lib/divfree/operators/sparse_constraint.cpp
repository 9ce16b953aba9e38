#include "divfree/operators/sparse_constraint.hpp"

#include <cmath>
#include <numeric>

namespace divfree {

using Part = WeightsAndFixedValues::Part;

SparseConstraint::SparseConstraint(Discretisation parts)
    : parts_(std::move(parts)),
      holds_(parts_),
      outflows_(comm(), std::exchange(parts_.outflow_rows, {}), parts_.layout.own().size()),
      alive_(parts_.rows.size(), 1) {
  if (parts_.suits_factoring) factored_.emplace(parts_).set_compliance(holds_);
  if (std::ranges::any_of(factors(), &AxisOperator::spectral)) return;
  SparseRows rows = std::exchange(parts_.divergence, {});
  divergence_.emplace(comm(), rows, parts_.layout.own().size());
  if (parts_.null_vectors != Discretisation::NullVectors::known) find_dead_rows(std::move(rows));
}

/// In such rows of the Laplacian, holding values has cancelled all but rounding, which a
/// preconditioner would blow up.
void SparseConstraint::find_dead_rows(SparseRows divergence) {
  // Squares of the entries, but none below a share of its row's, since an entry may be rounding.
  for (Index r = 0; r < divergence.size(); ++r) {
    for (Index k = divergence.starts[r]; k < divergence.starts[r + 1]; ++k) {
      const double section =
          parts_.rows[r].sections.at(parts_.layout.locate(divergence.columns[k]).first);
      divergence.values[k] = std::pow(std::max(std::abs(divergence.values[k]), section / 100), 2);
    }
  }
  const Vector ones(holds_.volumes().size(), 1);
  const SparseMatrix squares(comm(), divergence, std::ssize(ones));
  const Vector unheld = squares * holds_.apply_inverse_weights(ones, Part::all);
  column_sizes_ = squares.transposed_times(alive_);
  for (double& size : column_sizes_) size = std::sqrt(size);
  if (!factored_) laplacian_ = holds_.assemble_laplacian(*divergence_);
  const Vector diagonal = factored_ ? factored_->diagonal() : laplacian_->diagonal();
  for (std::size_t r = 0; r < diagonal.size(); ++r)
    alive_[r] = diagonal[r] > 1e-14 * unheld[r] ? 1 : 0;
  for (std::size_t r = 0; parts_.box && r < diagonal.size(); ++r)
    inverse_diagonal_.push_back(alive_[r] > 0 ? 1 / diagonal[r] : 0);
}

void SparseConstraint::set_medium(const Slab* density, const Slab* weight) {
  const auto spread = [&](const Slab* scalar) {
    Vector flat;
    if (scalar == nullptr) return flat;
    Field values = make_field();
    parts_.spread(*scalar, values);
    for_each_value(values, [&](Index /*i*/, double value) { flat.push_back(value); });
    return flat;
  };
  Vector densities = spread(density);
  holds_.set_medium(std::move(densities), spread(weight));
  laplacian_.reset();
  if (factored_) factored_->set_compliance(holds_);
  if (null_space_) update_response();
}

Slab SparseConstraint::integrate(const Slab& scalar) const {
  Slab integrals = make_balance();
  parts_.integrate(scalar, integrals);
  for (std::size_t r = 0; r < parts_.rows.size(); ++r) {
    if (parts_.rows[r].volume == 0) integrals.values()[r] = 0;
  }
  return integrals;
}

void SparseConstraint::blank(Field& v) const {
  for_each_value(v, [&](Index i, double& value) {
    if (holds_.roles()[i] == Discretisation::Role::ignored) value = std::nan("");
  });
}

void SparseConstraint::mass_flux(const Field& u, Field& flux) const {
  const Vector m = holds_.mass_flux(u);
  for_each_value(flux, [&](Index i, double& value) { value = is_active(i) ? m[i] : std::nan(""); });
}

SparseConstraint::Vector SparseConstraint::divergence(const Vector& m) const {
  if (divergence_) return *divergence_ * m;
  Field flux = make_field();
  for_each_value(flux, [&](Index i, double& value) { value = m[i]; });
  Slab balance = make_balance();
  parts_.box->apply(flux, balance);
  return {balance.values().begin(), balance.values().end()};
}

SparseConstraint::Vector SparseConstraint::transpose(std::span<const double> z) const {
  if (divergence_) return divergence_->transposed_times(z);
  Slab multiplier = make_balance();
  std::ranges::copy(z, multiplier.values().begin());
  Field gradient = make_field();
  parts_.box->correct(multiplier, gradient, true);
  Vector force(holds_.volumes().size());
  for_each_value(gradient, [&](Index i, double value) { force[i] = -value * holds_.volumes()[i]; });
  return force;
}

void SparseConstraint::apply(const Field& u, Slab& balance) const {
  std::ranges::copy(divergence(holds_.mass_flux(u)), balance.values().begin());
}

void SparseConstraint::correct(const Slab& multiplier, Field& v, bool held_too) const {
  holds_.subtract(holds_.apply_inverse_weights(transpose(multiplier.values()),
                                               held_too ? Part::all : Part::free),
                  v);
}

void SparseConstraint::apply_laplacian(const Slab& multiplier, Slab& balance) const {
  Vector product(balance.size());
  if (factored_) {
    factored_->multiply(multiplier.values(), product);
  } else {
    product = divergence(holds_.apply_inverse_weights(transpose(multiplier.values()), Part::free));
  }
  std::ranges::copy(product, balance.values().begin());
}

void SparseConstraint::weigh(Field& v, bool inverse) const {
  for_each_value(v, [&](Index i, double& value) {
    if (is_active(i)) value *= inverse ? 1 / holds_.weights()[i] : holds_.weights()[i];
  });
}

double SparseConstraint::norm(const Field& u, double scale) const {
  return distance(u, make_field(), scale);
}

double SparseConstraint::distance(const Field& u, const Field& v, double scale) const {
  if (scale == 0) return 0;
  double sum = 0;
  Index i = 0;
  for (std::size_t c = 0; c < u.size(); ++c) {
    for (Index p = 0; p < u[c].size(); ++p, ++i) {
      const double difference = (u[c].values()[p] - v[c].values()[p]) / scale;
      if (is_active(i)) sum += holds_.weights()[i] * difference * difference;
    }
  }
  return scale * std::sqrt(comm().sum(sum));
}

std::vector<double> SparseConstraint::component_scales(const Field& u) const {
  const Vector m = holds_.mass_flux(u);
  std::span<const double> rest = m;
  Vector largest;
  for (const Slab& component : u) {
    largest.push_back(largest_magnitude(rest.first(component.size())));
    rest = rest.subspan(component.size());
  }
  comm().max_each(largest);
  return largest;
}

Peak SparseConstraint::relative_divergence(const Slab& balance,
                                           std::span<const double> component_scales) const {
  Peak peak;
  for (std::size_t r = 0; r < parts_.rows.size(); ++r) {
    double scale = std::numeric_limits<double>::min();
    for (int c = 0; c < parts_.layout.components(); ++c)
      scale += component_scales[c] * parts_.rows[r].sections.at(c);
    const double size = std::abs(balance.values()[r]);
    if (size <= peak.value * scale) continue;
    peak = {std::isnan(size) ? INFINITY : size / scale, parts_.rows[r].place};
  }
  return highest(comm(), peak);
}

std::vector<SideFlux> SparseConstraint::fluxes(const Field& u, std::optional<Index> region) const {
  const Vector m = holds_.mass_flux(u);
  const Vector pieces = outflows_ * m;
  Vector sums(parts_.sides.size());
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    if (!region || outflow_regions_[k] == static_cast<double>(*region))
      sums[parts_.outflows[k].side] += pieces[k];
  }
  if (parts_.remaining_side && !region) {
    const Vector balance = divergence(m);
    sums[*parts_.remaining_side] =
        std::reduce(balance.begin(), balance.end()) - std::reduce(sums.begin(), sums.end());
  }
  comm().sum_each(sums);
  std::vector<SideFlux> result;
  for (std::size_t s = 0; s < sums.size(); ++s)
    result.push_back({parts_.sides[s].name, parts_.sides[s].kind, sums[s]});
  return result;
}

Method SparseConstraint::method() const {
  // CG with the box's own solver needs about 12 √contrast iterations, but no set-up for each
  // medium.
  constexpr double mild_contrast = 10;
  if (parts_.box && (!divergence_ || holds_.contrast() <= mild_contrast))
    return Method::krylov_and_transforms;
  return parts_.sparse_method;
}

std::span<const AxisOperator> SparseConstraint::factors() const {
  return parts_.box ? parts_.box->axes() : std::span<const AxisOperator>();
}

SparseMatrix SparseConstraint::laplacian() const {
  require_sparse(factors());
  SparseMatrix matrix = laplacian_ ? *std::exchange(laplacian_, std::nullopt)
                                   : holds_.assemble_laplacian(*divergence_);
  matrix.scale_symmetrically(alive_);
  // Empty rows get their diagonal now, since adding entries later one by one is slow.
  SparseRows diagonal;
  const Vector entries = matrix.diagonal();
  const Range own = FlatLayout(comm(), {parts_.balance_shape}).own();
  for (Index r = 0; r < own.size(); ++r) {
    if (entries[r] == 0) diagonal.add(own.begin + r, -1);
    diagonal.end_row();
  }
  return comm().any(!diagonal.values.empty()) ? matrix - SparseMatrix(comm(), diagonal, own.size())
                                              : matrix;
}

std::optional<std::vector<double>> SparseConstraint::unassembled_diagonal() const {
  if (!factored_) return {};
  Vector diagonal = factored_->diagonal();
  std::ranges::transform(diagonal, alive_, diagonal.begin(), std::multiplies());
  return diagonal;
}

}  // namespace divfree
