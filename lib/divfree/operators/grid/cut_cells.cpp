#include "divfree/operators/grid/cut_cells.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "divfree/operators/grid/radial_axis.hpp"
#include "divfree/operators/grid/wall_level.hpp"

namespace divfree {
namespace {

Index outward(int end) { return end == 0 ? -1 : 1; }

/// The image of `k` in the plane through `mirror` that is normal to an axis.
Shape mirrored(const Shape& k, const Shape& mirror, int axis) {
  return with(k, axis, 2 * mirror.at(axis) - k.at(axis));
}

}  // namespace

CutCells::CutCells(const GridValues& values, int degree)
    : values_(values), surface_(*values.surface), degree_(degree) {
  for (int a = 0; a < values.dimension(); ++a) {
    const Axis& axis = values.grid.axes[a];
    const AxisOperator& op = values.axes[a];
    if (is_radius(values.grid, a)) ring_areas_ = op.area.transposed().row_sums();
    rows_.at(a).resize(axis.size() + 1);
    for (Index row = 0; row < op.rows(); ++row) {
      std::array<Index, 2> anchors{};
      if (values.balances_corners) {
        anchors.fill(2 * (row + (axis.is_periodic() || is_wall(axis.sides[0]) ? 0 : 1)));
      } else {
        const auto cells = op.area.row(row);
        anchors = {2 * cells.front().column + 1,
                   2 * (op.tangential_repeats ? cells.front() : cells.back()).column + 1};
      }
      anchors_.at(a).push_back(anchors);
      for (Index k = anchors[0]; k <= anchors[1]; k += 2) rows_.at(a)[k / 2] = row;
    }
    // Nodes lie on the sides, and so have nothing beyond them.
    const Index beyond = values.grid.location == Location::nodes ? 0 : 1;
    limits_.at(a) = {std::max<Index>(anchors_.at(a).front()[0] - beyond, 0),
                     std::min(anchors_.at(a).back()[1] + beyond, 2 * axis.size())};
    if (axis.is_periodic())
      limits_.at(a) = {std::numeric_limits<Index>::min(), std::numeric_limits<Index>::max()};
  }
  for (int a = values.dimension(); a < 3; ++a) {
    anchors_.at(a) = {{1, 1}};
    limits_.at(a) = {1, 1};
  }
}

bool CutCells::is_inside(const Shape& k) const {
  for (int a = 0; a < values_.dimension(); ++a) {
    if (k.at(a) < limits_.at(a)[0] || k.at(a) > limits_.at(a)[1]) return false;
  }
  return true;
}

Shape CutCells::cell_at(const Shape& k) const {
  Shape cell{};
  for (int a = 0; a < values_.dimension(); ++a)
    cell.at(a) = values_.window.wrapped(a, k.at(a) >> 1);
  return cell;
}

Shape CutCells::row_of(const Shape& anchor) const {
  Shape row{};
  for (int a = 0; a < values_.dimension(); ++a) {
    const Index i = anchor.at(a) >> 1;
    row.at(a) = rows_.at(a)[values_.grid.axes[a].is_periodic() ? values_.window.wrapped(a, i) : i];
  }
  return row;
}

/// Visits the places within the limits that differ from k by one along every axis but the skipped
/// one. With no axis skipped, those are the corners of an anchor, or the anchors round a corner.
template <class Visit>
void CutCells::for_each_neighbour(const Shape& k, int skipped_axis, const Visit& visit) const {
  for (int choice = 0; choice < 1 << values_.dimension(); ++choice) {
    if (skipped_axis >= 0 && (choice >> skipped_axis & 1) != 0) continue;
    Shape other = k;
    for (int a = 0; a < values_.dimension(); ++a)
      other.at(a) += a == skipped_axis ? 0 : outward(choice >> a & 1);
    if (is_inside(other)) visit(other);
  }
}

/// Whether any point near an anchor passes a test. The near points are those that decide the sign
/// of the level at this anchor and at the next ones.
bool CutCells::is_near(const Shape& anchor, bool (*test)(CellState)) const {
  Shape low{};
  Shape high{};
  for (int a = 0; a < values_.dimension(); ++a) {
    low.at(a) = (anchor.at(a) - 3) >> 1;
    high.at(a) = (anchor.at(a) + 2) >> 1;
  }
  bool is_found = false;
  for_each_index(low, high,
                 [&](const Shape& cell) { is_found = is_found || test(values_.window[cell]); });
  return is_found;
}

std::optional<Shape> CutCells::owner(const Octant& octant) const {
  if (surface_.level(octant.anchor) > 0) return octant.anchor;
  std::optional<Shape> best;
  std::tuple<Index, double> best_rank;
  for_each_neighbour(octant.corner, -1, [&](const Shape& other) {
    const double level = surface_.level(other);
    if (level <= 0) return;
    // The nearest anchor wins, and then the one deepest in the fluid. Between equals a slight
    // preference by direction decides, so that neither rounding nor the stored order of axes does.
    Index steps = 0;
    double preference = 1;
    for (int a = 0; a < values_.dimension(); ++a) {
      if (other.at(a) == octant.anchor.at(a)) continue;
      ++steps;
      preference += 1e-6 * (1 << values_.grid.axes[a].direction());
    }
    const std::tuple rank(-steps, level * preference);
    if (!best || rank > best_rank) std::tie(best, best_rank) = std::pair(other, rank);
  });
  return best;
}

double CutCells::girth(int axis, double position) const {
  const Grid& grid = values_.grid;
  if (!is_radius(grid, axis)) return 1;
  return grid.metric.volume(grid.axes[axis].edges()[0] + (position - surface_.position(axis, 0)));
}

double CutCells::extent(int axis, Index k) const {
  const double step = surface_.step(axis, k);
  return step * girth(axis, surface_.position(axis, k) + step / 2);
}

/// The share of fluid is taken to rise linearly as the wall crosses the octant.
double CutCells::fluid_volume(const Octant& octant) const {
  double volume = 1;
  for (int a = 0; a < values_.dimension(); ++a)
    volume *= extent(a, std::min(octant.anchor.at(a), octant.corner.at(a)));
  double low = INFINITY;
  double high = -INFINITY;
  Shape first{};
  Shape last{};
  for (int a = 0; a < 3; ++a)
    std::tie(first.at(a), last.at(a)) = std::minmax(octant.anchor.at(a), octant.corner.at(a));
  for_each_index(first, last, [&](const Shape& k) {
    low = std::min(low, surface_.level(k));
    high = std::max(high, surface_.level(k));
  });
  return high <= 0 ? 0 : low >= 0 ? volume : volume * high / (high - low);
}

bool CutCells::is_whole(const Shape& anchor, int c, int end) const {
  const Shape middle = with(anchor, c, anchor.at(c) + outward(end));
  const Shape next = with(anchor, c, anchor.at(c) + 2 * outward(end));
  if (values_.balances_corners ? is_inside(next) && surface_.level(next) <= 0
                               : !values_.window.is_fluid(cell_at(next)))
    return false;
  Shape low = is_inside(middle) ? middle : anchor;
  bool is_open = surface_.level(low) > 0;
  Shape high = low;
  for (int a = 0; a < values_.dimension(); ++a) {
    low.at(a) -= a == c ? 0 : 1;
    high.at(a) += a == c ? 0 : 1;
  }
  for_each_index(low, high, [&](const Shape& k) {
    is_open = is_open && (!is_inside(k) || surface_.level(k) >= 0);
  });
  return is_open;
}

void CutCells::add_whole_face(const Shape& anchor, int c, int end, Balance& sum) const {
  const Shape next = with(anchor, c, anchor.at(c) + 2 * outward(end));
  SparseRows& rows = is_inside(next) ? sum.inner : sum.sides.at(c).at(end);
  if (is_inside(next)) sum.neighbours.push_back(row_of(next));
  double whole_area = 0;
  for_each_neighbour(anchor, c, [&](const Shape& corner) {
    auto area = static_cast<double>(outward(end));
    for (int a = 0; a < values_.dimension(); ++a)
      area *= a == c ? 1 : extent(a, std::min(anchor.at(a), corner.at(a)));
    whole_area += area;
    const Shape centre = with(corner, c, anchor.at(c) + outward(end));
    if (!values_.balances_corners || !is_inside(centre)) return;
    values_.add(rows, c, cell_at(centre), area * girth(c, surface_.position(c, centre.at(c))));
  });
  if (values_.balances_corners) return;
  // The row beyond the face may be a plain one, for which a ring has the scheme's area.
  if (const int radius = values_.grid.curved_axis(); !ring_areas_.empty() && radius != c)
    whole_area = static_cast<double>(outward(end)) * ring_areas_[cell_at(anchor).at(radius)];
  values_.add_face(rows, c, end, cell_at(anchor), whole_area);
}

std::optional<Shape> CutCells::nearest_fluid_on_side(const Octant& octant, int c, int end) const {
  const Shape& point = values_.balances_corners ? octant.corner : octant.anchor;
  const Shape own{point[0] >> 1, point[1] >> 1, point[2] >> 1};
  Shape low = with(own, c, end * (values_.grid.axes[c].size() - 1));
  Shape high = low;
  for (int a = 0; a < values_.dimension(); ++a) {
    low.at(a) -= a == c ? 0 : 1;
    high.at(a) += a == c ? 0 : 1;
  }
  std::optional<Shape> best;
  std::tuple<Index, double> best_rank;
  for_each_index(low, high, [&](const Shape& cell) {
    const Shape k{2 * cell[0] + 1, 2 * cell[1] + 1, 2 * cell[2] + 1};
    Index steps = 0;  // The distance from the middle of the octant, in quarters of a cell.
    for (int a = 0; a < 3; ++a)
      steps += a == c ? 0 : std::abs(2 * k.at(a) - octant.anchor.at(a) - octant.corner.at(a));
    if (!values_.window.is_fluid(cell) || !values_.has_cell(cell)) return;
    const std::tuple rank(-steps, surface_.level(k));
    if (!best || rank > best_rank) std::tie(best, best_rank) = std::pair(cell, rank);
  });
  return best;
}

/// Adds the flux through one face of an octant, unless the face is inside the control volume or
/// part of a whole face. An octant has two faces normal to axis c: one at its corner, and one at
/// its anchor.
void CutCells::add_octant_face(const Shape& anchor, const Octant& octant, int c, bool at_corner,
                               Fits& fits, Balance& sum) const {
  const Octant across = at_corner
                            ? Octant{mirrored(octant.anchor, octant.corner, c), octant.corner}
                            : Octant{octant.anchor, mirrored(octant.corner, octant.anchor, c)};
  const bool on_side = !is_inside(across.anchor) || !is_inside(across.corner);
  const std::optional<Shape> other = on_side ? std::nullopt : owner(across);
  if (!on_side && (!other || other == anchor)) return;
  const int end = (octant.corner.at(c) > octant.anchor.at(c)) == at_corner ? 1 : 0;
  if (octant.anchor == anchor && is_whole(anchor, c, end)) return;

  Shape first{};
  for (int a = 0; a < 3; ++a) first.at(a) = std::min(octant.anchor.at(a), octant.corner.at(a));
  first.at(c) += end;
  const std::array tangents{(c + 1) % values_.dimension(), (c + 2) % values_.dimension()};
  std::array<double, 4> levels{};
  for (int corner = 0; corner < 4; ++corner) {
    Shape k = first;
    for (int t = 0; t + 1 < values_.dimension(); ++t) k.at(tangents.at(t)) += corner >> t & 1;
    levels.at(corner) = surface_.level(k);
  }
  const Opening opening = opening_of(levels);
  if (opening.share < 1e-8) return;  // A wall through the face's corners leaves only rounding.
  double area = static_cast<double>(outward(end)) * opening.share;
  Point centre{};
  centre.at(c) = surface_.position(c, first.at(c));
  for (int t = 0; t + 1 < values_.dimension(); ++t) {
    const int a = tangents.at(t);
    area *= surface_.step(a, first.at(a));
    centre.at(a) =
        surface_.position(a, first.at(a)) + opening.centre.at(t) * surface_.step(a, first.at(a));
  }
  for (int a = 0; a < values_.dimension(); ++a) area *= girth(a, centre.at(a));

  if (!on_side) {
    fits.try_emplace(*other, values_, anchor, *other, degree_)
        .first->second.add_opening(c, centre, area);
  } else if (values_.grid.axes[c].sides.at(end) == Side::fixed) {
    const std::optional<Shape> cell = nearest_fluid_on_side(octant, c, end);
    if (!cell) return;
    LocalFit fit = LocalFit::along_side(values_, *cell, c, end, degree_);
    fit.add_opening(c, centre, area);
    fit.add_flux(sum.sides.at(c).at(end));
  } else if (values_.grid.axes[c].sides.at(end) == Side::open) {
    LocalFit fit(values_, anchor, anchor, degree_);
    fit.add_opening(c, centre, area);
    fit.add_flux(sum.sides.at(c).at(end));
  }
}

void CutCells::add_anchor(const Shape& anchor, Balance& sum) const {
  for (int c = 0; c < values_.dimension(); ++c) {
    for (const int end : {0, 1}) {
      if (is_whole(anchor, c, end)) add_whole_face(anchor, c, end, sum);
    }
  }
  Fits fits;
  for_each_neighbour(anchor, -1, [&](const Shape& corner) {
    for_each_neighbour(corner, -1, [&](const Shape& other) {
      const Octant octant{other, corner};
      if (owner(octant) != anchor) return;
      sum.volume += fluid_volume(octant);
      for (int c = 0; c < values_.dimension(); ++c) {
        for (const bool at_corner : {true, false})
          add_octant_face(anchor, octant, c, at_corner, fits, sum);
      }
    });
  });
  for (const auto& [other, fit] : fits) {
    fit.add_flux(sum.inner);
    sum.neighbours.push_back(row_of(other));
  }
}

std::optional<CutCells::Balance> CutCells::balance(const Shape& row) const {
  // A row has several anchors where a held node has joined its neighbour.
  Shape first{};
  Shape extra{};
  for (int a = 0; a < 3; ++a) {
    const auto [low, high] = anchors_.at(a)[row.at(a)];
    first.at(a) = low;
    extra.at(a) = (high - low) / 2;
  }
  const auto for_each_anchor = [&](const auto& visit) {
    for_each_index({}, extra, [&](const Shape& i) {
      visit(Shape{first[0] + 2 * i[0], first[1] + 2 * i[1], first[2] + 2 * i[2]});
    });
  };
  bool is_touched = false;
  for_each_anchor(
      [&](const Shape& anchor) { is_touched = is_touched || is_near(anchor, is_behind_wall); });
  if (!is_touched) return std::nullopt;

  Balance sum;
  for_each_anchor([&](const Shape& anchor) {
    if (!is_near(anchor, [](CellState state) { return !is_behind_wall(state); }) ||
        surface_.level(anchor) <= 0)
      return;
    sum.leaves_mask = sum.leaves_mask ||
                      is_near(anchor, [](CellState state) { return state == CellState::outside; });
    add_anchor(anchor, sum);
  });
  return sum;
}

}  // namespace divfree
