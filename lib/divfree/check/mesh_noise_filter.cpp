// Noise on a mesh is what polynomials through the neighbours of a value fail to predict of it.

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <Eigen/QR>

#include "divfree/arrays/sparse_matrix.hpp"
#include "divfree/check/noise_filter.hpp"
#include "divfree/geometry/value_graph.hpp"

namespace divfree {
namespace {

/// The weights by which a polynomial, fitted to other values, predicts one value.
struct Prediction {
  std::vector<Index> others;  ///< Their numbers in the whole mesh.
  Eigen::VectorXd weights;
};

class Predictor {
public:
  explicit Predictor(const MeshDomain& domain)
      : dimension_(domain.mesh.dimension), graph_(domain) {}

  /// Prepares for predictions of this degree at these values. Collective.
  void reach(const std::vector<Index>& centres, int degree) {
    graph_.reach(centres, most_points_per_term * monomials({}, degree).size());
  }

  /// Adds whole rings of neighbours until they determine the polynomial, with some to spare.
  /// Returns nothing where the mesh is too thin for that.
  [[nodiscard]] std::optional<Prediction> operator()(Index centre, int degree) const {
    const std::size_t terms = monomials({}, degree).size();
    std::vector<Index> patch{centre};
    for (std::size_t inner = 0;
         patch.size() < most_points_per_term * terms && graph_.add_ring(patch, inner);) {
      if (2 * (patch.size() - 1) < 3 * terms) continue;
      if (auto found = fit(centre, {patch.begin() + 1, patch.end()}, degree)) return found;
    }
    return std::nullopt;
  }

private:
  static constexpr std::size_t most_points_per_term = 8;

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
      const Point& offset = offsets.emplace_back(graph_.offset(centre, other));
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
    for (Index& other : others) other = graph_.number(other);
    return Prediction{std::move(others), factors.solve(Eigen::VectorXd::Unit(basis.rows(), 0))};
  }

  int dimension_;
  ValueGraph graph_;
};

/// Gives how far a sample of the values are from their predictions, by weights of norm 1.
SparseRows misfit_rows(Predictor& predict, const MeshDomain& domain, Index stride, int degree) {
  const HeldItems& values = domain.held_values();
  std::vector<Index> sample = owned_values(domain);
  std::erase_if(sample, [&](Index value) { return values.number(value) % stride != 0; });
  predict.reach(sample, degree);
  SparseRows rows;
  for (const Index value : sample) {
    const auto prediction = predict(value, degree);
    if (!prediction) continue;
    const double norm = std::hypot(1.0, prediction->weights.norm());
    rows.add(values.number(value), 1 / norm);
    for (Index j = 0; j < prediction->weights.size(); ++j)
      rows.add(prediction->others[j], -prediction->weights(j) / norm);
    rows.end_row();
  }
  return rows;
}

/// Moves each value halfway to its linear prediction, unless that is an extrapolation.
SparseRows smoothing_rows(Predictor& predict, const MeshDomain& domain) {
  const HeldItems& values = domain.held_values();
  predict.reach(owned_values(domain), 1);
  SparseRows rows;
  for (Index value = 0; value < values.size(); ++value) {
    const auto prediction = values.owns(value) ? predict(value, 1) : std::nullopt;
    const bool moves = prediction && prediction->weights.lpNorm<1>() < 1.5;
    rows.add(values.number(value), moves ? 0.5 : 1);
    for (Index j = 0; moves && j < prediction->weights.size(); ++j)
      rows.add(prediction->others[j], prediction->weights(j) / 2);
    rows.end_row();
  }
  return domain.to_slabs()(std::move(rows));
}

class MeshNoiseFilter final : public NoiseFilter {
public:
  MeshNoiseFilter(const Comm& comm, const MeshDomain& domain) {
    // This many values tell the size of noise to a few percent.
    constexpr Index sample_size = 1000;
    const Range own = domain.slab();
    Predictor predict(domain);
    // The stride is odd, so that the sample meets both kinds of cell in a mesh of split squares.
    const Index stride = count(domain.shape) / sample_size / 2 * 2 + 1;
    for (const int degree : {2, 4})
      misfits_.emplace_back(comm, misfit_rows(predict, domain, stride, degree), own.size());
    smoothing_.emplace(comm, smoothing_rows(predict, domain), own.size());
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
