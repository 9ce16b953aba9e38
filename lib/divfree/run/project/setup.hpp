#pragma once

#include "divfree/check/second_opinion.hpp"
#include "divfree/enforce/projector.hpp"
#include "divfree/io/vtk/export.hpp"
#include "divfree/operators/sparse_constraint.hpp"
#include "divfree/run/project/task.hpp"

namespace divfree::project {

/// The projector and its companions. Each is made again only when what it depends on has changed.
/// Every function that changes them is collective.
class Setup {
public:
  Setup(Comm comm, const ProjectOptions& options, bool keeps_multiplier);

  // For each frame, these two are called in this order after the case's own.
  void use_case(const FieldSpec& spec, const Task& task, bool single_precision);
  void use_obstacles(const Slab* states);
  void use_medium(const Slab* density, const Slab* weight);

  [[nodiscard]] const Constraint& constraint() const { return *constraint_; }
  /// Null for a plain box.
  [[nodiscard]] const SparseConstraint* sparse() const { return sparse_.get(); }
  [[nodiscard]] Projector& projector() { return *projector_; }
  [[nodiscard]] SecondOpinion& opinion() { return *opinion_; }
  [[nodiscard]] const PointView& view() const { return *view_; }
  [[nodiscard]] Export& exporter() { return *exporter_; }
  [[nodiscard]] const Slab* states() const { return states_ ? &*states_ : nullptr; }

  /// Whether one of this rank's nodes or cells takes part.
  [[nodiscard]] bool counts_point(Index position) const;

private:
  void adopt(std::shared_ptr<Constraint> constraint);
  void use_mesh(const FieldSpec& spec, bool single_precision);

  Comm comm_;
  const CommonOptions& options_;
  ProjectorOptions projector_options_;

  // What the rest was made for.
  std::optional<Domain> domain_;
  Scheme scheme_{};
  std::optional<std::size_t> mesh_identity_;
  bool single_precision_ = false;
  std::optional<Slab> states_, density_, weight_;

  std::shared_ptr<Constraint> constraint_;
  std::shared_ptr<SparseConstraint> sparse_;
  std::optional<Projector> projector_;
  std::unique_ptr<SecondOpinion> opinion_;
  std::shared_ptr<const PointView> view_;
  std::unique_ptr<Export> exporter_;
};

}  // namespace divfree::project
