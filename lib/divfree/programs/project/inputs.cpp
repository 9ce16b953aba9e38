#include "divfree/programs/project/inputs.hpp"

#include <cmath>

#include "divfree/run/time_derivative.hpp"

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

/// Where an obstacle moves, a frame in which the point is not fluid has no density to give. The
/// slope to the nearest frame that has one then serves, or else 0.
void Inputs::add_density_rate(Frame frame, Divergence& sum) const {
  struct Term {
    const double* values;
    std::function<bool(Index)> is_fluid;
    double weight;
    double lapse;
  };
  std::vector<Term> terms;
  for (const auto& [at, weight, lapse] : time_derivative(series_, frame)) {
    terms.push_back({density_->holder(at)[at][0].values().data(), fluid_in(at), weight, lapse});
  }
  std::ranges::sort(terms, {}, [](const Term& term) { return std::abs(term.lapse); });
  double largest = 0;
  for (Index p = 0; p < sum.values.size(); ++p) {
    const auto is_fluid = [&](const Term& term) { return term.is_fluid(p); };
    double rate = 0;
    double size = 0;
    if (std::ranges::all_of(terms, is_fluid)) {
      for (const Term& term : terms) {
        rate += term.weight * term.values[p];
        size += std::abs(term.weight * term.values[p]);
      }
    } else if (const auto other = std::find_if(terms.begin() + 1, terms.end(), is_fluid);
               other != terms.end()) {
      rate = (other->values[p] - terms[0].values[p]) / other->lapse;
    }
    sum.values.values()[p] -= rate;
    largest = std::max(largest, size);
  }
  sum.uncertainty += std::max(task_.density[0].precision() / 2, 1e-14) * comm_.max(largest);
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
    for (const WeightedFrame& term : time_derivative(series_, frame)) {
      const auto is_bad = [&, is_fluid = fluid_in(term.frame)](Index p, double value) {
        return not_finite(p, value) && is_fluid(p);
      };
      if (auto found = density_->holder(term.frame).find_bad_value(term.frame, is_bad))
        return found;
    }
  }
  return source_ ? source_->find_bad_value(frame, not_finite) : std::nullopt;
}

}  // namespace divfree::project
