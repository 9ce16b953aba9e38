#include "divfree/operators/sparse/null_vector_search.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <random>

namespace divfree {
namespace {

using Vector = std::vector<double>;

/// What is left of a random vector counts as nothing below this share of it. A random vector of n
/// entries has a share of about 1 / √n along any null vector, which is far more.
constexpr double least_share = 1e-6;
/// Each null vector costs several solves and a vector of memory, so the search stops here.
constexpr int most_null_vectors = 32;
constexpr int most_steps = 12;

/// Solving L y = L z leaves z − y in the null space, but for the solver's error and some of the
/// slowest modes. Repeating that step leaves a null vector whole, and wears the other modes away.
/// Returns nothing if `random` holds no null vector besides the known ones.
std::optional<Vector> filter_null_vector(const SparseDivergence& divergence,
                                         const SparseLaplacian& laplacian, const LinearSolve& solve,
                                         const NullSpace& known, const Vector& random) {
  const Vector unit_scales(divergence.field_shapes().size(), 1);
  const auto size_of = [&](const Slab& balance) {
    return divergence.relative_divergence(balance, unit_scales).value;
  };
  Slab b = divergence.make_balance();
  Slab y = divergence.make_balance();
  Vector z = random;
  const auto z_less_y = [&] {
    Vector values(z.size());
    std::ranges::transform(z, y.values(), values.begin(), std::minus());
    return values;
  };
  Vector shares_left(known.regions().size(), 1);  // The share of `random` left in each region.

  for (int step = 0; step < most_steps; ++step) {
    const Vector change = divergence.gradient(z, SparseDivergence::Part::free);
    std::ranges::transform(divergence.multiply(change), laplacian.live_rows(), b.values().begin(),
                           std::multiplies());
    // The first solve must bring the other modes well below `least_share`. Later ones only polish.
    const double target = (step == 0 ? 1e-10 : 1e-5) * size_of(b);
    y.fill(0);
    if (target > 0) {
      // If there is nothing to find, z − y becomes small long before the residual does.
      solve(b, y, [&](const Slab& residual) {
        return std::min(size_of(residual) / target,
                        known.new_share(z_less_y(), random) / least_share);
      });
    }
    // Very little may be left, so it is scaled to full size again for the next step.
    Vector rest = z_less_y();
    Vector factors = known.remove_known(rest, random);
    for (std::size_t region = 0; region < factors.size(); ++region) {
      shares_left[region] *= factors[region];
      factors[region] = shares_left[region] > least_share ? 1 / factors[region] : 0;
    }
    if (std::ranges::max(factors) == 0) return {};
    std::ranges::fill(z, 0);
    known.regions().add(factors, rest, z);
    // The aim is a null vector to rounding, but the last step settles for a little less.
    if (laplacian.distance_from_null(z) <= (step + 1 < most_steps ? 1e-12 : 1e-9)) return z;
  }
  return {};
}

}  // namespace

bool search_null_vectors(const SparseDivergence& divergence, const SparseLaplacian& laplacian,
                         const LinearSolve& solve, NullSpace& null_space) {
  std::mt19937_64 generator(divergence.comm().rank());
  std::normal_distribution<double> normal;
  for (int found = 0; found < most_null_vectors; ++found) {
    Vector random = laplacian.live_rows();
    for (double& value : random) value *= normal(generator);
    const std::optional<Vector> z =
        filter_null_vector(divergence, laplacian, solve, null_space, random);
    if (!z || !null_space.add(*z, random, least_share)) return true;
  }
  return false;
}

}  // namespace divfree
