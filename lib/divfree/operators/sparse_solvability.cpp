// How a SparseConstraint makes its fixed values and its source solvable.

#include <cmath>
#include <numeric>
#include <random>

#include <fmt/ranges.h>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/operators/trace.hpp"

namespace divfree {
namespace {

using Part = WeightsAndFixedValues::Part;
using Vector = std::vector<double>;

/// What is left of a random vector counts as nothing below this share of it.
constexpr double least_share = 1e-6;

Vector as_vector(const Slab& values) { return {values.values().begin(), values.values().end()}; }

/// Where two axes of `box` have a checkerboard that their mass cannot see, no field can match that
/// pattern of a source, whatever it does along a third axis.
void remove_unreachable_lines(std::span<const AxisOperator> axes, Slab& source) {
  for (std::size_t a = 0; a < axes.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      if (axes[a].mass_checkerboard.empty() || axes[b].mass_checkerboard.empty()) continue;
      std::vector<Stencil> read;
      std::vector<Stencil> lift;
      for (std::size_t k = 0; k < axes.size(); ++k) {
        read.push_back(Stencil::identity(axes[k].rows()));
        lift.push_back(read.back());
        if (k != a && k != b) continue;
        std::vector<Stencil::Entry> signs;
        for (Index i = 0; i < axes[k].rows(); ++i)
          signs.push_back({0, i, axes[k].mass_checkerboard[i]});
        read.back() = Stencil(1, axes[k].rows(), signs);
        Vector inverse_volumes = axes[k].area.row_sums();
        for (double& volume : inverse_volumes) volume = 1 / volume;
        lift.back() = least_lift(read.back(), inverse_volumes);
      }
      const TensorProduct reader(source.comm(), read);
      Slab shares(source.comm(), reader.result_shape());
      reader.apply(source, shares);
      TensorProduct(source.comm(), lift).apply(shares, source, Store::subtract);
    }
  }
}

}  // namespace

NullSpace SparseConstraint::constant_modes() const {
  std::vector<Regions::Kind> kinds;
  Vector volumes;
  for (std::size_t r = 0; r < parts_.rows.size(); ++r) {
    const Discretisation::Row& row = parts_.rows[r];
    using enum Regions::Kind;
    kinds.push_back(row.volume == 0 ? open : alive_[r] == 0 ? isolated : row.open ? open : closed);
    volumes.push_back(row.volume);
  }
  return {
      Regions(comm(), FlatLayout(comm(), {parts_.balance_shape}).own(), parts_.neighbours, kinds),
      volumes};
}

void SparseConstraint::locate_outflows() {
  const Regions& regions = null_space_->regions();
  SparseRows selection;
  for (const Discretisation::Outflow& outflow : parts_.outflows) {
    selection.add(outflow.row, 1);
    selection.end_row();
  }
  Vector labels(parts_.rows.size());
  for (Index r = 0; r < std::ssize(labels); ++r) labels[r] = static_cast<double>(regions.of(r));
  outflow_regions_ = SparseMatrix(comm(), selection, std::ssize(labels)) * labels;
  const Vector squared_areas =
      outflows_.weighted_product(Vector(holds_.volumes().size(), 1), outflows_).diagonal();
  fixed_areas_.assign(regions.size(), 0);
  for (std::size_t k = 0; k < squared_areas.size(); ++k) {
    if (parts_.sides[parts_.outflows[k].side].kind != Side::fixed) continue;
    fixed_areas_[static_cast<Index>(outflow_regions_[k])] += std::sqrt(squared_areas[k]);
  }
  comm().sum_each(fixed_areas_);
}

void SparseConstraint::add_box_modes() {
  for (const std::vector<Vector>& factors : null_vector_factors(parts_.box->axes())) {
    const Vector mode = as_vector(outer_product(comm(), factors));
    null_space_->add(mode, mode, 1e-6);
  }
}

/// The largest entry of Dᵀz on the free values, over the size that it would have for a rough z.
/// Thin cells and the weights can make a smooth mode's eigenvalue as small as rounding, but they
/// leave this measure alone.
double SparseConstraint::distance_from_null(const Vector& z) const {
  const Vector change = holds_.apply_inverse_weights(transpose(z), Part::free);
  const Vector rough = holds_.apply_inverse_weights(column_sizes_, Part::all);
  double largest = 0;
  for (std::size_t i = 0; i < change.size(); ++i)
    largest = rough[i] > 0 ? std::max(largest, std::abs(change[i]) / rough[i]) : largest;
  return comm().max(largest) / comm().max(largest_magnitude(z));
}

/// Solving L y = L z leaves z − y in the null space, but for the solver's error and some of the
/// slowest modes. Repeating that leaves a null vector whole, and wears the others away.
std::optional<Vector> SparseConstraint::distil_null_vector(const Vector& random,
                                                           const LinearSolve& solve) const {
  constexpr int most_steps = 12;
  const Regions& regions = null_space_->regions();
  const Vector unit(parts_.layout.components(), 1);
  Slab b = make_balance();
  Slab y = make_balance();
  Vector z = random;
  Vector left(regions.size(), 1);  // Of `random`, in each region.
  const auto rest = [&] {
    Vector values(z.size());
    std::ranges::transform(z, y.values(), values.begin(), std::minus());
    return values;
  };
  for (int step = 0; step < most_steps; ++step) {
    std::ranges::transform(divergence(holds_.apply_inverse_weights(transpose(z), Part::free)),
                           alive_, b.values().begin(), std::multiplies());
    const double target = (step == 0 ? 1e-10 : 1e-5) * relative_divergence(b, unit).value;
    y.fill(0);
    // With nothing to find, the rest is small long before the residual is.
    if (target > 0) {
      solve(b, y, [&](const Slab& residual) {
        return std::min(relative_divergence(residual, unit).value / target,
                        null_space_->new_share(rest(), random) / least_share);
      });
    }
    // Very little may be left, so it is scaled to full size again for the next step.
    Vector part = rest();
    Vector factors = null_space_->remove_known(part, random);
    for (std::size_t region = 0; region < left.size(); ++region) {
      left[region] *= factors[region];
      factors[region] = left[region] > least_share ? 1 / factors[region] : 0;
    }
    if (std::ranges::max(factors) == 0) return {};
    std::ranges::fill(z, 0);
    regions.add(factors, part, z);
    if (distance_from_null(z) <= (step + 1 < most_steps ? 1e-12 : 1e-9)) return z;
  }
  return {};
}

/// A random vector has about as much of each null vector as it has in one entry. Returns whether
/// all were found.
bool SparseConstraint::probe_modes(const LinearSolve& solve) {
  constexpr int most_modes = 32;
  std::mt19937_64 generator(comm().rank());
  std::normal_distribution<double> normal;
  for (int mode = 0; mode < most_modes; ++mode) {
    Vector random = alive_;
    for (double& value : random) value *= normal(generator);
    const std::optional<Vector> z = distil_null_vector(random, solve);
    if (!z || !null_space_->add(*z, random, least_share)) return true;
  }
  return false;
}

void SparseConstraint::find_null_space(const LinearSolve& solve, bool with_source) {
  // With only zeros held and no source, the right-hand side is in the range by construction.
  if (!with_source && !holds_.any_fixed()) return;
  using enum Discretisation::NullVectors;
  const bool must_probe = !is_probed_ && parts_.null_vectors != known &&
                          (with_source || parts_.null_vectors == unknown);
  if (null_space_ && !must_probe) return;
  if (!null_space_) {
    null_space_ = constant_modes();
    parts_.neighbours = decltype(parts_.neighbours)();
    locate_outflows();
    if (parts_.box && !parts_.has_obstacles) add_box_modes();
  }
  if (must_probe && !probe_modes(solve) && with_source && parts_.box &&
      factors()[0].balances_corners) {
    refuse(
        "among these walls and obstacles, scheme box has too many patterns of divergence that no "
        "field can match, so it takes no source and no changing density. Use --scheme central2");
  }
  is_probed_ = is_probed_ || must_probe;
  update_response();
}

void SparseConstraint::update_response() {
  null_space_->set_response([&](const Vector& z) {
    return divergence(holds_.apply_inverse_weights(transpose(z), Part::fixed));
  });
}

void SparseConstraint::require_balance(const Field& v, const Vector& excess,
                                       const FixedValues& fixed, const Source* source) const {
  const Regions& regions = null_space_->regions();
  const double speed = std::ranges::max(component_scales(v));
  Vector allowance;
  for (const Discretisation::Row& row : parts_.rows) {
    const double sum_rounding =
        1e-15 * speed * (row.sections[0] + row.sections[1] + row.sections[2]);
    allowance.push_back(sum_rounding + (source != nullptr ? source->uncertainty * row.volume : 0));
  }
  const Vector ones(excess.size(), 1);
  const Vector totals = regions.dot(excess, ones);
  const Vector allowed = regions.dot(allowance, ones);
  for (Index region = 1; region < regions.size(); ++region) {
    const double rounding = rounding_imbalance(fixed.precision) * speed * fixed_areas_[region];
    if (!(std::abs(totals[region]) > allowed[region] + rounding)) continue;
    std::vector<double> corner;
    for (Index r = 0; r < std::ssize(excess); ++r) {
      const Vector place(parts_.rows[r].place.begin(), parts_.rows[r].place.end());
      if (regions.of(r) == region && (corner.empty() || place < corner)) corner = place;
    }
    corner = comm().concatenate(corner);
    Point lowest{INFINITY, 0, 0};
    for (std::size_t k = 0; k < corner.size(); k += 3)
      lowest = std::min(lowest, {corner[k], corner[k + 1], corner[k + 2]});
    refuse_imbalance(
        fmt::format("the region that starts at (x, y, z) = ({:.6g})", fmt::join(lowest, ", ")),
        totals[region], fluxes(v, region), source,
        source != nullptr ? regions.dot(source->integrals.values(), ones)[region] : 0);
  }
}

/// A checkerboard alternates, and so leaves the flux through a side nearly as it was. Any other
/// null vector means that the scheme has no way to carry that flux.
void SparseConstraint::require_checkerboard(const Field& change, double explained_flux) const {
  const Vector pieces = outflows_ * holds_.mass_flux(change);
  Vector net(parts_.sides.size());
  Vector gross(parts_.sides.size());
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    net[parts_.outflows[k].side] += pieces[k];
    gross[parts_.outflows[k].side] += std::abs(pieces[k]);
  }
  comm().sum_each(net);
  comm().sum_each(gross);
  for (std::size_t s = 0; s < net.size(); ++s) {
    if (parts_.sides[s].kind != Side::fixed || std::abs(net[s]) <= gross[s] / 2 + explained_flux)
      continue;
    refuse(
        "the flux through fixed side {} would have to change by {:.6g}, because part of it leads "
        "into a passage that is too narrow for the scheme. Refine the grid or the mesh there, open "
        "the side, or pass --balance to allow the change",
        parts_.sides[s].name, std::abs(net[s]));
  }
}

SolvabilityAdjustment SparseConstraint::impose(Field& v, const FixedValues& fixed,
                                               Source* source) const {
  holds_.impose(v, fixed);
  if (!null_space_) return {};
  const Vector given = source != nullptr ? as_vector(source->integrals) : Vector();
  if (source != nullptr && !parts_.has_obstacles)
    remove_unreachable_lines(factors(), source->integrals);
  const auto excess = [&] {
    Vector b = divergence(holds_.mass_flux(v));
    if (source != nullptr)
      std::ranges::transform(b, source->integrals.values(), b.begin(), std::minus());
    return b;
  };

  SolvabilityAdjustment result;
  const Vector b = excess();
  if (!fixed.balance) require_balance(v, b, fixed, source);
  Vector totals = null_space_->regions().dot(b, Vector(b.size(), 1));
  totals[0] = 0;
  result.imbalance = std::ranges::max(totals, {}, [](double total) { return std::abs(total); });
  if (holds_.any_fixed() && !null_space_->empty()) {
    Field change = make_field();
    holds_.subtract(holds_.apply_inverse_weights(transpose(null_space_->answer(b)), Part::fixed),
                    change);
    if (!fixed.balance) {
      double explained = 100 * rounding_imbalance(fixed.precision) *
                         std::ranges::max(component_scales(v)) *
                         std::reduce(fixed_areas_.begin(), fixed_areas_.end());
      for (const double total : totals) explained += std::abs(total);
      require_checkerboard(change, explained);
    }
    for (std::size_t c = 0; c < v.size(); ++c) v[c].add(1, change[c]);
    result.adjustment = std::ranges::max(largest_magnitudes(change));
  }
  if (source == nullptr) return result;
  const Vector share = null_space_->share_per_volume(excess());
  for (std::size_t r = 0; r < share.size(); ++r) {
    const double volume = parts_.rows[r].volume;
    double& integral = source->integrals.values()[r];
    integral += share[r] * volume;
    if (volume > 0)
      result.source_adjustment =
          std::max(result.source_adjustment, std::abs(integral - given[r]) / volume);
  }
  result.source_adjustment = comm().max(result.source_adjustment);
  return result;
}

}  // namespace divfree
