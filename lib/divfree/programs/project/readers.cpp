#include "divfree/programs/project/readers.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "divfree/programs/common/series.hpp"

namespace divfree::project {
namespace {

const Slab* scalar_in(const std::optional<SeriesReader>& reader, Frame frame) {
  return reader ? reader->holder(frame)[frame].data() : nullptr;
}

}  // namespace

CompanionReaders::CompanionReaders(const Comm& comm, const InputField& input,
                                   const ProjectInputs& inputs, bool balances)
    : spec_(input.spec), inputs_(inputs), series_(*input.series), balances_(balances) {
  if (inputs.reference) reference_.emplace(comm, *inputs.reference);
  if (inputs.boundary_field) boundary_.emplace(comm, *inputs.boundary_field);
  if (inputs.source) source_.emplace(comm, *inputs.source);
  if (inputs.weight) weight_.emplace(comm, *inputs.weight);
  if (!inputs.density.empty())
    density_.emplace(comm, inputs.density, inputs.density_changes ? time_derivative_reach : 0);
  if (!inputs.density_changes) return;
  if (spec_.mask) mask_.emplace(comm, series_.masks(), time_derivative_reach);
  if (spec_.solid) solid_.emplace(comm, series_.solids(), time_derivative_reach);
}

void CompanionReaders::load(const Frames& batch) {
  for (std::optional<SeriesReader>* reader : {&density_, &mask_, &solid_}) {
    if (*reader) (*reader)->load(batch);
  }
  for (std::optional<FrameReader>* reader : {&reference_, &boundary_, &source_, &weight_}) {
    if (*reader) (*reader)->load(batch);
  }
}

FixedValues CompanionReaders::fixed_values(Frame frame) const {
  FixedValues fixed{.balance = balances_, .precision = spec_.field.precision()};
  if (boundary_) {
    fixed.field = &(*boundary_)[frame];
    fixed.precision = boundary_->stored().precision();
  }
  // A mass flux carries the rounding of both of its factors.
  if (density_) fixed.precision += inputs_.density[0].precision();
  if (inputs_.boundary_formula) {
    fixed.formula = [this, order = spec_.geometry.xyz_order(), time = spec_.time(frame)](
                        int component, const Point& point) {
      const auto entries = inputs_.boundary_formula->evaluate(spec_.geometry.in_space(point), time);
      // Three entries are along x, y and z. Two are along those of them that the domain has.
      return entries[entries.size() == 3 ? spec_.geometry.direction(component)
                                         : std::ranges::find(order, component) - order.begin()];
    };
  }
  return fixed;
}

const Field* CompanionReaders::reference(Frame frame) const {
  return reference_ ? &(*reference_)[frame] : nullptr;
}

const Slab* CompanionReaders::density(Frame frame) const { return scalar_in(density_, frame); }

const Slab* CompanionReaders::weight(Frame frame) const {
  return weight_ ? (*weight_)[frame].data() : nullptr;
}

DensityFrame CompanionReaders::density_frame(Frame frame) const {
  return {.density = density(frame),
          .mask = scalar_in(mask_, frame),
          .solid = scalar_in(solid_, frame)};
}

std::optional<WantedDivergence> CompanionReaders::divergence(const Geometry& geometry,
                                                             Frame frame) const {
  if (!inputs_.has_source()) return std::nullopt;
  WantedDivergence wanted{Slab(geometry.comm(), spec_.geometry.scalar_shape())};
  if (source_) {
    wanted.values.assign((*source_)[frame][0]);
    wanted =
        divergence_of_source(geometry, std::move(wanted.values), source_->stored().precision());
  }
  if (inputs_.density_changes) {
    wanted.from_density = true;
    wanted.uncertainty += subtract_density_rate(
        spec_.geometry, time_derivative(series_, frame),
        [&](Index time) {
          return density_frame({frame.sample, time});
        },
        inputs_.density[0].precision(), wanted.values);
  }
  return wanted;
}

/// The rate of change also uses the density of other frames, where a point is fluid in both.
std::optional<std::string> CompanionReaders::find_bad_neighbour(const Geometry& geometry,
                                                                Frame frame) const {
  for (const TimeWeight& term : time_derivative(series_, frame)) {
    const Frame neighbour{frame.sample, term.frame};
    const DensityFrame there = density_frame(neighbour);
    const auto is_bad = [&](Index p, double value) {
      return !std::isfinite(value) && geometry.is_active(p) &&
             spec_.geometry.state_at(p, there.mask, there.solid) == CellState::fluid;
    };
    if (auto found = density_->holder(neighbour).find_bad_value(neighbour, is_bad)) return found;
  }
  return std::nullopt;
}

std::optional<std::string> CompanionReaders::find_bad_scalar(const Geometry& geometry,
                                                             Frame frame) const {
  const auto is_not_positive = [&](Index p, double value) {
    return !(value > 0 && std::isfinite(value)) && geometry.is_active(p);
  };
  for (const FrameReader* reader :
       {density_ ? &density_->holder(frame) : nullptr, weight_ ? &*weight_ : nullptr}) {
    if (reader == nullptr) continue;
    if (const auto found = reader->find_bad_value(frame, is_not_positive))
      return *found + ", where it must be positive";
  }
  if (inputs_.density_changes) {
    if (auto found = find_bad_neighbour(geometry, frame)) return found;
  }
  if (!source_) return std::nullopt;
  return source_->find_bad_value(
      frame, [&](Index p, double value) { return !std::isfinite(value) && geometry.is_active(p); });
}

std::optional<std::string> CompanionReaders::find_bad_reference(
    Frame frame, const FrameReader::Test& is_bad) const {
  return reference_ ? reference_->find_bad_value(frame, is_bad) : std::nullopt;
}

}  // namespace divfree::project
