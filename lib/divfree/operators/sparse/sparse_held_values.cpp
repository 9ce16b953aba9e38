#include "divfree/operators/sparse/sparse_held_values.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include <fmt/ranges.h>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/imbalance.hpp"
#include "divfree/operators/sparse/null_vector_search.hpp"

namespace divfree {
namespace {

using Part = WeightsAndFixedValues::Part;
using Vector = std::vector<double>;

Vector as_vector(const Slab& values) { return {values.values().begin(), values.values().end()}; }

/// Scheme box averages across each flux, which hides a checkerboard. If two axes have such a
/// checkerboard, no field has a divergence that alternates along both, whatever it does along a
/// third axis. That pattern is therefore taken off the source, line by line.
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
        lift.back() = least_lift(read.back(), axes[k].inverse_row_widths());
      }
      const TensorProduct reader(source.comm(), read);
      Slab shares(source.comm(), reader.result_shape());
      reader.apply(source, shares);
      TensorProduct(source.comm(), lift).apply(shares, source, Store::subtract);
    }
  }
}

}  // namespace

SparseHeldValues::SparseHeldValues(Discretisation& from, const SparseNorm& norm,
                                   const WeightsAndFixedValues& weights_and_fixed,
                                   const SparseDivergence& divergence,
                                   const SparseLaplacian& laplacian)
    : norm_(norm),
      weights_and_fixed_(weights_and_fixed),
      divergence_(divergence),
      laplacian_(laplacian),
      spreading_(std::move(from.spreading)),
      has_obstacles_(from.has_obstacles),
      null_vectors_(from.null_vectors),
      neighbours_(std::move(from.neighbours)) {}

void SparseHeldValues::clear(Field& v) const {
  const Formula zero = [](int /*component*/, const Point& /*point*/) { return 0.0; };
  weights_and_fixed_.impose(v, {.formula = zero});
}

void SparseHeldValues::blank_ignored(Field& v) const {
  for_each_value(v, [&](Index i, double& value) {
    if (weights_and_fixed_.role(i) == Discretisation::Role::ignored) value = std::nan("");
  });
}

void SparseHeldValues::find_known_null_vectors() {
  std::vector<Regions::Kind> kinds;
  Vector volumes;
  for (const Discretisation::Row& row : divergence_.rows()) {
    using enum Regions::Kind;
    const bool is_dead = laplacian_.live_rows()[kinds.size()] == 0;
    kinds.push_back(row.volume == 0 ? open : is_dead ? isolated : row.open ? open : closed);
    volumes.push_back(row.volume);
  }
  const Comm& comm = divergence_.comm();
  null_space_.emplace(Regions(comm, divergence_.own_rows(), std::exchange(neighbours_, {}), kinds),
                      std::move(volumes));
  if (divergence_.box_axes().empty() || has_obstacles_) return;
  // The box's constant is known already, and only rounding is left of it when it is added again.
  constexpr double more_than_rounding = 1e-6;
  for (const std::vector<Vector>& factors : null_vector_factors(divergence_.box_axes())) {
    const Vector mode = as_vector(outer_product(comm, factors));
    null_space_->add(mode, mode, more_than_rounding);
  }
}

void SparseHeldValues::locate_outflows() {
  const Comm& comm = divergence_.comm();
  const Regions& regions = null_space_->regions();
  const std::vector<Discretisation::Outflow>& outflows = divergence_.outflows();
  // An outflow's row may be on another rank, so a matrix fetches that row's region.
  SparseRows selection;
  for (const Discretisation::Outflow& outflow : outflows) {
    selection.add(outflow.row, 1);
    selection.end_row();
  }
  Vector labels(divergence_.rows().size());
  for (Index r = 0; r < std::ssize(labels); ++r) labels[r] = static_cast<double>(regions.of(r));
  outflow_regions_ = SparseMatrix(comm, selection, std::ssize(labels)) * labels;

  const SparseMatrix& pieces = divergence_.outflow_matrix();
  const Vector squared_areas = pieces.weighted_product(Vector(norm_.size(), 1), pieces).diagonal();
  fixed_areas_.assign(regions.size(), 0);
  for (std::size_t k = 0; k < squared_areas.size(); ++k) {
    if (divergence_.sides()[outflows[k].side].kind != Side::fixed) continue;
    fixed_areas_[static_cast<Index>(outflow_regions_[k])] += std::sqrt(squared_areas[k]);
  }
  comm.sum_each(fixed_areas_);
}

void SparseHeldValues::find_null_space(const LinearSolve& solve, bool with_source) {
  // If only zeros are held and there is no source, v = 0 is a solution, so nothing can conflict.
  if (!with_source && !weights_and_fixed_.any_fixed()) return;
  using enum Discretisation::NullVectors;
  const bool must_search =
      !has_searched_ && null_vectors_ != known && (with_source || null_vectors_ == unknown);
  if (null_space_ && !must_search) return;
  if (!null_space_) {
    find_known_null_vectors();
    locate_outflows();
  }
  if (must_search) {
    const bool found_all = search_null_vectors(divergence_, laplacian_, solve, *null_space_);
    const std::span<const AxisOperator> axes = divergence_.box_axes();
    if (!found_all && with_source && !axes.empty() && axes[0].balances_corners) {
      refuse(
          "among these walls and obstacles, scheme box has too many patterns of divergence that no "
          "field can match, so it takes no source and no changing density. Use {}",
          Option{"scheme", "central2"});
    }
    has_searched_ = true;
  }
  follow_medium();
}

void SparseHeldValues::follow_medium() {
  if (!null_space_) return;
  null_space_->set_response(
      [&](const Vector& z) { return divergence_.multiply(divergence_.gradient(z, Part::fixed)); });
}

Point SparseHeldValues::first_place(Index region) const {
  const std::vector<Discretisation::Row>& rows = divergence_.rows();
  Point first{INFINITY, 0, 0};
  for (Index r = 0; r < std::ssize(rows); ++r) {
    if (null_space_->regions().of(r) == region) first = std::min(first, rows[r].place);
  }
  const Vector all = divergence_.comm().concatenate(first);
  for (std::size_t k = 0; k < all.size(); k += first.size())
    first = std::min(first, {all[k], all[k + 1], all[k + 2]});
  return first;
}

void SparseHeldValues::require_balance(const Field& v, const Vector& region_excesses,
                                       const FixedValues& fixed, const Source* source) const {
  // Summing the fluxes of one row in float64 is accurate to a few units of the last digit.
  constexpr double summation_error = 1e-15;
  const Regions& regions = null_space_->regions();
  const double speed = std::ranges::max(divergence_.component_scales(v));
  const double uncertainty = source != nullptr ? source->uncertainty : 0;
  Vector row_errors;
  for (const Discretisation::Row& row : divergence_.rows()) {
    const double area = row.sections[0] + row.sections[1] + row.sections[2];
    row_errors.push_back(summation_error * speed * area + uncertainty * row.volume);
  }
  const Vector errors = regions.sum(row_errors);
  for (Index region = Regions::first_closed; region < regions.size(); ++region) {
    const double rounding = rounding_imbalance(fixed.precision) * speed * fixed_areas_[region];
    if (!(std::abs(region_excesses[region]) > errors[region] + rounding)) continue;
    Vector pieces = divergence_.outflow_matrix() * norm_.mass_flux(v);
    for (std::size_t k = 0; k < pieces.size(); ++k) {
      if (outflow_regions_[k] != static_cast<double>(region)) pieces[k] = 0;
    }
    const Point place = first_place(region);
    refuse_imbalance(
        {.region =
             fmt::format("the region that starts at (x, y, z) = ({:.6g})", fmt::join(place, ", ")),
         .excess = region_excesses[region],
         .fluxes = divergence_.sum_by_side(pieces),
         .source = source,
         .total_source = source != nullptr ? regions.sum(source->integrals.values())[region] : 0});
  }
}

/// Without permission, the fixed values may lose only a checkerboard. That alternates, and so
/// leaves the flux through each side nearly as it was. A change that is mostly of one sign means
/// that the scheme has no way to carry that side's flux.
void SparseHeldValues::require_checkerboard(const Field& change, double explained_flux) const {
  Vector pieces = divergence_.outflow_matrix() * norm_.mass_flux(change);
  const std::vector<SideFlux> net = divergence_.sum_by_side(pieces);
  for (double& piece : pieces) piece = std::abs(piece);
  const std::vector<SideFlux> gross = divergence_.sum_by_side(pieces);
  for (std::size_t s = 0; s < net.size(); ++s) {
    const double net_change = std::abs(net[s].outflow);
    if (net[s].kind != Side::fixed || net_change <= gross[s].outflow / 2 + explained_flux) continue;
    refuse(
        "the flux through fixed side {} would have to change by {:.6g}, because part of it leads "
        "into a passage that is too narrow for the scheme. Refine the grid or the mesh there, open "
        "the side, or pass {} to allow the change",
        net[s].side, net_change, Option{"balance", "true"});
  }
}

Vector SparseHeldValues::excess(const Field& v, const Source* source) const {
  Vector balance = divergence_.multiply(norm_.mass_flux(v));
  if (source != nullptr)
    std::ranges::transform(balance, source->integrals.values(), balance.begin(), std::minus());
  return balance;
}

double SparseHeldValues::adjust_fixed_values(Field& v, const Vector& excess,
                                             const FixedValues& fixed,
                                             const Vector& region_excesses) const {
  Field change = divergence_.make_field();
  norm_.subtract_mass_flux(
      divergence_.gradient(null_space_->cancelling_vector(excess), Part::fixed), change);
  if (!fixed.balance) {
    // Rounding reaches the change through every null vector, so it gets a wide margin here.
    constexpr double margin = 100;
    double explained_flux = margin * rounding_imbalance(fixed.precision) *
                            std::ranges::max(divergence_.component_scales(v)) *
                            std::reduce(fixed_areas_.begin(), fixed_areas_.end());
    for (const double total : region_excesses) explained_flux += std::abs(total);
    require_checkerboard(change, explained_flux);
  }
  for (std::size_t c = 0; c < v.size(); ++c) v[c].add(1, change[c]);
  return std::ranges::max(largest_magnitudes(change));
}

double SparseHeldValues::adjust_source(const Field& v, Source& source, const Vector& given) const {
  const Vector share = null_space_->share_per_volume(excess(v, &source));
  double largest = 0;
  for (std::size_t r = 0; r < share.size(); ++r) {
    const double volume = divergence_.rows()[r].volume;
    double& integral = source.integrals.values()[r];
    integral += share[r] * volume;
    if (volume > 0) largest = std::max(largest, std::abs(integral - given[r]) / volume);
  }
  return divergence_.comm().max(largest);
}

SolvabilityAdjustment SparseHeldValues::impose(Field& v, const FixedValues& fixed,
                                               Source* source) const {
  weights_and_fixed_.impose(v, fixed);
  if (!null_space_) return {};
  const Vector given_source = source != nullptr ? as_vector(source->integrals) : Vector();
  if (source != nullptr && !has_obstacles_)
    remove_unreachable_lines(divergence_.box_axes(), source->integrals);

  const Vector row_excesses = excess(v, source);
  Vector region_excesses = null_space_->regions().sum(row_excesses);
  region_excesses[Regions::all_open] = 0;
  if (!fixed.balance) require_balance(v, region_excesses, fixed, source);

  SolvabilityAdjustment result;
  result.imbalance =
      std::ranges::max(region_excesses, {}, [](double total) { return std::abs(total); });
  if (weights_and_fixed_.any_fixed() && !null_space_->empty())
    result.adjustment = adjust_fixed_values(v, row_excesses, fixed, region_excesses);
  if (source != nullptr) result.source_adjustment = adjust_source(v, *source, given_source);
  return result;
}

}  // namespace divfree
