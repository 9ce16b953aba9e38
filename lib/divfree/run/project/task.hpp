#pragma once

#include <optional>

#include "divfree/enforce/projector.hpp"
#include "divfree/io/expression.hpp"
#include "divfree/io/frame_reader.hpp"
#include "divfree/run/cases.hpp"
#include "divfree/run/project.hpp"

namespace divfree::project {

/// What the options ask for one case, beyond its field.
struct Task {
  Scheme scheme;
  std::optional<StoredField> reference;
  std::optional<StoredField> boundary_field;
  std::optional<Expression> boundary_formula;
};

/// Reads no values and does not communicate. Adds what it finds to the case's facts.
[[nodiscard]] Task describe_task(Case& one, const ProjectOptions& options);

/// The readers of a task, and what they give for each frame.
class TaskInputs {
public:
  /// Collective.
  TaskInputs(const Comm& comm, const Case& one, const Task& task, const ProjectOptions& options);

  [[nodiscard]] std::vector<FrameReader*> readers();
  [[nodiscard]] FixedValues fixed_values(Frame frame) const;

  FrameReader field;
  std::optional<FrameReader> reference;

private:
  const FieldSpec& spec_;
  const Task& task_;
  bool balance_;
  std::optional<FrameReader> boundary_;
};

/// Sizes in the norm of W.
struct Moved {
  double distance = 0;
  double norm = 0;
  [[nodiscard]] double relative() const { return distance == 0 ? 0 : distance / norm; }
};

/// Projects a reference into `scratch`, balancing it if need be. Collective.
[[nodiscard]] Moved move_reference(Projector& projector, const Field& reference, Field& scratch,
                                   FixedValues fixed);

}  // namespace divfree::project
