#include "divfree/check/figures/enstrophy.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "divfree/arrays/fourier.hpp"
#include "divfree/arrays/pointwise.hpp"
#include "divfree/arrays/tensor_product.hpp"
#include "divfree/check/line_bundle.hpp"

namespace divfree {
namespace {

/// The distance from point i of an axis to the next. On a periodic axis, the last has a next too.
double gap_after(const Axis& axis, Index i) {
  return i + 1 < axis.size() ? axis.gap(i) : (axis.width(i) + axis.width(0)) / 2;
}

/// The first derivative along one axis of nodes or centres. It is that of numpy.gradient, for which
/// a value of NaN ends the line, or else the Fourier derivative.
class LineDerivative {
public:
  LineDerivative(const Axis& axis, bool is_spectral)
      : distinct_(axis.size() - (axis.repeated_end ? 1 : 0)),
        is_periodic_(axis.is_periodic()),
        is_uniform_(axis.is_uniform()) {
    if (is_spectral) fourier_.emplace(distinct_);
    for (Index i = -1; i < distinct_; ++i)
      inverse_gaps_.push_back(1 / gap_after(axis, is_uniform_ ? 0 : (i + distinct_) % distinct_));
    // The slope over the shorter gap weighs more, which keeps the second order on stretched axes.
    for (Index i = 0; i < distinct_; ++i)
      shares_ahead_.push_back(inverse_gaps_[i + 1] / (inverse_gaps_[i] + inverse_gaps_[i + 1]));
  }

  void apply(ConstLines from, Lines to) const {
    const bool repeats = to.length > distinct_;
    from.length = to.length = distinct_;
    if (fourier_) {
      fourier_->apply(from, to, inverse_gaps_[1], false);
    } else {
      for_each_bundle(from, to, {distinct_, is_periodic_, is_uniform_, 1},
                      [this](const LineBundle& bundle) { difference(bundle); });
    }
    for (Index line = 0; repeats && line < to.count; ++line) to(line, distinct_) = to(line, 0);
  }

private:
  void difference(const LineBundle& bundle) const {
    bundle.for_each_place([u = bundle.values, slopes = bundle.results, step = bundle.width,
                           inverse_gaps = inverse_gaps_.data(),
                           shares = shares_ahead_.data()](Index p, Index i) {
      const double behind = (u[p] - u[p - step]) * inverse_gaps[i];
      const double ahead = (u[p + step] - u[p]) * inverse_gaps[i + 1];
      double slope = behind + shares[i] * (ahead - behind);
      if (std::isnan(slope)) slope = std::isnan(ahead) ? behind : ahead;
      slopes[p] = std::isnan(slope) ? 0 : slope;
    });
  }

  Index distinct_;  ///< The number of points, not counting a repeated end.
  bool is_periodic_;
  bool is_uniform_;
  std::optional<FourierDerivative> fourier_;
  std::vector<double> inverse_gaps_;  ///< Entry i is for the gap before point i.
  std::vector<double> shares_ahead_;
};

/// For values on a grid's nodes or centres, where the vorticity sits too.
class PointEnstrophy final : public EnstrophyMeter {
public:
  explicit PointEnstrophy(const Geometry& geometry)
      : volumes_(geometry.volumes()),
        has_obstacles_(geometry.states() != nullptr),
        first_(volumes_.comm(), volumes_.shape()),
        second_(volumes_.comm(), volumes_.shape()) {
    const bool is_spectral = geometry.scheme() == Scheme::spectral;
    for (const Axis& axis : geometry.domain()->grid().axes)
      derivatives_.emplace_back(axis, is_spectral && has_fourier_modes(axis));
  }

  double measure(const Field& velocity) override {
    double sum = 0;
    for (int a = 0; a < std::ssize(velocity); ++a) {
      for (int b = 0; b < a; ++b) {
        differentiate(velocity[b], a, first_);
        differentiate(velocity[a], b, second_);
        sum += sum_over([](double volume, double first,
                           double second) { return volume * (first - second) * (first - second); },
                        volumes_, first_, second_);
      }
    }
    return sum / 2;
  }

private:
  void differentiate(const Slab& values, int axis, Slab& result) {
    for (Index p = 0; has_obstacles_ && p < result.size(); ++p)
      result.values()[p] = volumes_.values()[p] > 0 ? values.values()[p] : NAN;
    sweep_.run(axis, has_obstacles_ ? result : values, result, false,
               [&](const ConstLines& from, const Lines& to, bool /*add*/) {
                 derivatives_[axis].apply(from, to);
               });
  }

  const Slab& volumes_;
  bool has_obstacles_;
  std::vector<LineDerivative> derivatives_;
  LineSweep sweep_;
  Slab first_, second_;
};

/// The stencils of a staggered axis. Each has a row for each face that lies between two cells.
struct InnerFaces {
  explicit InnerFaces(const Axis& axis) {
    const Index cells = axis.size();
    const Index faces = axis.is_periodic() ? cells : cells - 1;
    const Index stored = cells + (axis.faces == Faces::both ? 1 : 0);
    std::vector<Stencil::Entry> picks;
    std::vector<Stencil::Entry> slopes;
    std::vector<Stencil::Entry> touches;
    for (Index low = 0; low < faces; ++low) {
      const Index high = (low + 1) % cells;
      const double gap = gap_after(axis, low);
      picks.push_back({low, axis.faces == Faces::high ? low : high, 1});
      slopes.insert(slopes.end(), {{low, low, -1 / gap}, {low, high, 1 / gap}});
      touches.insert(touches.end(), {{low, low, 1}, {low, high, 1}});
    }
    pick = {faces, stored, std::move(picks)};
    slope = {faces, cells, std::move(slopes)};
    touch = {faces, cells, std::move(touches)};
  }

  Stencil pick;   ///< Takes the stored faces to the inner ones.
  Stencil slope;  ///< Takes values in the cells to their derivative.
  Stencil touch;  ///< Sums the two cells beside each face.
};

/// For values on a grid's faces. The vorticity sits on the cells' edges, where a staggered solver
/// has it, and each cell takes the mean square of those of its edges that four active values ring.
class EdgeEnstrophy final : public EnstrophyMeter {
public:
  EdgeEnstrophy(const Geometry& geometry, const Field& volumes)
      : comm_(geometry.comm()), grid_(geometry.domain()->grid()) {
    const std::vector<InnerFaces> inner(grid_.axes.begin(), grid_.axes.end());
    Field marks = copy_of(volumes);
    for (Slab& component : marks) {
      for (double& value : component.values()) value = value > 0 ? 0 : NAN;
    }
    for (int a = 0; a < grid_.dimension(); ++a) {
      for (int b = 0; b < a; ++b) {
        if (inner[a].pick.rows() == 0 || inner[b].pick.rows() == 0) continue;
        const TensorProduct to_edges = product(a, inner[a].touch, b, inner[b].touch);
        Plane& plane = planes_.emplace_back(
            Plane{a, b, product(a, inner[a].slope, b, inner[b].pick),
                  product(a, inner[a].pick, b, inner[b].slope),
                  Slab(comm_, to_edges.result_shape()), Slab(comm_, to_edges.result_shape())});
        // NaN spreads from the values that are not active to the edges that read them.
        Slab& is_ringed = plane.curl(marks);
        for (double& value : is_ringed.values()) value = std::isnan(value) ? 0 : 1;
        Slab shares(comm_, grid_.shape());
        product(a, inner[a].touch.transposed(), b, inner[b].touch.transposed())
            .apply(is_ringed, shares);
        for (Index p = 0; p < shares.size(); ++p)
          shares.values()[p] = geometry.volumes().values()[p] / std::max(1.0, shares.values()[p]);
        to_edges.apply(shares, plane.volumes);
        for (Index p = 0; p < is_ringed.size(); ++p)
          plane.volumes.values()[p] *= is_ringed.values()[p];
      }
    }
  }

  double measure(const Field& velocity) override {
    double sum = 0;
    for (Plane& plane : planes_) {
      sum +=
          sum_over([](double volume, double curl) { return volume > 0 ? volume * curl * curl : 0; },
                   plane.volumes, plane.curl(velocity));
    }
    return sum / 2;
  }

private:
  /// One component of the vorticity, that of the plane of the axes a and b.
  struct Plane {
    int a, b;
    TensorProduct along_a, along_b;
    Slab volumes, vorticity;

    Slab& curl(const Field& velocity) {
      along_a.apply(velocity[b], vorticity);
      along_b.apply(velocity[a], vorticity, Store::subtract);
      return vorticity;
    }
  };

  [[nodiscard]] TensorProduct product(int a, const Stencil& along_a, int b,
                                      const Stencil& along_b) const {
    std::vector<Stencil> factors;
    for (const Axis& axis : grid_.axes) factors.push_back(Stencil::identity(axis.size()));
    factors[a] = along_a;
    factors[b] = along_b;
    return {comm_, std::move(factors)};
  }

  Comm comm_;
  const Grid& grid_;
  std::vector<Plane> planes_;
};

}  // namespace

std::unique_ptr<EnstrophyMeter> make_enstrophy_meter(const Geometry& geometry,
                                                     const Field& volumes) {
  if (geometry.domain() == nullptr) return mesh_enstrophy_meter(geometry);
  if (geometry.resolved().metric().is_sphere()) return sphere_enstrophy_meter(geometry);
  if (geometry.resolved().grid.location == Location::faces)
    return std::make_unique<EdgeEnstrophy>(geometry, volumes);
  return std::make_unique<PointEnstrophy>(geometry);
}

}  // namespace divfree
