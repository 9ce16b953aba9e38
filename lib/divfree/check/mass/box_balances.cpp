#include "divfree/check/mass/box_balances.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/arrays/pointwise.hpp"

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
  const auto has_plain_modes = [](const AxisOperator& axis) {
    return axis.spectral && !axis.normal_repeats && !axis.tangential_repeats;
  };
  if (!std::ranges::all_of(divergence_->axes(), has_plain_modes)) return;
  Slab total = divergence_->make_balance();
  for (std::size_t a = 0; a < terms_.size(); ++a) {
    const Index length = total.shape().at(a);
    transforms_.push_back(Sinusoids::hartley(length));
    Slab& squares = squared_wavenumbers_.emplace_back(divergence_->make_balance());
    for (Index p = 0; p < squares.size(); ++p) {
      const double wavenumber = FourierDerivative::wavenumber(squares.index_of(p).at(a), length);
      squares.values()[p] = wavenumber * wavenumber;
    }
    total.add(1, squares);
  }
  squared_wavenumbers_.push_back(std::move(total));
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

std::optional<TermNorms> BoxBalances::norms_by_modes(std::size_t c, const Slab& component) const {
  if (transforms_.empty()) return std::nullopt;
  Slab modes = divergence_->make_balance();
  modes.assign(component);
  const std::vector<AxisOperator>& axes = divergence_->axes();
  double weight = 1 / (axes[c].row_steps[0] * axes[c].row_steps[0]);
  for (int a = 0; a < std::ssize(axes); ++a) {
    sweep_.run(a, modes, modes, false,
               [&](const ConstLines& /*from*/, const Lines& lines, bool /*add*/) {
                 transforms_[a].analyse(lines);
               });
    weight *= axes[a].row_steps[0] / static_cast<double>(axes[a].rows());
  }
  const auto [size, slopes, curvature] = sums_over<3>(
      [weight](double mode, double along, double total) {
        const double power = weight * along * mode * mode;
        return std::array{power, power * total, power * total * total};
      },
      modes, squared_wavenumbers_[c], squared_wavenumbers_.back());
  return TermNorms{std::sqrt(size), std::sqrt(slopes), std::sqrt(curvature)};
}

}  // namespace divfree
