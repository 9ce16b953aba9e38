#include "divfree/programs/project/inputs.hpp"

#include <cmath>

#include "divfree/programs/common/series.hpp"

namespace divfree::project {

Inputs::Inputs(const Comm& comm, const InputField& input, const Task& task,
               const ProjectOptions& options)
    : comm_(comm),
      spec_(input.spec),
      task_(task),
      series_(series_of(input)),
      balance_(options.balance) {
  if (task.reference) reference.emplace(comm, *task.reference);
  if (task.boundary_field) boundary_.emplace(comm, *task.boundary_field);
  if (!task.density.empty()) density_.emplace(comm, task.density, task.density_changes ? 2 : 0);
  for (const auto& [reader, region] :
       {std::pair(&mask_, &FieldSpec::mask), {&solid_, &FieldSpec::solid}}) {
    if (!task.density_changes || !(spec_.*region)) continue;
    std::vector<StoredField> parts;
    for (const FieldSpec* spec : series_) parts.push_back(*(spec->*region));
    reader->emplace(comm, parts, 2);
  }
  if (task.source) source_.emplace(comm, *task.source);
  if (task.weight) weight_.emplace(comm, *task.weight);
}

void Inputs::load(const Frames& batch) {
  for (std::optional<SeriesReader>* reader : {&density_, &mask_, &solid_}) {
    if (*reader) (*reader)->load(batch);
  }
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
    fixed.formula = [this, order = spec_.geometry.xyz_order(), time = spec_.time(frame)](
                        int component, const Point& point) {
      const auto entries = task_.boundary_formula->evaluate(spec_.geometry.in_space(point), time);
      return entries[entries.size() == 3 ? spec_.geometry.direction(component)
                                         : std::ranges::find(order, component) - order.begin()];
    };
  }
  return fixed;
}

const Slab* Inputs::density(Frame frame) const {
  return density_ ? density_->holder(frame)[frame].data() : nullptr;
}

std::function<bool(Index)> Inputs::fluid_in(Frame frame) const {
  const Slab* mask = mask_ ? mask_->holder(frame)[frame].data() : nullptr;
  const Slab* solid = solid_ ? solid_->holder(frame)[frame].data() : nullptr;
  return [this, mask, solid](Index p) {
    return spec_.geometry.state_at(p, mask, solid) == CellState::fluid;
  };
}

void Inputs::add_density_rate(Frame frame, Divergence& sum) const {
  const auto density_in = [&](Index time) {
    const Frame at{frame.sample, time};
    return DensityFrame{density(at), mask_ ? mask_->holder(at)[at].data() : nullptr,
                        solid_ ? solid_->holder(at)[at].data() : nullptr};
  };
  sum.uncertainty += subtract_density_rate(spec_.geometry, time_derivative(series_, frame),
                                           density_in, task_.density[0].precision(), sum.values);
}

std::optional<Inputs::Divergence> Inputs::divergence(
    Frame frame, const std::function<bool(Index)>& counts) const {
  if (!task_.has_source()) return std::nullopt;
  Divergence sum{Slab(comm_, spec_.geometry.scalar_shape())};
  if (source_) {
    sum.values.assign((*source_)[frame][0]);
    double largest = 0;
    for (Index p = 0; p < sum.values.size(); ++p)
      largest = counts(p) ? std::max(largest, std::abs(sum.values.values()[p])) : largest;
    sum.uncertainty = std::max(source_->stored().precision() / 2, 1e-14) * comm_.max(largest);
  }
  if (task_.density_changes) add_density_rate(frame, sum);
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
    for (const TimeWeight& term : time_derivative(series_, frame)) {
      const Frame at{frame.sample, term.frame};
      const auto is_bad = [&, is_fluid = fluid_in(at)](Index p, double value) {
        return not_finite(p, value) && is_fluid(p);
      };
      if (auto found = density_->holder(at).find_bad_value(at, is_bad)) return found;
    }
  }
  return source_ ? source_->find_bad_value(frame, not_finite) : std::nullopt;
}

}  // namespace divfree::project
