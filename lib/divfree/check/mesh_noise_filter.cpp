// Noise on a mesh is what polynomials through the neighbours of a value fail to predict of it.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <Eigen/QR>

#include "divfree/arrays/flat_layout.hpp"
#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/noise_filter.hpp"
#include "divfree/geometry/vector3.hpp"

namespace divfree {
namespace {

using namespace vector3;

/// The weights by which a polynomial, fitted to other values, predicts one value.
struct Prediction {
  std::vector<Index> others;
  Eigen::VectorXd weights;
};

class Predictor {
public:
  explicit Predictor(const MeshDomain& domain)
      : mesh_(domain.mesh), dimension_(domain.mesh.dimension), graph_(count(domain.shape)) {
    for (const auto& [low, high] : domain.neighbours({0, count(domain.shape)})) {
      graph_[low].push_back(high);
      graph_[high].push_back(low);
    }
    for (Index value = 0; value < std::ssize(graph_); ++value)
      places_.push_back(domain.position(value));
  }

  /// Adds whole rings of neighbours until they determine the polynomial, with some to spare.
  /// Returns nothing where the mesh is too thin for that.
  [[nodiscard]] std::optional<Prediction> operator()(Index centre, int degree) const {
    const std::size_t terms = monomials({}, degree).size();
    std::vector<Index> patch{centre};
    for (std::size_t done = 0; done < patch.size() && patch.size() < 8 * terms;) {
      for (const std::size_t end = patch.size(); done < end; ++done) {
        for (const Index other : graph_[patch[done]]) {
          if (std::ranges::find(patch, other) == patch.end()) patch.push_back(other);
        }
      }
      if (2 * (patch.size() - 1) < 3 * terms) continue;
      if (auto found = fit(centre, {patch.begin() + 1, patch.end()}, degree)) return found;
    }
    return std::nullopt;
  }

private:
  /// The constant comes first.
  [[nodiscard]] std::vector<double> monomials(const Point& x, int degree) const {
    std::vector<double> values;
    double of_x = 1;
    for (int i = 0; i <= degree; ++i, of_x *= x[0]) {
      double of_xy = of_x;
      for (int j = i; j <= degree; ++j, of_xy *= x[1]) {
        double value = of_xy;
        for (int k = j; k <= (dimension_ == 3 ? degree : j); ++k, value *= x[2])
          values.push_back(value);
      }
    }
    return values;
  }

  [[nodiscard]] std::optional<Prediction> fit(Index centre, std::vector<Index> others,
                                              int degree) const {
    std::vector<Point> offsets;
    Point radii{};
    for (const Index other : others) {
      const Point& offset = offsets.emplace_back(mesh_.wrap(places_[other] - places_[centre]));
      for (int d = 0; d < dimension_; ++d)
        radii.at(d) = std::max(radii.at(d), std::abs(offset.at(d)));
    }
    Eigen::MatrixXd basis(std::ssize(monomials({}, degree)), std::ssize(others));
    for (Index j = 0; j < basis.cols(); ++j) {
      for (int d = 0; d < dimension_; ++d) offsets[j].at(d) /= radii.at(d);
      basis.col(j) = Eigen::VectorXd::Map(monomials(offsets[j], degree).data(), basis.rows());
    }
    // These are the least weights that give 1 for the constant, and 0 for every other monomial.
    Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors(basis.rows(), basis.cols());
    factors.setThreshold(1e-8);
    if (!basis.allFinite() || factors.compute(basis).rank() < basis.rows()) return std::nullopt;
    return Prediction{std::move(others), factors.solve(Eigen::VectorXd::Unit(basis.rows(), 0))};
  }

  const Mesh& mesh_;
  int dimension_;
  std::vector<std::vector<Index>> graph_;
  std::vector<Point> places_;
};

/// Gives how far a sample of the values are from their predictions, by weights of norm 1.
SparseRows misfit_rows(const Predictor& predict, Range own, Index stride, int degree) {
  SparseRows rows;
  for (Index value = own.begin; value < own.end; ++value) {
    const auto prediction = value % stride == 0 ? predict(value, degree) : std::nullopt;
    if (!prediction) continue;
    const double norm = std::hypot(1.0, prediction->weights.norm());
    rows.add(value, 1 / norm);
    for (Index j = 0; j < prediction->weights.size(); ++j)
      rows.add(prediction->others[j], -prediction->weights(j) / norm);
    rows.end_row();
  }
  return rows;
}

/// Moves each value halfway to its linear prediction, unless that is an extrapolation.
SparseRows smoothing_rows(const Predictor& predict, Range own) {
  SparseRows rows;
  for (Index value = own.begin; value < own.end; ++value) {
    const auto prediction = predict(value, 1);
    const bool moves = prediction && prediction->weights.lpNorm<1>() < 1.5;
    rows.add(value, moves ? 0.5 : 1);
    for (Index j = 0; moves && j < prediction->weights.size(); ++j)
      rows.add(prediction->others[j], prediction->weights(j) / 2);
    rows.end_row();
  }
  return rows;
}

class MeshNoiseFilter final : public NoiseFilter {
public:
  MeshNoiseFilter(const Comm& comm, const MeshDomain& domain) {
    // This many values tell the size of noise to a few percent.
    constexpr Index sample_size = 1000;
    const Range own = FlatLayout(comm, {domain.shape}).own();
    const Predictor predict(domain);
    // The stride is odd, so that the sample meets both kinds of cell in a mesh of split squares.
    const Index stride = count(domain.shape) / sample_size / 2 * 2 + 1;
    for (const int degree : {2, 4})
      misfits_.emplace_back(comm, misfit_rows(predict, own, stride, degree), own.size());
    smoothing_.emplace(comm, smoothing_rows(predict, own), own.size());
  }

  /// A smooth field is far nearer to the polynomial of higher degree, and noise is not. Neither is
  /// a shock, but that is confined to few values.
  [[nodiscard]] Roughness roughness(const Slab& values, double harmless) const override {
    constexpr double least_evenness = 0.65;
    // On fewer values, any pattern is as rough as noise.
    constexpr Index fewest_values = 64;
    const Spread coarse = spread_of(values.comm(), misfits_[0] * values.values());
    const Spread fine = spread_of(values.comm(), misfits_[1] * values.values());
    const bool is_noise = count(values.shape()) >= fewest_values && fine.rms > harmless &&
                          fine.is_even(least_evenness) && fine.agrees_with(coarse);
    return {.level = fine.rms, .noise = is_noise ? fine.rms : 0};
  }

  void smooth(Slab& values) const override {
    constexpr int passes = 12;
    for (int pass = 0; pass < passes; ++pass)
      std::ranges::copy(*smoothing_ * values.values(), values.values().begin());
  }

private:
  std::vector<SparseMatrix> misfits_;
  std::optional<SparseMatrix> smoothing_;
};

}  // namespace

std::shared_ptr<const NoiseFilter> make_mesh_noise_filter(const Comm& comm,
                                                          const MeshDomain& domain) {
  return std::make_shared<MeshNoiseFilter>(comm, domain);
}

}  // namespace divfree
