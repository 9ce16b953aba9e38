#include "divfree/programs/pde/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "divfree/base/option_text.hpp"

namespace divfree::pde {
namespace {

/// Where a StoredField lists the component that the user gave in this place.
std::size_t stored_place(const FieldSpec& spec, std::size_t component) {
  return spec.is_vector ? spec.geometry.xyz_order()[component] : component;
}

Rounding rounding_of(const StoredField& field, std::size_t place) {
  const Scaling scaling = field.scaling(place);
  const NumberType type = field.arrays[field.components[place].array].type;
  return type == NumberType::integer
             ? Rounding::of_integers(std::abs(scaling.scale))
             : Rounding{.precision = precision(type), .offset = scaling.offset};
}

std::vector<Rounding> roundings(const FieldSpec& spec, const StoredField& field) {
  std::vector<Rounding> result;
  for (std::size_t c = 0; c < field.components.size(); ++c)
    result.push_back(rounding_of(field, stored_place(spec, c)));
  return result;
}

/// Coordinates and times that are integers are exact.
double precision_of(const SmallArray& array) {
  return precision(array.type == NumberType::integer ? NumberType::float64 : array.type);
}

}  // namespace

ForcingList::ForcingList(const std::string& text) {
  if (text.empty()) return;
  for (const std::string& entry : split_list(text)) {
    // A NAME has an = of its own only in brackets, as in u[c=2].
    const std::size_t end = entry.find_first_of("=[");
    const bool is_named = end != std::string::npos && entry[end] == '=';
    names.push_back(is_named ? entry.substr(0, end) : "f");
    datasets.push_back(is_named ? entry.substr(end + 1) : entry);
  }
}

FieldOutline outline_of(const InputField& input) {
  const StoredField& field = input.spec.field;
  FieldOutline outline{.time_count = input.series->length(), .times_known = input.spec.times_known};
  for (std::size_t c = 0; c < field.components.size(); ++c) {
    const std::size_t array = field.components[stored_place(input.spec, c)].array;
    const std::string& path = field.arrays[array].path;
    const bool is_alone = std::ranges::count(field.components, array, &StoredComponent::array) == 1;
    outline.component_names.push_back(is_alone ? path.substr(path.rfind('/') + 1) : "");
  }
  return outline;
}

Storage storage_of(const FieldSpec& spec, const Companions& companions) {
  Storage storage{.field = roundings(spec, spec.field),
                  .time_precision = precision_of(spec.time_array)};
  if (companions.reference) storage.reference = roundings(spec, *companions.reference);
  for (const StoredField& forcing : companions.forcings)
    storage.field.push_back(rounding_of(forcing, 0));
  for (const SmallArray& array : spec.coordinate_arrays)
    storage.coordinate_precision = std::max(storage.coordinate_precision, precision_of(array));
  return storage;
}

std::vector<const Slab*> in_given_order(const FieldSpec& spec, const Field& field) {
  std::vector<const Slab*> slabs;
  for (std::size_t c = 0; c < field.size(); ++c) slabs.push_back(&field[stored_place(spec, c)]);
  return slabs;
}

}  // namespace divfree::pde
