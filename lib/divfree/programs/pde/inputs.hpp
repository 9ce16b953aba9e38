#pragma once

#include <optional>
#include <string>
#include <vector>

#include "divfree/check/pde/problem.hpp"
#include "divfree/check/pde/storage.hpp"
#include "divfree/io/input_field.hpp"

// What the core needs to know about a stored field.

namespace divfree::pde {

/// What is read beside one input.
struct Companions {
  std::optional<StoredField> reference;
  std::vector<StoredField> forcings;
};

/// The forcings: what equations call each, and the NAME of its dataset.
struct ForcingList {
  /// Reads text such as "f=NAME,g=NAME". A NAME alone is called f.
  explicit ForcingList(const std::string& text);

  std::vector<std::string> names, datasets;
};

/// A component that has a dataset to itself takes that dataset's name.
[[nodiscard]] FieldOutline outline_of(const InputField& input);
[[nodiscard]] Storage storage_of(const FieldSpec& spec, const Companions& companions);
/// The slabs of a frame as it is read, in the order in which the user gave the components.
[[nodiscard]] std::vector<const Slab*> in_given_order(const FieldSpec& spec, const Field& field);

}  // namespace divfree::pde
