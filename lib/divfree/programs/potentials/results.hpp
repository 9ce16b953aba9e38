#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "divfree/operators/point_view.hpp"
#include "divfree/programs/common/job.hpp"

// What reconstruct_curl and decompose_field share: their results are new datasets, which may lie on
// other points than the input.

namespace divfree::potentials {

/// A new float64 field in an input's group. `shapes` are those of its components, in the order of
/// the axes. It is one dataset with the components last or, if their shapes differ, NAME/x, NAME/y
/// and so on. With `columns`, memory has one value for each column of nodes. If the field takes the
/// place of one of the input's, that is added to the input's advice.
[[nodiscard]] ResultField new_field(InputField& input, const std::string& name,
                                    std::vector<Shape> shapes,
                                    std::shared_ptr<const NodeColumns> columns = nullptr);

/// Records how later programs are to read these vectors, which all lie on `geometry`.
void record_vectors(OutputPlan& plan, const FieldSpec& spec, const ResolvedGeometry& geometry,
                    std::span<const ResultField> vectors);

/// Records how to read a split's ψ or A, its φ and any stream function, which come in that order.
void record_potentials(OutputPlan& plan, const FieldSpec& spec, const ResolvedGeometry& parts,
                       std::span<const ResultField> potentials);

/// Moves any export to the geometry of the results, which must still have its mesh. Collective.
void export_on(const FrameContext& context, const Geometry& geometry, Index stride);
/// An array of the export, which borrows the view and the field.
[[nodiscard]] ExportArray vector_array(const std::string& name, const PointView& view,
                                       const Field& field);

/// `counts` takes the number of one of this rank's values. Collective.
/// @throws Error if the frame has a value that counts and is not finite.
void require_finite(const FrameContext& context, Frame frame,
                    const std::function<bool(Index)>& is_used);

}  // namespace divfree::potentials
