#include "divfree/check/term_survey.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include <Eigen/Eigenvalues>

namespace divfree {
namespace {

/// A sample of this size gives a norm to about 1%, and costs a fraction of a millisecond.
constexpr Index sample_size = 8192;
/// Fewer points than this could make the terms cancel by chance.
constexpr Index fewest_points = 16;
/// The ranks exchange the values of this many points at once, which then stay in the cache.
constexpr Index block_size = 256;

/// The widest stencil reads a window of values that reaches this far to each side of its point.
constexpr int reach = 2;
constexpr int window_size = 2 * reach + 1;
using ByStencil = std::array<double, 4>;
using Products = std::array<std::array<ByStencil, 9>, 9>;

/// How far points stay from the ends of an axis. A short axis does without the widest stencil, or
/// too few of its points would be left.
Index margin(const Axis& axis) { return axis.size() < 8 ? 1 : reach; }

/// All the points within the margins, or `most` of them at random if there are more.
std::vector<Shape> choose_points(const Grid& grid, Index most, Index seed) {
  Shape first{0, 0, 0};
  Shape inner{1, 1, 1};
  for (int a = 0; a < grid.dimension(); ++a) {
    first.at(a) = margin(grid.axes[a]);
    inner.at(a) = std::max<Index>(grid.axes[a].size() - 2 * first.at(a), 0);
  }
  std::vector<Shape> points;
  points.reserve(std::min(count(inner), most));
  if (count(inner) <= most) {
    for (Index i = 0; i < inner[0]; ++i) {
      for (Index j = 0; j < inner[1]; ++j) {
        for (Index k = 0; k < inner[2]; ++k)
          points.push_back({first[0] + i, first[1] + j, first[2] + k});
      }
    }
    return points;
  }
  std::mt19937_64 random(seed);
  while (std::ssize(points) < most) {
    Shape& point = points.emplace_back(first);
    // This scales 32 random bits to the range, which is quicker than a division.
    for (int a = 0; a < grid.dimension(); ++a)
      point.at(a) += static_cast<Index>(((random() >> 32) * inner.at(a)) >> 32);
  }
  return points;
}

/// Gives every rank the window of each point, component and axis, in that order. Collective.
template <int dimension>
void gather_windows(const Grid& grid, const Field& u, std::span<const Shape> points,
                    std::vector<double>& windows) {
  windows.resize(points.size() * dimension * dimension * window_size);
  double* next = windows.data();
  for (const Shape& point : points) {
    for (int c = 0; c < dimension; ++c) {
      const Shape& shape = u[c].shape();
      const Shape strides{shape[1] * shape[2], shape[2], 1};
      const Range planes = u[c].planes();
      const double* values = u[c].values().data();
      const Index centre =
          (point[0] - planes.begin) * strides[0] + point[1] * strides[1] + point[2];
      for (int a = 0; a < dimension; ++a) {
        const Index limit = margin(grid.axes[a]);
        for (Index place = -reach; place <= reach; ++place) {
          const Index offset = std::clamp(place, -limit, limit);
          const bool is_own = planes.contains(a == 0 ? point[0] + offset : point[0]);
          *next++ = is_own ? values[centre + offset * strides[a]] : 0;
        }
      }
    }
  }
  u[0].comm().sum_each(windows);
}

/// The difference of each stencil, not yet divided by a length. `f` points at a window's centre.
ByStencil differences(const double* f, bool is_wide) {
  const double central = f[1] - f[-1];
  return {central, is_wide ? 8 * central - (f[2] - f[-2]) : central, f[1] - f[0], f[0] - f[-1]};
}

/// For each point of an axis within the margins, the factors that turn differences into
/// derivatives. On a sphere those are on Mercator's map, which stretches a latitude by 1 / cos φ.
std::vector<ByStencil> inverse_lengths(const Axis& axis, const Metric& metric) {
  std::vector<ByStencil> factors(axis.size());
  for (Index i = margin(axis); i < axis.size() - margin(axis); ++i) {
    const ByStencil lengths = differences(&axis.points()[i], margin(axis) == reach);
    factors[i] = {1 / lengths[0], 1 / lengths[1], 1 / axis.width(i), 1 / axis.width(i)};
    if (!metric.is_sphere() || axis.direction() != metric.curved_direction) continue;
    for (double& factor : factors[i]) factor *= std::cos(axis.points()[i] * degree);
  }
  return factors;
}

struct FrameSums {
  Products products{};
  Index points = 0;
  std::array<double, 3> values{};
  double squares = 0;

  [[nodiscard]] double varying_share() const {
    const double of_mean = values[0] * values[0] + values[1] * values[1] + values[2] * values[2];
    return 1 - of_mean / static_cast<double>(points) / squares;
  }
};

template <int dimension>
FrameSums sum_products(const Grid& grid, const Field& u, std::span<const Shape> points) {
  constexpr int derivatives = dimension * dimension;
  std::array<std::vector<ByStencil>, dimension> factors;
  for (int a = 0; a < dimension; ++a) factors[a] = inverse_lengths(grid.axes[a], grid.metric);
  FrameSums sums;
  std::vector<double> windows;
  for (Index begin = 0; begin < std::ssize(points); begin += block_size) {
    const auto block = points.subspan(begin, std::min(block_size, std::ssize(points) - begin));
    gather_windows<dimension>(grid, u, block, windows);
    const double* window = windows.data();
    for (const Shape& point : block) {
      std::array<ByStencil, derivatives> gradient{};
      const double* first_window = window;
      double total = 0;
      for (int i = 0; i < derivatives; ++i, window += window_size) {
        const int a = i % dimension;
        ByStencil change = differences(window + reach, margin(grid.axes[a]) == reach);
        if (grid.axes[a].faces == Faces::high) std::swap(change[2], change[3]);
        for (std::size_t s = 0; s < change.size(); ++s)
          gradient[i][s] = change[s] * factors[a][point[a]][s];
        // Between them, these stencils read every value of the window.
        total += gradient[i][1] + gradient[i][2] + gradient[i][3];
      }
      if (!std::isfinite(total)) continue;
      ++sums.points;
      for (int c = 0; c < dimension; ++c) {
        const double value = first_window[c * dimension * window_size + reach];
        sums.values[c] += value;
        sums.squares += value * value;
      }
      for (int i = 0; i < derivatives; ++i) {
        for (int j = i; j < derivatives; ++j) {
          for (std::size_t s = 0; s < gradient[i].size(); ++s)
            sums.products[i][j][s] += gradient[i][s] * gradient[j][s];
        }
      }
    }
  }
  return sums;
}

double root_of_ratio(double part, double whole) { return part > 0 ? std::sqrt(part / whole) : 0; }

}  // namespace

TermSurvey::TermSurvey(int dimension, Index frames)
    : dimension_(dimension), points_per_frame_(sample_size / std::max<Index>(frames, 1)) {}

void TermSurvey::add(const Grid& grid, const Field& u) {
  // A single term has no other to cancel against.
  if (dimension_ < 2) return;
  const std::vector<Shape> points = choose_points(grid, points_per_frame_, frames_seen_++);
  const FrameSums sums =
      dimension_ == 2 ? sum_products<2>(grid, u, points) : sum_products<3>(grid, u, points);
  add_products(sums.products, sums.points, sums.varying_share());
}

void TermSurvey::add(std::span<const Gradient> gradients, double varying_share) {
  Products products{};
  for (const Gradient& gradient : gradients) {
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      for (std::size_t j = i; j < gradient.size(); ++j) {
        for (double& sum : products[i][j]) sum += gradient[i] * gradient[j];
      }
    }
  }
  add_products(products, std::ssize(gradients), varying_share);
}

void TermSurvey::add_products(const Products& products, Index points, double varying_share) {
  // Dividing by the squared norm of its gradient makes each frame count alike, whatever its size.
  double norm = 0;
  for (std::size_t i = 0; i < products_.size(); ++i) norm += products[i][i][0];
  if (!std::isnormal(norm)) return;
  points_used_ += points;
  varying_share_ = std::max(varying_share_, varying_share);
  for (std::size_t i = 0; i < products_.size(); ++i) {
    for (std::size_t j = i; j < products_.size(); ++j) {
      for (std::size_t s = 0; s < products_[i][j].size(); ++s)
        products_[i][j][s] += products[i][j][s] / norm;
    }
  }
}

bool TermSurvey::is_silent() const { return points_used_ < fewest_points; }

double TermSurvey::variation() const { return std::sqrt(varying_share_); }

double TermSurvey::product(Stencil stencil, int i, int j) const {
  return products_.at(std::min(i, j)).at(std::max(i, j)).at(static_cast<int>(stencil));
}

double TermSurvey::product(const Reading& reading, int a, int b) const {
  const int i = dimension_ * reading.components.at(a) + a;
  const int j = dimension_ * reading.components.at(b) + b;
  return reading.factors.at(a) * reading.factors.at(b) * product(reading.stencil, i, j);
}

double TermSurvey::squared_divergence(const Reading& reading) const {
  double sum = 0;
  for (int a = 0; a < dimension_; ++a) {
    for (int b = 0; b < dimension_; ++b) sum += product(reading, a, b);
  }
  return sum;
}

double TermSurvey::divergence(const Reading& reading) const {
  double gradient = 0;
  for (int c = 0; c < dimension_; ++c) {
    for (int a = 0; a < dimension_; ++a)
      gradient += product({reading.stencil, {c, c, c}, reading.factors}, a, a);
  }
  return root_of_ratio(squared_divergence(reading), gradient);
}

double TermSurvey::imbalance(const Reading& reading) const {
  double terms = 0;
  for (int a = 0; a < dimension_; ++a) terms += product(reading, a, a);
  return root_of_ratio(squared_divergence(reading), terms);
}

double TermSurvey::curl(Stencil stencil) const {
  double squared_curl = 0;
  double gradient = 0;
  for (int c = 0; c < dimension_; ++c) {
    for (int a = 0; a < dimension_; ++a) {
      const int i = dimension_ * c + a;
      gradient += product(stencil, i, i);
      squared_curl += product(stencil, i, i) - product(stencil, i, dimension_ * a + c);
    }
  }
  return root_of_ratio(squared_curl, gradient);
}

int TermSurvey::patterns(const Reading& reading) const {
  // Cholesky's elimination, with the largest derivative first, takes out one pattern in each step.
  const int size = dimension_ * dimension_;
  std::array<Gradient, 9> rest{};
  double terms = 0;
  for (int a = 0; a < dimension_; ++a) terms += product(reading, a, a);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < size; ++j) {
      rest[i][j] = reading.factors.at(i / dimension_) * reading.factors.at(j / dimension_) *
                   product(reading.stencil, i, j);
    }
  }
  const double least_pattern = std::abs(squared_divergence(reading)) + 0.02 * terms;
  for (int found = 0; found < size; ++found) {
    int k = 0;
    for (int i = 1; i < size; ++i) k = rest[i][i] > rest[k][k] ? i : k;
    const Gradient pivot = rest[k];
    if (pivot[k] <= least_pattern) return found;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) rest[i][j] -= pivot[i] * pivot[j] / pivot[k];
    }
  }
  return size;
}

TermSurvey::Reading TermSurvey::best_factors(Stencil stencil) const {
  // With each term scaled to norm 1, the best factors are the lowest eigenvector of the terms'
  // products. A term whose entry in that unit vector is under this takes no part in the cancelling.
  constexpr double least_part = 0.05;
  Reading unit{stencil};
  for (int a = 0; a < dimension_; ++a) {
    const double square = product(unit, a, a);
    unit.factors.at(a) = square > 0 ? 1 / std::sqrt(square) : 0;
  }
  Eigen::Matrix3d correlation = Eigen::Matrix3d::Identity();
  for (int a = 0; a < dimension_; ++a) {
    for (int b = 0; b < a; ++b) correlation(a, b) = correlation(b, a) = product(unit, a, b);
  }
  const Eigen::Vector3d lowest = Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>()
                                     .computeDirect(correlation)
                                     .eigenvectors()
                                     .col(0);
  Reading best{stencil};
  double first = 0;
  for (int a = 0; a < dimension_; ++a) {
    const double factor = lowest(a) * unit.factors.at(a);
    if (std::abs(lowest(a)) < least_part || factor == 0) continue;
    first = first == 0 ? factor : first;
    best.factors.at(a) = factor / first;
  }
  return best;
}

}  // namespace divfree
