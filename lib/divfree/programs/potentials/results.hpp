#pragma once

#include "divfree/programs/common/job.hpp"

namespace divfree::potentials {

/// A new float64 field in an input's group, with the shapes of its components in the order of the
/// axes. It is one dataset with components last or, if their shapes differ, NAME/x, NAME/y, ...
/// Adds a note to the facts if it takes the place of one of the input's.
[[nodiscard]] ResultField new_field(InputField& input, const std::string& name,
                                    const std::vector<Shape>& shapes,
                                    bool is_on_mesh_nodes = false);

/// Tells the checkers how to read these vectors, which are alike and lie on `grid`.
void record_vectors(OutputPlan& plan, const FieldSpec& spec, const Grid& grid,
                    const ReadOptions& read, std::span<const ResultField> vectors);

/// The stage's mesh with values on its cells. An export follows it there. Collective.
[[nodiscard]] MeshDomain cell_domain(const FrameContext& context);

/// @throws Error if the frame has a value that counts and is not finite. Collective.
void require_finite(const FrameContext& context, Frame frame,
                    const std::function<bool(Index)>& counts);

/// With a mask or a solid, chooses the staircase and one-sided ends, which have an exact curl.
/// @throws Error if the user asked for others.
void use_plain_edges(FieldSpec& spec);

}  // namespace divfree::potentials
