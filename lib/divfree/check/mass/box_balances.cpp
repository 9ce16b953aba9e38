#include "divfree/check/mass/box_balances.hpp"

#include <utility>

namespace divfree {

BoxBalances::BoxBalances(std::shared_ptr<const GridDivergence> divergence)
    : divergence_(std::move(divergence)) {
  for (const AxisOperator& own : divergence_->axes()) {
    std::vector<Stencil> factors;
    for (const AxisOperator& axis : divergence_->axes())
      factors.push_back(&axis == &own ? axis.difference : axis.area);
    Term& term = terms_.emplace_back(Term{{divergence_->comm(), std::move(factors)}});
    if (own.spectral) term.fourier.emplace(own.rows());
  }
}

Slab BoxBalances::term(std::size_t c, const Slab& component) const {
  Slab balance = divergence_->make_balance();
  terms_[c].differences.apply(component, balance);
  if (const std::optional<FourierDerivative>& fourier = terms_[c].fourier) {
    sweep_.run(static_cast<int>(c), balance, balance, false,
               [&](const ConstLines& from, const Lines& to, bool add) {
                 fourier->apply(from, to, 1, add);
               });
  }
  return balance;
}

}  // namespace divfree
