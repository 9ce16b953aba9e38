#include "divfree/operators/grid/local_fit.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <Eigen/Cholesky>

namespace divfree {
namespace {

/// The reach is how far from the middle samples are taken, and the width is that of their Gaussian
/// weights. Both are in steps of the half-grid. The reach takes in two layers of samples on the
/// fluid's side of a wall for a linear fit, and three for a quadratic one.
double reach_of(int degree) { return degree == 2 ? 5.2 : 3.2; }
double width_of(int degree) { return degree == 2 ? 2.2 : 1.6; }

double squared_distance(const Shape& a, const Shape& b) {
  Index sum = 0;
  for (int axis = 0; axis < 3; ++axis) sum += (a.at(axis) - b.at(axis)) * (a.at(axis) - b.at(axis));
  return static_cast<double>(sum);
}

Shape centre_of(const Shape& cell) { return {2 * cell[0] + 1, 2 * cell[1] + 1, 2 * cell[2] + 1}; }

}  // namespace

LocalFit::LocalFit(const GridValues& values, const Shape& first, const Shape& second, int degree)
    : values_(values), anchors_{first, second}, degree_(degree) {
  for (int a = 0; a < 3; ++a) middle_.at(a) = (first.at(a) + second.at(a)) / 2;
  for (int a = 0; a < values.dimension(); ++a) {
    origin_.at(a) = values.surface->position(a, middle_.at(a));
    units_.at(a) =
        values.surface->step(a, middle_.at(a) - 1) + values.surface->step(a, middle_.at(a));
  }
}

LocalFit LocalFit::along_side(const GridValues& values, const Shape& cell, int axis, int end,
                              int degree) {
  LocalFit fit(values, centre_of(cell), centre_of(cell), degree);
  fit.side_axis_ = axis;
  fit.side_end_ = end;
  return fit;
}

LocalFit::Terms LocalFit::terms_at(const Point& position) const {
  Point x{};
  for (int a = 0; a < values_.dimension(); ++a)
    x.at(a) = a == side_axis_ ? 0 : (position.at(a) - origin_.at(a)) / units_.at(a);
  if (degree_ == 1) return {1, x[0], x[1], x[2]};
  return {1,           x[0],        x[1],        x[2],        x[0] * x[0],
          x[1] * x[1], x[2] * x[2], x[0] * x[1], x[0] * x[2], x[1] * x[2]};
}

void LocalFit::add_opening(int c, const Point& centre, double area) {
  const Terms terms = terms_at(centre);
  Terms& sums = moments_.at(c) ? *moments_.at(c) : moments_.at(c).emplace();
  for (int t = 0; t < most_terms; ++t) sums.at(t) += area * terms.at(t);
}

std::vector<Shape> LocalFit::connected_cells() const {
  const double reach = reach_of(degree_) + (values_.on_faces ? 1 : 0);
  // The search stays within this many cells, which covers the reach and one further step.
  constexpr Index radius = 5;
  constexpr Shape box{2 * radius + 1, 2 * radius + 1, 2 * radius + 1};
  std::array<bool, box[0] * box[1] * box[2]> seen{};
  std::vector<Shape> cells;
  const auto visit = [&](const Shape& cell) {
    Shape offset{};
    for (int a = 0; a < 3; ++a) offset.at(a) = cell.at(a) - (middle_.at(a) >> 1) + radius;
    if (std::exchange(seen.at(flat(offset, box)), true) ||
        squared_distance(centre_of(cell), middle_) > reach * reach)
      return;
    if (values_.has_cell(cell) && values_.window.is_fluid(cell)) cells.push_back(cell);
  };
  for (const Shape& k : anchors_) {
    for_each_index({(k[0] - 1) >> 1, (k[1] - 1) >> 1, (k[2] - 1) >> 1},
                   {k[0] >> 1, k[1] >> 1, k[2] >> 1}, visit);
  }
  for (std::size_t next = 0; next < cells.size(); ++next) {
    const Shape cell = cells[next];
    for (int a = 0; a < values_.dimension(); ++a) {
      if (a == side_axis_) continue;
      for (const Index step : {-1, 1}) visit(with(cell, a, cell.at(a) + step));
    }
  }
  return cells;
}

std::vector<LocalFit::Sample> LocalFit::samples(int c, const std::vector<Shape>& cells) const {
  std::vector<Shape> places;
  for (const Shape& cell : cells) {
    const Shape centre = centre_of(cell);
    if (!values_.on_faces) places.push_back(centre);
    for (int end = 0; end < 2 && values_.on_faces; ++end) {
      if (c != side_axis_ || end == side_end_)
        places.push_back(with(centre, c, 2 * (cell.at(c) + end)));
    }
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());

  std::vector<Sample> found;
  for (const Shape& k : places) {
    const double distance = squared_distance(k, middle_);
    bool is_stored = distance <= std::pow(reach_of(degree_), 2);
    Shape index{};
    Point position{};
    for (int a = 0; a < values_.dimension(); ++a) {
      const Index i = (k.at(a) >> 1) - (values_.on_faces && a == c ? values_.first_face(a) : 0);
      index.at(a) = values_.grid.axes[a].is_periodic() ? values_.window.wrapped(a, i) : i;
      is_stored = is_stored && Range{0, values_.layout.shapes()[c].at(a)}.contains(index.at(a));
      position.at(a) = values_.surface->position(a, k.at(a));
    }
    if (is_stored && !values_.role_at_obstacle(c, index))
      found.push_back(
          {index, terms_at(position), std::exp(-distance / std::pow(width_of(degree_), 2))});
  }
  return found;
}

void LocalFit::add_flux(SparseRows& rows) const {
  using Vector = Eigen::Matrix<double, most_terms, 1>;
  using View = Eigen::Map<const Vector>;
  const std::vector<Shape> cells = connected_cells();
  std::vector<Sample> near;
  Eigen::LDLT<Eigen::Matrix<double, most_terms, most_terms>> factors;
  for (int c = 0; c < values_.dimension(); ++c) {
    if (!moments_.at(c)) continue;
    if (near.empty() || values_.on_faces) {
      near = samples(c, cells);
      Eigen::Matrix<double, most_terms, most_terms> normal;
      normal.setZero();
      for (const auto& [index, terms, weight] : near)
        normal.noalias() += weight * View(terms.data()) * View(terms.data()).transpose();
      // In a narrow gap the samples leave some terms undetermined. A small penalty makes those 0,
      // and it is larger for the quadratic terms. The constant has none, so uniform flow is exact.
      const double total = normal(0, 0);
      for (int t = 1; t < most_terms; ++t) normal(t, t) += total * (t < 4 ? 1e-6 : 1e-4);
      factors.compute(normal);
    }
    const Vector coefficients = factors.solve(View(moments_.at(c)->data()));
    for (const auto& [index, terms, weight] : near) {
      const double share = weight * coefficients.dot(View(terms.data()));
      if (c == side_axis_ && !values_.on_faces) {
        values_.add_side_value(rows, c, side_end_, index, share);
      } else {
        values_.add(rows, c, index, share);
      }
    }
  }
}

}  // namespace divfree
