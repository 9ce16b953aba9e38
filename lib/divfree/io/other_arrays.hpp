#pragma once

// The export also shows the input's other arrays, such as a pressure beside a velocity.

#include <string>
#include <vector>

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// A dataset on the field's nodes or cells, or a channel that the field leaves of its own datasets.
struct OtherArray {
  std::string name;
  /// It has every stored channel, and every node of a mesh that is one cell thick.
  StoredField field;
  bool on_cells;
};

/// Finds them in the field's group, and then in the groups next to it. They get names that differ
/// from each other and from those in `taken`. Reads only metadata, and does not communicate.
[[nodiscard]] std::vector<OtherArray> find_other_arrays(const FieldSpec& spec,
                                                        std::vector<std::string> taken);

}  // namespace divfree
