#pragma once

#include <optional>

#include "divfree/base/expression.hpp"
#include "divfree/operators/constraint.hpp"
#include "divfree/operators/correction_options.hpp"
#include "divfree/operators/grid/schemes/scheme_operators.hpp"
#include "divfree/programs/common/inputs.hpp"
#include "divfree/programs/project.hpp"

namespace divfree::project {

/// What the options ask for one input, beyond its field.
struct Task {
  std::optional<Scheme> scheme;  ///< None on a mesh.
  CorrectionOptions correction;
  std::optional<StoredField> reference;
  std::optional<StoredField> boundary_field;
  std::optional<Expression> boundary_formula;
  /// In each file of the series, or once if it is the same for all.
  std::vector<StoredField> density;
  bool density_changes = false;
  std::optional<StoredField> source;
  std::optional<StoredField> weight;

  [[nodiscard]] bool has_source() const { return source || density_changes; }
  /// Whether the direct solver can do it alone.
  [[nodiscard]] bool is_plain_box(const FieldSpec& spec) const {
    return scheme && !spec.mask && !spec.solid && density.empty() && !source && !weight;
  }
  /// Every file that it reads.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
};

[[nodiscard]] bool has_fixed_side(const FieldSpec& spec);

/// Reads no values and does not communicate. Adds what it finds to the input's facts.
[[nodiscard]] Task describe_task(InputField& input, const ProjectOptions& options);

}  // namespace divfree::project
