#include "divfree/run/project/inputs.hpp"

#include <cmath>

#include "divfree/run/time_derivative.hpp"

namespace divfree::project {

Inputs::Inputs(const Comm& comm, const Case& one, const Task& task, const ProjectOptions& options)
    : comm_(comm),
      spec_(one.spec),
      task_(task),
      series_(series_of(one)),
      balance_(options.balance) {
  if (task.reference) reference.emplace(comm, *task.reference);
  if (task.boundary_field) boundary_.emplace(comm, *task.boundary_field);
  if (!task.density.empty()) density_.emplace(comm, task.density, task.density_changes ? 2 : 0);
  if (task.source) source_.emplace(comm, *task.source);
  if (task.weight) weight_.emplace(comm, *task.weight);
}

void Inputs::load(const Frames& batch) {
  if (density_) density_->load(batch);
  for (std::optional<FrameReader>* reader : {&reference, &boundary_, &source_, &weight_}) {
    if (*reader) (*reader)->load(batch);
  }
}

FixedValues Inputs::fixed_values(Frame frame) const {
  FixedValues fixed{.balance = balance_, .precision = spec_.field.precision()};
  if (boundary_) {
    fixed.field = &(*boundary_)[frame];
    fixed.precision = boundary_->stored().precision();
  }
  if (density_) fixed.precision += task_.density[0].precision();
  if (task_.boundary_formula) {
    fixed.formula = [this, order = spec_.xyz_order(), time = spec_.time(frame)](
                        int component, const Point& point) {
      return task_.boundary_formula->evaluate(
          point, time)[std::ranges::find(order, component) - order.begin()];
    };
  }
  return fixed;
}

const Slab* Inputs::density(Frame frame) const {
  return density_ ? density_->holder(frame)[frame].data() : nullptr;
}

std::optional<Inputs::Divergence> Inputs::divergence(
    Frame frame, const std::function<bool(Index)>& counts) const {
  if (!task_.has_source()) return std::nullopt;
  Divergence sum{Slab(comm_, spec_.scalar_shape())};
  const auto add = [&](const FrameReader& reader, Frame at, double factor) {
    const Slab& term = reader[at][0];
    double largest = 0;
    for (Index p = 0; p < term.size(); ++p)
      largest = counts(p) ? std::max(largest, std::abs(term.values()[p])) : largest;
    sum.values.add(factor, term);
    sum.uncertainty +=
        std::max(reader.stored().precision() / 2, 1e-14) * std::abs(factor) * comm_.max(largest);
  };
  if (source_) add(*source_, frame, 1);
  if (task_.density_changes) {
    for (const auto& [at, factor] : time_derivative(series_, frame))
      add(density_->holder(at), at, -factor);
  }
  return sum;
}

std::optional<std::string> Inputs::find_bad_scalar(Frame frame,
                                                   const std::function<bool(Index)>& counts) const {
  const auto not_finite = [&](Index p, double value) { return !std::isfinite(value) && counts(p); };
  const auto not_positive = [&](Index p, double value) {
    return !(value > 0 && std::isfinite(value)) && counts(p);
  };
  for (const FrameReader* reader :
       {density_ ? &density_->holder(frame) : nullptr, weight_ ? &*weight_ : nullptr}) {
    const auto found =
        reader != nullptr ? reader->find_bad_value(frame, not_positive) : std::nullopt;
    if (found) return *found + ", where it must be positive";
  }
  if (task_.density_changes) {
    for (const WeightedFrame& term : time_derivative(series_, frame)) {
      if (auto found = density_->holder(term.frame).find_bad_value(term.frame, not_finite))
        return found;
    }
  }
  return source_ ? source_->find_bad_value(frame, not_finite) : std::nullopt;
}

}  // namespace divfree::project
