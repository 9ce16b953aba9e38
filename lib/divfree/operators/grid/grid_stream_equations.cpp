#include <algorithm>
#include <cmath>

#include "divfree/operators/grid/grid_values.hpp"
#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/stream_equations.hpp"

namespace divfree {
namespace {

/// The weight of a flux that is only estimated. It settles what the others leave free, such as the
/// constant in a solid, and is too small to disturb them.
constexpr double faint_weight = 1e-9;

/// The line from one point of ψ to the next.
struct Link {
  enum class Flux { known, estimated, outside };
  Flux flux = Flux::known;
  /// The values, and their weights, that give the mean velocity across the link. There are none at
  /// a wall or in a solid.
  std::vector<std::pair<Shape, double>> terms;
};

class GridLinks {
public:
  GridLinks(const Domain& domain, Scheme scheme, const Slab* states)
      : grid_(domain.grid()),
        window_(domain, states),
        on_corners_(has_potential_on_corners(scheme)) {}

  [[nodiscard]] const std::vector<double>& positions(int a) const {
    return on_corners_ ? grid_.axes[a].edges() : grid_.axes[a].points();
  }

  /// The link that starts at a point and runs along axis a.
  [[nodiscard]] Link operator()(const Shape& point, int a) const {
    const int b = 1 - a;
    // A link between corners has a cell on each side. Any other has one at each end.
    const std::array cells = on_corners_
                                 ? std::array{with(point, b, window_.wrapped(b, point.at(b) - 1)),
                                              with(point, b, window_.wrapped(b, point.at(b)))}
                                 : std::array{point, with(point, a, point.at(a) + 1)};
    if (window_[cells[0]] == CellState::outside || window_[cells[1]] == CellState::outside)
      return {Link::Flux::outside, {}};
    Link link;
    for (const Shape& cell : cells) {
      if (window_.is_fluid(cell)) link.terms.emplace_back(cell, 0.5);
    }
    if (!on_corners_) {
      if (link.terms.size() == 1) link.flux = Link::Flux::estimated;
      return link;
    }
    const Axis& across = grid_.axes[b];
    const bool on_side = !across.is_periodic() && point.at(b) % across.size() == 0;
    if (link.terms.size() < 2 || (on_side && is_wall(across.sides.at(point.at(b) == 0 ? 0 : 1))))
      return {};
    if (grid_.location == Location::faces) return through_face(point, b);
    if (on_side) link.flux = Link::Flux::estimated;
    return link;
  }

private:
  [[nodiscard]] Link through_face(const Shape& corner, int b) const {
    const Axis& axis = grid_.axes[b];
    const Index stored = grid_.component_shape(b).at(b);
    const Index face = corner.at(b) - (axis.faces == Faces::high ? 1 : 0);
    if (axis.is_periodic() || (face >= 0 && face < stored))
      return {Link::Flux::known, {{with(corner, b, (face + stored) % stored), 1}}};
    // A face on an open side that is not stored gets a linear extrapolation from the next two.
    const Index inward = face < 0 ? 1 : -1;
    return {Link::Flux::estimated,
            {{with(corner, b, face + inward), 2}, {with(corner, b, face + 2 * inward), -1}}};
  }

  const Grid& grid_;
  StateWindow window_;
  bool on_corners_;
};

}  // namespace

StreamEquations stream_equations(const Domain& domain, Scheme scheme, const Slab* states) {
  const Grid& grid = domain.grid();
  const Shape shape = potential_shape(grid, scheme);
  StreamEquations out{shape, {domain.comm(), grid.component_shapes()}};
  const GridLinks links(domain, scheme, states);
  const std::vector<CurlTerm> curl = curl_terms(curl_directions(grid));
  const Range own = FlatLayout(domain.comm(), {shape}).own();
  for (Index p = own.begin; p < own.end; ++p) {
    const Shape point{p / shape[1], p % shape[1], 0};
    bool has_value = false;
    for (const auto& [from, b, a, sign] : curl) {
      const Index i = point.at(a);
      has_value =
          has_value || (i > 0 && links(with(point, a, i - 1), a).flux != Link::Flux::outside);
      if (i + 1 == shape.at(a)) continue;
      const Link link = links(point, a);
      has_value = has_value || link.flux != Link::Flux::outside;
      const double length = links.positions(a)[i + 1] - links.positions(a)[i];
      const double width = (links.positions(b)[std::min(point.at(b) + 1, shape.at(b) - 1)] -
                            links.positions(b)[std::max<Index>(point.at(b) - 1, 0)]) /
                           2;
      // Stokes's ψ differs by r times the planar flux, and its energy is that of ∇ψ over r.
      const double radius = is_radius(grid, a)   ? links.positions(a)[i] + length / 2
                            : is_radius(grid, b) ? links.positions(b)[point.at(b)]
                                                 : 1;
      const double divisor = is_radius(grid, b) ? std::max(radius, width / 2) : radius;
      const double root =
          std::sqrt(width / length / divisor * (link.flux == Link::Flux::known ? 1 : faint_weight));
      out.differences.add(p, -root);
      out.differences.add(p + (a == 0 ? shape[1] : 1), root);
      for (const auto& [index, weight] : link.terms) {
        out.fluxes.add(out.flow.number(b, index[0] * out.flow.shapes()[b][1] + index[1]),
                       root * sign * radius * length * weight);
      }
      out.end_equation();
    }
    if (p == 0) out.set_to_zero(p);
    if (has_value) out.to_points.add(p, 1);
    out.to_points.end_row();
  }
  return out;
}

}  // namespace divfree
