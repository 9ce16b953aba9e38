#include "divfree/operators/sparse/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <Eigen/Eigenvalues>

namespace divfree {

NullSpace::NullSpace(Regions regions, Vector volumes)
    : regions_(std::move(regions)), volumes_(std::move(volumes)) {
  Vector closed(volumes_.size());
  for (Index r = 0; r < std::ssize(closed); ++r)
    closed[r] = regions_.of(r) != Regions::all_open ? 1 : 0;
  add(closed, closed, 0);
}

NullSpace::Vector NullSpace::times_volumes(Vector vector) const {
  for (std::size_t r = 0; r < vector.size(); ++r) vector[r] *= volumes_[r];
  return vector;
}

NullSpace::Vector NullSpace::remove_known(Vector& vector, const Vector& original) const {
  // A second pass removes what the rounding of the first has left.
  for (int pass = 0; pass < 2; ++pass) {
    const Vector known = share_per_volume(times_volumes(vector));
    for (std::size_t r = 0; r < vector.size(); ++r)
      vector[r] = volumes_[r] == 0 ? 0 : vector[r] - known[r];
  }
  Vector shares = regions_.dot(vector, times_volumes(vector));
  std::ranges::transform(
      shares, regions_.dot(original, times_volumes(original)), shares.begin(),
      [](double left, double all) { return all > 0 ? std::sqrt(left / all) : 0; });
  return shares;
}

double NullSpace::new_share(Vector vector, const Vector& original) const {
  return std::ranges::max(remove_known(vector, original));
}

bool NullSpace::add(Vector vector, const Vector& original, double least_share) {
  const Vector shares = remove_known(vector, original);
  if (std::ranges::max(shares) <= least_share) return false;
  Vector factors = regions_.dot(vector, times_volumes(vector));
  for (std::size_t region = 0; region < factors.size(); ++region)
    factors[region] = shares[region] > least_share ? 1 / std::sqrt(factors[region]) : 0;
  regions_.add(factors, vector, layers_.emplace_back(vector.size()));
  return true;
}

NullSpace::Vector NullSpace::share_per_volume(const Vector& b) const {
  Vector share(b.size());
  for (const Vector& layer : layers_) regions_.add(regions_.dot(layer, b), layer, share);
  return share;
}

void NullSpace::set_response(const Map& response) {
  const Index n = std::ssize(layers_);
  inverse_response_.clear();
  if (n == 0) return;
  for (const Vector& layer : layers_) {
    const Vector change = response(layer);
    for (const Vector& other : layers_) inverse_response_.push_back(regions_.dot(other, change));
  }
  // A checkerboard may not reach the fixed values at all, so that its response is mere rounding. A
  // constant does reach them, so each region's constant sets the scale for what counts as 0.
  Vector open(volumes_.size());
  for (Index r = 0; r < std::ssize(open); ++r)
    open[r] = regions_.of(r) == Regions::all_open ? 1 : 0;
  Vector reach = inverse_response_[0];
  reach[0] = regions_.dot(open, response(open))[0] /
             (regions_.dot(open, volumes_)[0] + std::numeric_limits<double>::min());
  // In a region with no fixed values, even the constant's response is only rounding.
  const double rounding = 1e-12 * std::ranges::max(reach);
  Eigen::MatrixXd matrix(n, n);
  for (Index region = 0; region < regions_.size(); ++region) {
    for (Index k = 0; k < n * n; ++k) matrix(k) = inverse_response_[k][region];
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> modes(matrix);
    const double least = 1e-10 * std::max(reach[region], rounding);
    const Eigen::VectorXd inverse = modes.eigenvalues().unaryExpr(
        [&](double value) { return value > least && least > 0 ? 1 / value : 0; });
    matrix = modes.eigenvectors() * inverse.asDiagonal() * modes.eigenvectors().transpose();
    for (Index k = 0; k < n * n; ++k) inverse_response_[k][region] = matrix(k);
  }
}

NullSpace::Vector NullSpace::cancelling_vector(const Vector& b) const {
  Vector z(b.size());
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    const Vector shares = regions_.dot(layers_[l], b);
    for (std::size_t k = 0; k < layers_.size(); ++k) {
      Vector amounts = inverse_response_[k * layers_.size() + l];
      for (std::size_t region = 0; region < amounts.size(); ++region)
        amounts[region] *= shares[region];
      regions_.add(amounts, layers_[k], z);
    }
  }
  return z;
}

}  // namespace divfree
