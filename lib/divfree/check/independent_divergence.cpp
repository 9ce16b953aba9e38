#include "divfree/check/independent_divergence.hpp"

#include <cmath>

#include "divfree/operators/grid/grid_divergence.hpp"

namespace divfree {
namespace {

std::vector<AxisOperator> open_operators(const Grid& grid, Scheme scheme) {
  Grid cells = grid;
  cells.location = Location::centres;
  for (Axis& axis : cells.axes) {
    if (!axis.is_periodic()) axis.sides = {Side::open, Side::open};
  }
  std::vector<AxisOperator> operators = axis_operators(cells, scheme);
  if (grid.location != Location::faces) return operators;
  for (std::size_t a = 0; a < operators.size(); ++a) {
    const AxisOperator faces = staggered_operator(grid.axes[a], grid.location);
    operators[a].difference = operators[a].difference * faces.normal_to_points;
    operators[a].normal_weights = faces.normal_weights;
  }
  return operators;
}

class GridOpinion : public IndependentDivergence {
public:
  GridOpinion(const Domain& domain, Scheme scheme)
      : scheme_(scheme),
        divergence_(domain, open_operators(domain.grid(), scheme)),
        balance_(divergence_.make_balance()) {}

  [[nodiscard]] std::string_view scheme() const override { return name(scheme_); }

  double measure(const Field& flux, const Slab* source,
                 std::span<const double> component_scales) override {
    divergence_.apply(flux, balance_);
    if (source != nullptr) {
      std::vector<Stencil> areas;
      for (const AxisOperator& axis : divergence_.axes()) areas.push_back(axis.area);
      TensorProduct(source->comm(), areas).apply(*source, balance_, Store::subtract);
    }
    for (double& value : balance_.values()) value = std::isnan(value) ? 0 : value;
    return divergence_.relative_divergence(balance_, component_scales).value;
  }

private:
  Scheme scheme_;
  GridDivergence divergence_;
  Slab balance_;
};

}  // namespace

std::unique_ptr<IndependentDivergence> independent_divergence(const Domain& domain,
                                                              Scheme enforced) {
  const bool averages = enforced == Scheme::box || enforced == Scheme::staggered;
  return std::make_unique<GridOpinion>(domain, averages ? Scheme::central2 : Scheme::box);
}

}  // namespace divfree
