// On a sphere, v = ∂(Bψ)/∂λ with B = 1 / (R cos φ), and u is whatever balances it: −Gψ, where G is
// the scheme's difference of Bψ over the height of the band. Away from the poles, G is the flat
// derivative. Near them it suits the waves, which vanish there, but not the zonal mean. That mean
// is in no balance, so it may have a derivative of its own.

#include "divfree/operators/grid/sphere_potentials.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/geometry/cell_state.hpp"
#include "divfree/geometry/sphere.hpp"
#include "divfree/operators/grid/latitude_axis.hpp"
#include "divfree/operators/grid/potential_axis.hpp"

namespace divfree {
namespace {

using Entries = std::vector<Stencil::Entry>;
using Line = std::vector<double>;

/// The diagonal matrix of 1 / values, with 0 for a value of 0.
Stencil inverse_of(Line values) {
  for (double& value : values) value = value == 0 ? 0 : 1 / value;
  return Stencil::diagonal(values);
}

/// Calls visit(value, row, column) for this rank's values. `up` is the axis of the rows.
template <class Values, class Visit>
void for_each_point(Values& slab, int up, const Visit& visit) {
  for (Index i = slab.planes().begin; i < slab.planes().end; ++i) {
    auto* plane = slab.plane(i);
    for (Index k = 0; k < slab.plane_size(); ++k) visit(plane[k], up == 0 ? i : k, up == 0 ? k : i);
  }
}

/// Measures one pattern along the longitude in each row, applies a stencil to those amounts, and
/// adds that much of another pattern. An amount that is NaN counts as 0.
FieldMap::Add add_pattern(int up, const Line& measure, const Stencil& stencil,
                          const Line& pattern) {
  return [=](const Slab& from, Slab& to) {
    Line amounts(stencil.columns());
    for_each_point(from, up, [&](double value, Index row, Index column) {
      amounts[row] += measure[column] * value;
    });
    from.comm().sum_each(amounts);
    amounts = stencil * amounts;
    for_each_point(to, up, [&](double& value, Index row, Index column) {
      if (!std::isnan(amounts[row])) value += amounts[row] * pattern[column];
    });
  };
}

class SpherePotentials {
public:
  SpherePotentials(const Domain& domain, Scheme scheme, const Slab* states)
      : grid_(domain.grid()),
        comm_(domain.comm()),
        up_(grid_.curved_axis()),
        east_(1 - up_),
        latitude_(grid_.axes[up_]),
        rows_(latitude_.size()),
        meridian_(grid_.metric.length(1, 0)),
        flat_(flattened(grid_)),
        round_(flat_.axes[east_], grid_.location, scheme),
        along_(flat_.axes[up_], grid_.location, scheme),
        result_(make_potentials(Domain(comm_, flat_), scheme)),
        obstacles_(rows_) {
    Grid opened = grid_;
    for (Axis& axis : opened.axes) axis = axis.opened();
    along_.open = axis_operators(opened, scheme)[up_];
    for (Index i = 0; i < rows_; ++i)
      girths_.push_back(grid_.metric.length(0, latitude_.points()[i]));
    for (const int end : {0, 1}) {
      if (along_.open.ends.at(end).is_pole_row) girths_[end * (rows_ - 1)] = 0;
    }
    if (states == nullptr) return;
    for_each_point(*states, up_, [&](double state, Index row, Index /*column*/) {
      obstacles_[row] += state == static_cast<double>(CellState::fluid) ? 0 : 1;
    });
    comm_.sum_each(obstacles_);
  }

  Potentials finish() && {
    const Stencil to_north =
        inverse_of(grid_.location == Location::faces ? along_.open.girths : girths_);
    for (FieldMap::Term& term : result_.negative_gradient.terms)
      follow(term, term.to == east_ ? inverse_of(girths_) : off_poles(term.to, 1 / meridian_));
    for (FieldMap::Term& term : result_.curl.terms)
      follow(term, term.to == up_ ? to_north.scaled(-1) : off_poles(term.to, -1 / meridian_));
    along_.to_normal = to_north * along_.to_normal;
    along_.derivative = along_.derivative.scaled(1 / meridian_);
    along_.weights = along_.to_normal.rows() == along_.to_normal.columns()
                         ? along_.open.normal_weights
                         : Stencil::diagonal(corner_volumes()) * along_.weights;
    if (has_pole(grid_)) {
      use_polar_curl();
    } else {
      result_.laplacians[0][up_] = along_.across();
    }
    std::vector<Line> weights(2, round_.weights);
    weights[up_] = along_.weights;
    result_.volumes[0] = outer_product(comm_, weights);
    return std::move(result_);
  }

private:
  [[nodiscard]] Line corner_volumes() const {
    Line volumes = latitude_.edges();
    for (double& value : volumes) value = grid_.metric.volume(value);
    return volumes;
  }

  /// A factor on each row of a component, and 0 on the poles.
  [[nodiscard]] Stencil off_poles(int component, double factor) const {
    Line factors(grid_.component_shape(component).at(up_), factor);
    for (const int end : {0, 1}) {
      if (along_.open.ends.at(end).is_pole_row) factors[end * (rows_ - 1)] = 0;
    }
    return Stencil::diagonal(factors);
  }

  [[nodiscard]] FieldMap::Term product_term(int to, const Stencil& up, const Stencil& east) const {
    const auto add = [&](const Stencil& along_rows, const Stencil& along_columns) {
      std::vector<Stencil> factors(2, along_columns);
      factors[up_] = along_rows;
      return [product = TensorProduct(comm_, factors)](const Slab& from, Slab& sum) {
        product.apply(from, sum, Store::add);
      };
    };
    return {0, to, add(up, east), add(up.transposed(), east.transposed())};
  }

  /// Lets a square stencil along the latitude follow a term.
  void follow(FieldMap::Term& term, const Stencil& stencil) const {
    const Shape shape = grid_.component_shape(term.to);
    const FieldMap::Term last = product_term(term.to, stencil, Stencil::identity(shape.at(east_)));
    const auto chain = [&](const FieldMap::Add& first, const FieldMap::Add& second) {
      return [=](const Slab& from, Slab& to) {
        Slab middle(from.comm(), shape);
        first(from, middle);
        second(middle, to);
      };
    };
    term = {term.from, term.to, chain(term.forward, last.forward),
            chain(last.transposed, term.transposed)};
  }

  /// Adds the term that takes `wave` in each row of the potential, through a stencil, to `image`.
  /// It leaves out the rows that would meet an obstacle.
  void add_wave(FieldMap& map, int to, const Line& wave, const Stencil& stencil,
                const Line& image) const {
    Line is_clear(rows_, 1);
    for (const auto& [row, column, value] : stencil.entries()) {
      if (obstacles_[row] + obstacles_[column] > 0) is_clear[row] = 0;
    }
    const Stencil kept = Stencil::diagonal(is_clear) * stencil;
    Line measure = Stencil::diagonal(round_.weights) * wave;
    const double norm = std::inner_product(measure.begin(), measure.end(), wave.begin(), 0.0);
    for (double& value : measure) value /= norm;
    map.terms.push_back({0, to, add_pattern(up_, measure, kept, image),
                         add_pattern(up_, image, kept.transposed(), measure)});
  }

  /// The derivative of a zonal mean, which is even about a pole.
  [[nodiscard]] Stencil zonal_derivative() const {
    Line kept(rows_, 1);
    Entries beside_poles;
    for (const int end : {0, 1}) {
      if (!latitude_.collapsed.at(end)) continue;
      const Index first = end * (rows_ - 1);
      const Index second = end == 0 ? 1 : rows_ - 2;
      kept[first] = 0;
      if (girths_[first] == 0) continue;
      const double near = 90 - std::abs(latitude_.points()[first]);
      const double far = 90 - std::abs(latitude_.points()[second]);
      const double slope = (end == 0 ? 2 : -2) * near / (far * far - near * near) / meridian_;
      beside_poles.insert(beside_poles.end(), {{first, second, slope}, {first, first, -slope}});
    }
    return Stencil::diagonal(kept) * along_.derivative + Stencil(rows_, rows_, beside_poles);
  }

  /// The vector on a pole is the slope of the first wave in the ring round it.
  void add_pole_vector(int end, const Stencil& balancing) {
    const Index pole = end * (rows_ - 1);
    const Index ring = end == 0 ? 1 : rows_ - 2;
    const Stencil slope(rows_, rows_, {{pole, ring, degree / girths_[ring]}});
    const double step = grid_.axes[east_].gap(0) * degree;
    const double gain = round_.open.spectral ? 1 : std::sin(step) / step;
    const double inward = end == 0 ? -1 : 1;
    for (const double phase : {0.0, 90.0}) {
      Line wave;
      Line derivative;
      for (const double longitude : grid_.axes[east_].points()) {
        wave.push_back(std::cos((longitude - phase) * degree));
        derivative.push_back(-std::sin((longitude - phase) * degree));
      }
      add_wave(result_.curl, up_, wave, slope.scaled(gain), derivative);
      add_wave(result_.curl, east_, wave,
               slope.scaled(inward * gain) + (balancing * slope).scaled(-1 / degree), wave);
      add_wave(result_.negative_gradient, east_, wave, slope.scaled(-1), derivative);
      add_wave(result_.negative_gradient, up_, wave, slope.scaled(inward), wave);
    }
  }

  /// The flat basis, which vanishes on both sides, with the unit vectors towards each pole instead.
  [[nodiscard]] Stencil basis_free_at_poles() const {
    const Index shift = latitude_.collapsed[0] ? 1 : 0;
    const auto is_polar = [&](Index row) {
      return latitude_.collapsed.at(2 * row < rows_ ? 0 : 1);
    };
    Entries entries;
    for (const auto& [row, column, value] : along_.basis.entries()) {
      if (!is_polar(row)) entries.push_back({row, column + shift, value});
    }
    for (Index row = 0; row < rows_; ++row) {
      if (is_polar(row)) entries.push_back({row, row - 1 + shift, 1});
    }
    return {rows_, rows_ - 2 + std::ranges::count(latitude_.collapsed, true), std::move(entries)};
  }

  void use_polar_curl() {
    const AxisOperator& open = along_.open;
    const Stencil zonal = zonal_derivative();
    const Stencil balancing =
        off_poles(east_, 1) * inverse_of(open.area.row_sums()) * open.difference;
    along_.derivative = balancing * along_.to_normal;
    *std::ranges::find(result_.curl.terms, east_, &FieldMap::Term::to) =
        product_term(east_, along_.derivative.scaled(-1), round_.to_normal);
    const Index columns = grid_.axes[east_].size();
    std::vector<Line> still_waves{Line(columns, 1)};
    if (round_.open.rows() % 2 == 0) still_waves.push_back(alternating(columns));
    for (const Line& wave : still_waves)
      add_wave(result_.curl, east_, wave, along_.derivative + zonal.scaled(-1), wave);
    for (const int end : {0, 1}) {
      if (open.ends.at(end).is_pole_row) add_pole_vector(end, balancing);
    }

    along_.basis = basis_free_at_poles();
    result_.expand.terms = {product_term(0, along_.basis, round_.basis)};
    result_.expand.from_shapes[0].at(up_) = along_.basis.columns();
    result_.inverse_diagonal.clear();
    result_.laplacians[0][up_] = polar_laplacian(zonal);
  }

  [[nodiscard]] AxisOperator polar_laplacian(const Stencil& zonal_derivative) const {
    const Index size = along_.basis.columns();
    AxisOperator of_waves = along_.across();
    of_waves.waves.clear();
    of_waves.has_constant_mode = false;
    of_waves.checkerboard.clear();
    // No wave has a value on a pole, which an overwhelming mass there ensures.
    const double heavy = 1e12 * meridian_;
    for (const int end : {0, 1}) {
      if (!along_.open.ends.at(end).is_pole_row) continue;
      of_waves.area =
          of_waves.area + Stencil(size, rows_, {{end * (size - 1), end * (rows_ - 1), heavy}});
    }

    PotentialAxis of_mean = along_;
    of_mean.derivative = zonal_derivative;
    AxisOperator zonal = of_waves;
    zonal.difference = of_mean.across().difference;
    zonal.has_constant_mode = is_globe(grid_);
    if (zonal.ends[0].is_pole_row && zonal.ends[1].is_pole_row)
      zonal.checkerboard = alternating(size);
    prefer_smooth_solution(zonal);
    AxisOperator whole = of_waves;
    whole.waves = {zonal, of_waves};
    return whole;
  }

  const Grid& grid_;
  const Comm& comm_;
  int up_, east_;  ///< The axes of the latitude and the longitude, and so their components.
  const Axis& latitude_;
  Index rows_;
  double meridian_;  ///< The length of a degree of latitude.
  Grid flat_;
  PotentialAxis round_, along_;  ///< Along the longitude, and along the latitude.
  Potentials result_;
  Line girths_;     ///< The length of a degree of longitude in each row.
  Line obstacles_;  ///< The number of points in each row that are not fluid.
};

}  // namespace

Potentials make_sphere_potentials(const Domain& domain, Scheme scheme, const Slab* states) {
  const Grid& grid = domain.grid();
  if (has_pole(grid) &&
      (has_potential_on_corners(scheme) || std::ranges::none_of(grid.axes, has_fourier_modes))) {
    refuse(
        "at a pole, potentials need all components at the same points, and longitudes that go "
        "round it in equal steps. Leave the last rows out with {}",
        Option{"crop"});
  }
  return SpherePotentials(domain, scheme, states).finish();
}

Grid flattened(Grid grid) {
  grid.metric = {};
  for (Axis& axis : grid.axes) {
    for (const int end : {0, 1}) {
      if (!std::exchange(axis.collapsed.at(end), false)) continue;
      axis.sides.at(end) = Side::open;
      axis.ends.at(end) = Ends::smooth;
    }
  }
  return grid;
}

}  // namespace divfree
