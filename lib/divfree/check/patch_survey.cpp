#include "divfree/check/patch_survey.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <span>
#include <utility>

#include <Eigen/Cholesky>

#include "divfree/arrays/tensor_product.hpp"
#include "divfree/geometry/point_tree.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using Sample = PatchSurvey::Sample;

constexpr Index patches_per_frame = 128;
/// A frame must hold this many separate patches, or their terms could cancel by chance.
constexpr Index fewest_separate_patches = 8;
/// Patches grow until noise is under this share of the squared terms.
constexpr double harmless_noise = 0.005;
/// If noise is over this share of the values' variance, or of the squared terms, they tell nothing.
constexpr double hopeless_noise = 0.25;

double sample_size(int dimension) { return dimension == 2 ? 16384 : 32768; }
/// The smallest patch has several points for each coefficient of a quadratic.
Index smallest_patch(int dimension) { return dimension == 2 ? 24 : 60; }

/// The kth number of a sequence that fills [0, 1) evenly and has no period.
double scattered(Index k) { return std::fmod(static_cast<double>(k) * std::numbers::phi, 1); }

/// Calls `keep(p, place)` for this rank's points of a coarser lattice, which has about `share` of a
/// grid's points.
template <class Keep>
void thin_grid(const Slab& values, int dimension, double share, const Keep& keep) {
  const Shape& shape = values.shape();
  const auto stride = static_cast<Index>(std::ceil(std::pow(share, -1.0 / dimension) - 1e-9));
  Shape step{};
  for (int a = 0; a < 3; ++a) step.at(a) = std::max<Index>(std::min(stride, shape.at(a) / 8), 1);
  const Range planes = values.planes();
  Point place{};
  for (Index i = 0; i < planes.end; i += step[0], ++place[0]) {
    if (i < planes.begin) continue;
    place[1] = 0;
    for (Index j = 0; j < shape[1]; j += step[1], ++place[1]) {
      place[2] = 0;
      for (Index k = 0; k < shape[2]; k += step[2], ++place[2])
        keep(((i - planes.begin) * shape[1] + j) * shape[2] + k, place);
    }
  }
}

struct PatchFit {
  TermSurvey::Gradient gradient{};
  /// The variance that noise of variance 1 gives a derivative along each axis.
  Point amplification{};
  /// The mean square of what the quadratic leaves of each component.
  Point residual{};
};

/// Nothing comes of a patch whose points do not determine a quadratic. The first is its centre,
/// and the last is the furthest from that.
std::optional<PatchFit> fit_patch(std::span<const Sample> samples, int dimension,
                                  const std::vector<PointTree::Neighbour>& patch) {
  const Sample& centre = samples[patch.front().second];
  Point extent{};
  for (const auto& [distance, k] : patch) {
    for (int a = 0; a < dimension; ++a)
      extent[a] = std::max(extent[a], std::abs(samples[k].position[a] - centre.position[a]));
  }
  if (std::ranges::count(extent, 0.0) > 3 - dimension) return std::nullopt;

  const int size = (dimension + 1) * (dimension + 2) / 2;
  Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(size, size);
  std::array<std::array<double, 10>, 3> moments{};
  Point squares{};
  for (const auto& [distance, k] : patch) {
    std::array<double, 10> basis{1};
    int next = dimension + 1;
    for (int a = 0; a < dimension; ++a) {
      basis[1 + a] = (samples[k].position[a] - centre.position[a]) / extent[a];
      for (int b = 0; b <= a; ++b) basis[next++] = basis[1 + a] * basis[1 + b];
    }
    const double radius = distance / patch.back().first;
    const double weight = (1 - radius * radius) * (1 - radius * radius);
    for (int j = 0; j < size; ++j) {
      double* column = &normal(0, j);
      for (int i = j; i < size; ++i) column[i] += weight * basis[i] * basis[j];
    }
    for (int c = 0; c < dimension; ++c) {
      const double value = samples[k].value[c] - centre.value[c];
      squares[c] += weight * value * value;
      for (int i = 0; i < size; ++i) moments[c][i] += weight * basis[i] * value;
    }
  }
  const Eigen::LLT<Eigen::MatrixXd> factors(normal);
  if (factors.info() != Eigen::Success) return std::nullopt;
  const Eigen::MatrixXd inverse = factors.solve(Eigen::MatrixXd::Identity(size, size));

  // A whole patch has a condition of about 8, and half of one a few hundred.
  constexpr double worst_condition = 1e3;
  const double total_weight = normal(0, 0);
  PatchFit fit;
  for (int c = 0; c < dimension; ++c) {
    if (!(inverse(1 + c, 1 + c) * total_weight < worst_condition)) return std::nullopt;
    fit.amplification[c] = inverse(1 + c, 1 + c) / (extent[c] * extent[c]);
    for (int i = 0; i < size; ++i) {
      double coefficient = 0;
      for (int j = 0; j < size; ++j) coefficient += inverse(j, i) * moments[c][j];
      squares[c] -= coefficient * moments[c][i];
      if (i >= 1 && i <= dimension)
        fit.gradient[dimension * c + i - 1] = coefficient / extent[i - 1];
    }
    fit.residual[c] = std::max(squares[c], 0.0) / total_weight;
  }
  return fit;
}

/// The samples nearest to one of them, in an order that suits `fit_patch`.
std::vector<PointTree::Neighbour> find_patch(std::span<const Sample> samples, const PointTree& tree,
                                             const Point& centre, Index size) {
  using namespace vector3;
  // The tree keeps its finds sorted, so for many of them it is slower than a look at every sample.
  if (size * size < 8 * std::ssize(samples)) return tree.nearest(centre, size, HUGE_VAL);
  std::vector<PointTree::Neighbour> patch(samples.size());
  for (Index k = 0; k < std::ssize(samples); ++k) patch[k] = {length(samples[k].place - centre), k};
  std::ranges::nth_element(patch, patch.begin() + size - 1, {}, &PointTree::Neighbour::first);
  patch.resize(size);
  std::iter_swap(patch.begin(), std::ranges::min_element(patch));
  return patch;
}

std::vector<PatchFit> fit_patches(std::span<const Sample> samples, int dimension,
                                  const PointTree& tree, Index patch_size) {
  std::vector<PatchFit> fits;
  for (Index k = 0; k < patches_per_frame; ++k) {
    const auto centre =
        static_cast<std::size_t>(scattered(k) * static_cast<double>(samples.size()));
    const auto patch = find_patch(samples, tree, samples[centre].place, patch_size);
    if (const auto fit = fit_patch(samples, dimension, patch)) fits.push_back(*fit);
  }
  return fits;
}

double total(const Point& point) { return point[0] + point[1] + point[2]; }

/// The variance of the values, summed over the components.
double variance(std::span<const Sample> samples) {
  const auto n = static_cast<double>(samples.size());
  double sum = 0;
  for (int c = 0; c < 3; ++c) {
    double mean = 0;
    for (const Sample& sample : samples) mean += sample.value[c] / n;
    for (const Sample& sample : samples) sum += (sample.value[c] - mean) * (sample.value[c] - mean);
  }
  return sum / n;
}

double mean_square(std::span<const Sample> samples) {
  double sum = 0;
  for (const Sample& sample : samples) {
    for (const double value : sample.value) sum += value * value;
  }
  return sum / static_cast<double>(samples.size());
}

/// The field with one value for each cell. Where both of a cell's faces are stored, that is their
/// mean. A single face stands for its cell, since half a step hardly shows in a patch.
Field one_value_per_cell(const Field& u, const Shape& cells) {
  Field result;
  for (const Slab& component : u) {
    std::vector<Stencil> factors;
    for (int a = 0; a < std::ssize(u); ++a) {
      const Index stored = component.shape().at(a);
      std::vector<Stencil::Entry> entries;
      for (Index i = 0; i < cells.at(a); ++i) {
        entries.push_back({i, i, 0.5});
        entries.push_back({i, i + stored - cells.at(a), 0.5});
      }
      factors.emplace_back(cells.at(a), stored, std::move(entries));
    }
    TensorProduct(component.comm(), std::move(factors))
        .apply(component, result.emplace_back(component.comm(), cells));
  }
  return result;
}

/// The gradients of a frame's patches. Each is divided by the size of the noise in its terms, so
/// that tiny cells and lopsided patches do not outweigh the rest.
std::vector<TermSurvey::Gradient> fit_frame(std::span<const Sample> samples, int dimension) {
  std::vector<Point> places;
  places.reserve(samples.size());
  for (const Sample& sample : samples) places.push_back(sample.place);
  const PointTree tree(std::move(places));

  Point noise{};
  std::vector<TermSurvey::Gradient> best;
  double best_share = hopeless_noise;
  for (Index size = smallest_patch(dimension);
       fewest_separate_patches * size <= std::ssize(samples) && best_share > harmless_noise;
       size *= 4) {
    const std::vector<PatchFit> fits = fit_patches(samples, dimension, tree, size);
    // What the smallest patches that can be fitted leave over is taken for the noise.
    if (total(noise) == 0) {
      for (const PatchFit& fit : fits) {
        for (int c = 0; c < dimension; ++c)
          noise[c] += fit.residual[c] / static_cast<double>(fits.size());
      }
      if (total(noise) > hopeless_noise * variance(samples)) break;
    }
    std::vector<TermSurvey::Gradient> gradients;
    gradients.reserve(fits.size());
    double terms = 0;
    double noise_in_terms = 0;
    for (const PatchFit& fit : fits) {
      const double weight = 1 / total(fit.amplification);
      TermSurvey::Gradient& gradient = gradients.emplace_back(fit.gradient);
      for (double& derivative : gradient) derivative *= std::sqrt(weight);
      for (int a = 0; a < dimension; ++a) {
        const double term = gradient[dimension * a + a];
        terms += term * term;
        noise_in_terms += weight * noise[a] * fit.amplification[a];
      }
    }
    if (noise_in_terms < best_share * terms) {
      best_share = noise_in_terms / terms;
      best = std::move(gradients);
    }
  }
  return best;
}

}  // namespace

void PatchSurvey::add(const Geometry& geometry, const Field& u) {
  const ResolvedGeometry& resolved = geometry.resolved();
  if (dimension_ < 2 || std::ssize(frames_) == most_frames) return;
  const Shape cells = resolved.scalar_shape();
  if (std::ranges::any_of(u, [&](const Slab& component) { return component.shape() != cells; })) {
    if (!resolved.mesh) add(geometry, one_value_per_cell(u, cells));
    return;
  }
  auto active = static_cast<double>(u[0].size());
  for (Index p = 0; !resolved.is_whole_box() && p < u[0].size(); ++p)
    active -= geometry.is_active(p) ? 0 : 1;
  const double share = std::min(sample_size(dimension_) / geometry.comm().sum(active), 1.0);

  constexpr double highest_mapped_latitude = 75;
  constexpr std::size_t numbers_per_sample = 9;
  std::vector<double> numbers;
  const auto keep = [&](Index p, const Point& place) {
    Point position = resolved.mesh ? place : Point{};
    Point value{};
    const Shape index = u[0].index_of(p);
    for (int a = 0; a < dimension_; ++a) {
      if (!resolved.mesh) position[a] = resolved.grid.axes[a].points()[index[a]];
      value[a] = u[a].values()[p];
    }
    if (!geometry.is_active(p) || !std::isfinite(total(value))) return;
    if (resolved.metric().is_sphere()) {
      // The patches lie on Mercator's map, which has no poles.
      double& latitude = position.at(resolved.grid.curved_axis());
      if (std::abs(latitude) > highest_mapped_latitude) return;
      latitude = std::asinh(std::tan(latitude * degree)) / degree;
    }
    for (const Point& part : {place, position, value})
      numbers.insert(numbers.end(), part.begin(), part.end());
  };
  if (resolved.mesh) {
    const Index first = u[0].planes().begin * u[0].plane_size();
    for (Index p = 0; p < u[0].size(); ++p) {
      if (scattered(first + p) < share) keep(p, geometry.position(p));
    }
  } else {
    thin_grid(u[0], dimension_, share, keep);
  }
  numbers = geometry.comm().concatenate(numbers);

  std::vector<Sample> samples(numbers.size() / numbers_per_sample);
  const double* next = numbers.data();
  double largest = 0;
  for (Sample& sample : samples) {
    for (Point* part : {&sample.place, &sample.position, &sample.value}) {
      for (double& number : *part) number = *next++;
    }
    for (const double value : sample.value) largest = std::max(largest, std::abs(value));
  }
  if (!std::isnormal(largest)) return;
  // That keeps the squares in range.
  for (Sample& sample : samples) {
    for (double& value : sample.value) value /= largest;
  }
  frames_.push_back(std::move(samples));
}

TermSurvey PatchSurvey::fit() const {
  TermSurvey terms(dimension_, std::ssize(frames_));
  for (const std::vector<Sample>& samples : frames_)
    terms.add(fit_frame(samples, dimension_), variance(samples) / mean_square(samples));
  return terms;
}

TermSurvey PatchSurvey::fit_as_rings(int axis) const {
  TermSurvey terms(dimension_, std::ssize(frames_));
  for (std::vector<Sample> samples : frames_) {
    for (Sample& sample : samples) {
      if (sample.position.at(axis) < 0) return {dimension_, 0};
      for (double& value : sample.value) value *= sample.position.at(axis);
    }
    terms.add(fit_frame(samples, dimension_), variance(samples) / mean_square(samples));
  }
  return terms;
}

}  // namespace divfree
