#include "divfree/operators/grid/grid_constraint.hpp"

#include <cmath>

#include "divfree/arrays/outer_product.hpp"
#include "divfree/base/error.hpp"
#include "divfree/operators/grid/leak_spreading.hpp"

namespace divfree {

GridConstraint::GridConstraint(const Domain& domain, Scheme scheme,
                               const CorrectionOptions& options)
    : divergence_(domain, axis_operators(domain.grid(), scheme, options.norm)),
      sides_(domain, divergence_.axes()),
      spreading_{box_spreading(domain, divergence_.axes(), options),
                 box_leak_spreading(domain, divergence_.axes(), options)} {
  for (const AxisOperator& own : factors()) {
    std::vector<std::vector<double>> along;
    for (const AxisOperator& axis : factors()) {
      along.push_back(&axis == &own ? axis.normal_weights : axis.tangential_weights);
    }
    weights_.push_back({along[0], across_plane(along)});
  }
}

std::vector<double> GridConstraint::apply_and_measure_scale(const Field& u, Slab& balance) const {
  std::vector<double> largest(u.size());
  divergence_.apply(u, balance, [&](int c, Range block) {
    largest[c] = std::max(largest[c], largest_magnitude(u[c].values(block)));
  });
  balance.comm().max_each(largest);
  return largest;
}

void GridConstraint::correct_copy(const Slab& multiplier, const Field& u, Field& v) const {
  divergence_.correct(multiplier, v, false, [&](int c, Range block) {
    std::ranges::copy(u[c].values(block), v[c].values(block).begin());
  });
}

SolvabilityAdjustment GridConstraint::impose(Field& v, const FixedValues& fixed,
                                             Source* source) const {
  if (source != nullptr) refuse("a GridConstraint takes no source. Use a SparseConstraint");
  return sides_.impose(v, fixed);
}

void GridConstraint::weigh(Field& v, bool inverse) const {
  for (std::size_t c = 0; c < v.size(); ++c) {
    const auto& [first, across] = weights_[c];
    for (Index i = v[c].planes().begin; i < v[c].planes().end; ++i) {
      double* plane = v[c].plane(i);
      for (std::size_t k = 0; k < across.size(); ++k) {
        const double weight = first[i] * across[k];
        plane[k] = inverse ? plane[k] / weight : plane[k] * weight;
      }
    }
  }
}

double GridConstraint::weighted_norm(const Field& u, double factor, const Field& v,
                                     double scale) const {
  if (scale == 0) return 0;
  const double unit = 1 / scale;
  double total = 0;
  for (std::size_t c = 0; c < u.size(); ++c) {
    const double* across = weights_[c].plane.data();
    const Index size = u[c].plane_size();
    for (Index i = u[c].planes().begin; i < u[c].planes().end; ++i) {
      const double* left = u[c].plane(i);
      const double* right = v[c].plane(i);
      double sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index k = 0; k < size; ++k) {
        const double difference = (left[k] - factor * right[k]) * unit;
        sum += across[k] * difference * difference;
      }
      total += weights_[c].first[i] * sum;
    }
  }
  return scale * std::sqrt(u[0].comm().sum(total));
}

double GridConstraint::norm(const Field& u, double scale) const {
  return weighted_norm(u, 0, u, scale);
}

double GridConstraint::distance(const Field& u, const Field& v, double scale) const {
  return weighted_norm(u, 1, v, scale);
}

SparseMatrix GridConstraint::laplacian() const {
  require_sparse(factors());
  std::vector<std::array<Stencil, 3>> terms;
  for (const AxisOperator& own : factors()) {
    auto& term = terms.emplace_back();
    term.fill(Stencil::identity(1));
    for (std::size_t a = 0; a < factors().size(); ++a) {
      term.at(a) = &factors()[a] == &own ? own.stiffness() : factors()[a].mass();
    }
  }

  const Slab layout = make_balance();
  const Shape& shape = layout.shape();
  SparseRows matrix;
  for (Index row = 0; row < layout.size(); ++row) {
    const Shape index = layout.index_of(row);
    for (const auto& term : terms) {
      for (const auto& x : term[0].row(index[0])) {
        for (const auto& y : term[1].row(index[1])) {
          for (const auto& z : term[2].row(index[2])) {
            matrix.add((x.column * shape[1] + y.column) * shape[2] + z.column,
                       x.value * y.value * z.value);
          }
        }
      }
    }
    matrix.end_row();
  }
  return {layout.comm(), matrix, layout.size()};
}

}  // namespace divfree
