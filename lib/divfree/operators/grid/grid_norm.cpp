#include "divfree/operators/grid/grid_norm.hpp"

#include <cmath>
#include <functional>

#include "divfree/arrays/outer_product.hpp"

namespace divfree {

GridNorm::GridNorm(std::span<const AxisOperator> axes) {
  for (std::size_t c = 0; c < axes.size(); ++c) {
    std::vector<std::vector<double>> factors;
    for (std::size_t a = 0; a < axes.size(); ++a)
      factors.push_back(a == c ? axes[a].normal_weights : axes[a].tangential_weights);
    weights_.push_back({factors[0], across_plane(factors)});
  }
}

template <class Operation>
void GridNorm::combine_with_weights(Field& v, Operation operation) const {
  for (std::size_t c = 0; c < v.size(); ++c) {
    const auto& [of_planes, within_plane] = weights_[c];
    for (Index i = v[c].planes().begin; i < v[c].planes().end; ++i) {
      double* plane = v[c].plane(i);
      for (std::size_t k = 0; k < within_plane.size(); ++k)
        plane[k] = operation(plane[k], of_planes[i] * within_plane[k]);
    }
  }
}

void GridNorm::multiply_by_weights(Field& v) const { combine_with_weights(v, std::multiplies()); }
void GridNorm::divide_by_weights(Field& v) const { combine_with_weights(v, std::divides()); }

double GridNorm::measure(const Field& u, double factor, const Field& v, double scale) const {
  if (scale == 0) return 0;
  const double inverse_scale = 1 / scale;
  double total = 0;
  for (std::size_t c = 0; c < u.size(); ++c) {
    const double* within_plane = weights_[c].within_plane.data();
    const Index size = u[c].plane_size();
    for (Index i = u[c].planes().begin; i < u[c].planes().end; ++i) {
      const double* left = u[c].plane(i);
      const double* right = v[c].plane(i);
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index k = 0; k < size; ++k) {
        const double difference = (left[k] - factor * right[k]) * inverse_scale;
        sum += within_plane[k] * difference * difference;
      }
      total += weights_[c].of_planes[i] * sum;
    }
  }
  return scale * std::sqrt(u[0].comm().sum(total));
}

}  // namespace divfree
