#include "divfree/check/term_survey.hpp"

#include <cmath>
#include <random>

#include <Eigen/Eigenvalues>

namespace divfree {
namespace {

constexpr Index most_points = 8192;
constexpr int width = 5;

Index margin(Index size) { return size < 8 ? 1 : 2; }

/// All inner points, or else a fixed scatter of them.
std::vector<Shape> choose_points(const Grid& grid) {
  Shape inner{1, 1, 1};
  for (int a = 0; a < grid.dimension(); ++a)
    inner.at(a) = std::max<Index>(grid.axes[a].size() - 2 * margin(grid.axes[a].size()), 0);
  std::mt19937_64 random;
  std::vector<Shape> points(std::min(count(inner), most_points));
  for (Index k = 0; k < std::ssize(points); ++k) {
    Index rest = count(inner) > most_points ? static_cast<Index>(random() % count(inner)) : k;
    for (int a = grid.dimension(); a-- > 0; rest /= inner.at(a))
      points[k].at(a) = rest % inner.at(a) + margin(grid.axes[a].size());
  }
  return points;
}

/// For each point, component and axis, the values along that axis. Every rank gets them all.
std::vector<double> gather_windows(const Grid& grid, const Field& u,
                                   const std::vector<Shape>& points) {
  std::vector<double> values;
  for (const Shape& point : points) {
    for (const Slab& component : u) {
      for (int a = 0; a < grid.dimension(); ++a) {
        const Index reach = margin(grid.axes[a].size());
        for (Index offset = -2; offset <= 2; ++offset) {
          Shape at = point;
          at.at(a) += std::clamp(offset, -reach, reach);
          values.push_back(component.planes().contains(at[0]) ? component(at[0], at[1], at[2]) : 0);
        }
      }
    }
  }
  u[0].comm().sum_each(values);
  return values;
}

/// By each stencil, in their order.
std::array<double, 4> derivatives(const Axis& axis, Index i, const double* u) {
  const double* x = &axis.points()[i];
  const auto wide = [](const double* f) { return 8 * (f[1] - f[-1]) - (f[2] - f[-2]); };
  const double central = (u[1] - u[-1]) / (x[1] - x[-1]);
  return {central, margin(axis.size()) == 2 ? wide(u) / wide(x) : central,
          (u[1] - u[0]) / axis.width(i), (u[0] - u[-1]) / axis.width(i)};
}

double root_of_ratio(double part, double whole) { return part > 0 ? std::sqrt(part / whole) : 0; }

}  // namespace

void TermSurvey::add(const Grid& grid, const Field& u) {
  const std::vector<Shape> points = choose_points(grid);
  const std::vector<double> windows = gather_windows(grid, u, points);
  const std::size_t each = std::size_t{width} * dimension_ * dimension_;
  std::array<Products, 4> sums{};
  Index used = 0;
  for (std::size_t k = 0; k < points.size(); ++k) {
    const std::span<const double> own(&windows[k * each], each);
    if (std::isinf(largest_magnitude(own))) continue;
    ++used;
    std::array<std::array<double, 4>, 9> gradient{};
    for (int c = 0; c < dimension_; ++c) {
      for (int a = 0; a < dimension_; ++a)
        gradient.at(3 * c + a) =
            derivatives(grid.axes[a], points[k].at(a), &own[(c * dimension_ + a) * width + 2]);
    }
    for (std::size_t s = 0; s < sums.size(); ++s) {
      for (std::size_t m = 0; m < 81; ++m) sums[s][m] += gradient[m / 9][s] * gradient[m % 9][s];
    }
  }
  // Each frame counts alike, whatever its size.
  double trace = 0;
  for (std::size_t m = 0; m < 9; ++m) trace += sums[0][10 * m];
  if (!std::isnormal(trace)) return;
  points_ += used;
  for (std::size_t s = 0; s < sums.size(); ++s) {
    for (std::size_t m = 0; m < 81; ++m) products_[s][m] += sums[s][m] / trace;
  }
}

bool TermSurvey::is_silent() const { return points_ < 16; }

double TermSurvey::product(const Reading& reading, int a, int b) const {
  const auto term = [&](int axis) { return 3 * reading.components.at(axis) + axis; };
  return reading.factors.at(a) * reading.factors.at(b) *
         products_.at(static_cast<int>(reading.stencil)).at(9 * term(a) + term(b));
}

double TermSurvey::squared_sum(const Reading& reading) const {
  double sum = 0;
  for (int k = 0; k < dimension_ * dimension_; ++k)
    sum += product(reading, k / dimension_, k % dimension_);
  return sum;
}

double TermSurvey::divergence(const Reading& reading) const {
  double gradient = 0;
  for (int c = 0; c < dimension_; ++c) {
    for (int a = 0; a < dimension_; ++a)
      gradient += product({reading.stencil, {c, c, c}, reading.factors}, a, a);
  }
  return root_of_ratio(squared_sum(reading), gradient);
}

double TermSurvey::imbalance(const Reading& reading) const {
  double terms = 0;
  for (int a = 0; a < dimension_; ++a) terms += product(reading, a, a);
  return root_of_ratio(squared_sum(reading), terms);
}

/// With each term scaled to norm 1, the best factors are the lowest eigenvector of their products.
TermSurvey::Reading TermSurvey::best_factors(Stencil stencil) const {
  Reading unit{stencil};
  for (int a = 0; a < dimension_; ++a)
    unit.factors.at(a) = root_of_ratio(product(unit, a, a) > 0 ? 1 : 0, product(unit, a, a));
  Eigen::Matrix3d correlation = Eigen::Matrix3d::Identity();
  for (int k = 0; k < dimension_ * dimension_; ++k) {
    if (const int a = k / dimension_, b = k % dimension_; a != b)
      correlation(a, b) = product(unit, a, b);
  }
  const Eigen::Vector3d lowest = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>()
                                     .computeDirect(correlation)
                                     .eigenvectors()
                                     .col(0);
  Reading best{stencil};
  double first = 0;
  for (int a = 0; a < dimension_; ++a) {
    const double factor = lowest(a) * unit.factors.at(a);
    if (std::abs(lowest(a)) < 0.05 || factor == 0) continue;
    first = first == 0 ? factor : first;
    best.factors.at(a) = factor / first;
  }
  return best;
}

}  // namespace divfree
