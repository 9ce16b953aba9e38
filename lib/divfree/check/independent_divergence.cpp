#include "divfree/check/independent_divergence.hpp"

#include <cmath>

#include "divfree/operators/grid/grid_divergence.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"

namespace divfree {
namespace {

/// A scheme's operators with the points taken for centres and every side open, so that they use the
/// stored values alone and assume nothing of a wall.
std::vector<AxisOperator> open_operators(const Grid& grid, Scheme scheme) {
  Grid cells = grid;
  cells.location = Location::centres;
  for (Axis& axis : cells.axes) {
    if (!axis.is_periodic()) axis.sides = {Side::open, Side::open};
    if (grid.metric.is_sphere()) axis.collapsed = {};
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

class OtherSchemeDivergence final : public IndependentDivergence {
public:
  OtherSchemeDivergence(const Domain& domain, Scheme scheme)
      : scheme_(scheme),
        divergence_(domain, open_operators(domain.grid(), scheme)),
        balance_(divergence_.make_balance()) {}

  [[nodiscard]] std::string_view scheme() const override { return name(scheme_); }

  double measure(const Field& flux, const Slab* source,
                 std::span<const double> component_scales) override {
    divergence_.apply(flux, balance_);
    if (source != nullptr) {
      std::vector<Stencil> areas;
      for (const AxisOperator& axis : divergence_.axes()) areas.push_back(axis.integral());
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

std::unique_ptr<IndependentDivergence> make_independent_divergence(const Geometry& geometry) {
  if (geometry.domain() == nullptr) return cellwise_divergence(geometry.comm(), *geometry.mesh());
  const bool is_compact =
      geometry.scheme() == Scheme::box || geometry.scheme() == Scheme::staggered;
  return std::make_unique<OtherSchemeDivergence>(*geometry.domain(),
                                                 is_compact ? Scheme::central2 : Scheme::box);
}

}  // namespace divfree
