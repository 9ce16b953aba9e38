#include "divfree/check/second_opinion.hpp"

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

}  // namespace

SecondOpinion::SecondOpinion(const Domain& domain, Scheme enforced)
    : scheme_(enforced == Scheme::box || enforced == Scheme::staggered ? Scheme::central2
                                                                       : Scheme::box),
      divergence_(domain, open_operators(domain.grid(), scheme_)),
      balance_(divergence_.make_balance()) {}

double SecondOpinion::measure(const Field& u, std::span<const double> speeds) {
  divergence_.apply(u, balance_);
  return divergence_.relative_divergence(balance_, speeds).value;
}

}  // namespace divfree
