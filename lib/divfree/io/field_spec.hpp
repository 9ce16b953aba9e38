#pragma once

#include <string>
#include <vector>

#include "divfree/domain/grid.hpp"
#include "divfree/io/names.hpp"

namespace divfree {

/// What the user said about the input, as typed. Empty means "not said".
struct ReadOptions {
  std::string field, axes, scale, offset;
  std::string spacing, coords, origin, location, faces, bc, endpoint;
  std::string dt, time;
  std::string scheme;  ///< Some schemes imply the location.
};

/// One statement about how a file was read.
struct Fact {
  std::string topic;
  std::string text;
  /// The option that said so, "the data", or "assumed".
  std::string source;
};

/// All that is known of a stored field, short of its values.
struct FieldSpec {
  Scope scope;
  StoredField field;
  Grid grid;
  bool location_known = false;
  /// Periodic axes of which nobody has said whether the last point repeats the first.
  std::vector<int> undecided_ends;
  /// One for each time, or for each sample and time. Without a step or a dataset, the indices.
  std::vector<double> times;
  bool times_known = false;
  /// The datasets of coordinates and times, if the options named any.
  std::vector<SmallArray> coordinate_arrays;
  SmallArray time_array;
  std::vector<Fact> facts;

  [[nodiscard]] Frames frames() const;
  [[nodiscard]] double time(Frame frame) const;
};

// These fill a FieldSpec in this order. Each reads only metadata and coordinates, and throws an
// Error that names the option which would settle whatever is unknown or contradictory.

/// Finds the datasets of a vector field. `first_time` is its place in a series of files.
[[nodiscard]] FieldSpec describe_field(const Scope& scope, const ReadOptions& options,
                                       Index first_time = 0);
void describe_grid(FieldSpec& spec, const ReadOptions& options);
void describe_times(FieldSpec& spec, const ReadOptions& options);

/// Another vector field on the same points, such as a reference. It may lack the sample or time
/// axis. `scaled` applies the field's own --scale and --offset to it.
[[nodiscard]] StoredField describe_companion(const FieldSpec& spec, const std::string& names,
                                             std::string_view option, bool scaled);

}  // namespace divfree
