#include "divfree/io/companion_units.hpp"

#include "divfree/io/layouts/node.hpp"
#include "divfree/metadata/reconcile.hpp"

namespace divfree {
namespace {

Variable variable_of(const StoredField& field, std::size_t component) {
  const StoredArray& array = field.arrays[field.components[component].array];
  return layouts::Node::open(array.file, array.path).variable();
}

/// A scale of the user's own leaves the units of the physical values unknown.
bool has_stated_units(const ReadOptions& read) {
  return !read.offset && (!read.scale || read.scale.source == read.inferred.layout);
}

}  // namespace

void convert_like_field(const FieldSpec& spec, StoredField& companion) {
  for (std::size_t c = 0; c < companion.components.size() && has_stated_units(spec.read); ++c) {
    const Variable own = variable_of(companion, c);
    if (own.text("units").empty() || variable_of(spec.field, c).text("units").empty()) continue;
    const double factor = factor_between(own, variable_of(spec.field, c), "");
    companion.components[c].scaling = spec.field.components[c].scaling.after({factor});
  }
}

void convert_source(const FieldSpec& spec, StoredField& source, const StoredField* density) {
  if (!has_stated_units(spec.read)) return;
  Unit rate = Unit(spec.read.inferred.field_units) / spec.read.inferred.length;
  if (density != nullptr) rate = rate * Unit(variable_of(*density, 0).text("units"));
  Scaling& scaling = source.components[0].scaling;
  // On the sphere, the field itself may have been converted to metres and seconds.
  const double own = spec.read.scale ? spec.read.scale->front() : 1;
  const bool has_units = rate.is_stated() && !variable_of(source, 0).text("units").empty();
  scaling = Scaling{has_units ? own * factor_for(variable_of(source, 0), rate) : 1}.after(scaling);
}

}  // namespace divfree
