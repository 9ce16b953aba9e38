#include "divfree/enforce/values/value_enforcer.hpp"

namespace divfree {

ValueEnforcer::ValueEnforcer(ValueLocations locations, const MeshDomain* mesh,
                             const std::vector<Symmetry>& group, const BlendOptions& options)
    : locations_(std::move(locations)) {
  ImageMap image;
  if (group.size() > 1)
    image = mesh != nullptr ? mesh_images(locations_, *mesh) : grid_images(locations_);
  symmetriser_.emplace(locations_, group, image);
  blend_ = mesh != nullptr           ? mesh_blend(locations_, *mesh, group, image, options)
           : options.edge != nullptr ? edge_blend(locations_, group, options)
                                     : grid_blend(locations_, group, options);
}

template <class Visit>
void ValueEnforcer::for_each_initial(const Field& field, const Formula& initial,
                                     const Visit& visit) const {
  locations_.comm().fail_together([&] {
    for (int c = 0; c < locations_.components(); ++c) {
      const Index begin = locations_.own(c).begin;
      for (Index p = 0; p < field[c].size(); ++p) {
        if (std::isfinite(field[c].values()[p]))
          visit(c, p, finite_value(initial, c, locations_.point(c, begin + p), "initial"));
      }
    }
  });
}

void ValueEnforcer::apply(Field& field, const PrescribedValues& values) const {
  if (values.initial && values.first == nullptr) {
    for_each_initial(field, values.initial,
                     [&](int c, Index p, double value) { field[c].values()[p] = value; });
    return;
  }
  if (values.initial) {
    const Field& first = *values.first;
    for_each_initial(first, values.initial, [&](int c, Index p, double value) {
      field[c].values()[p] += values.weight * (value - first[c].values()[p]);
    });
  }
  // The images of a field that has symmetric side values have them too, and so has their mean.
  blend_->apply(field, values.boundary);
  symmetriser_->apply(field);
}

ValueDepartures ValueEnforcer::measure(const Field& field, const PrescribedValues& values) const {
  ValueDepartures result{.sides = blend_->measure(field, values.boundary),
                         .symmetry = symmetriser_->measure(field)};
  if (values.initial && values.first == nullptr)
    result.initial = measure_initial(field, values.initial);
  return result;
}

Departure ValueEnforcer::measure_initial(const Field& field, const Formula& initial) const {
  Departure result;
  std::vector<Departure> local(locations_.components());
  for_each_initial(field, initial, [&](int c, Index p, double value) {
    local[c].include(value - field[c].values()[p],
                     [&] { return locations_.point(c, locations_.own(c).begin + p); });
  });
  for (const Departure& one : local) result.merge(locations_.comm(), one);
  return result;
}

}  // namespace divfree
