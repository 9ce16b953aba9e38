#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "divfree/base/expression.hpp"
#include "divfree/io/input_field.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/programs/project.hpp"

namespace divfree::project {

/// All that one field is projected with: the norm, the spreading, and the datasets beside it.
struct ProjectInputs {
  CorrectionOptions correction;
  std::optional<StoredField> reference;
  /// The values on fixed sides come from one of these two, or else from the field itself.
  std::optional<StoredField> boundary_field;
  std::optional<Expression> boundary_formula;
  /// The density in each file of the series, or only once if it is the same for all.
  std::span<const StoredField> density;
  bool density_changes = false;
  std::optional<StoredField> source;
  std::optional<StoredField> weight;

  /// Whether the divergence that is asked for is other than 0.
  [[nodiscard]] bool has_source() const { return source || density_changes; }
  [[nodiscard]] bool has_medium() const { return !density.empty() || source || weight; }
  /// Every file that these are read from, but for the density, which the series knows.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
};

/// Chooses the field's scheme, finds the datasets that the options name, and adds both to its
/// facts. It reads no values and does not communicate.
[[nodiscard]] ProjectInputs describe_inputs(InputField& input, const ProjectOptions& options);

}  // namespace divfree::project
