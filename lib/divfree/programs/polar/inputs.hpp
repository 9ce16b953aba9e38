#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "divfree/enforce/orbits/orbit.hpp"
#include "divfree/programs/common/sample_values.hpp"
#include "divfree/programs/polar.hpp"
#include "divfree/run/frame_loop.hpp"

namespace divfree::polar {

/// The trajectories of one group, one for each sample. They may run through several files.
struct Series {
  /// The indices of its inputs, in the order of time.
  std::vector<std::size_t> parts;
  /// These two are set if the user gave them.
  std::optional<SampleValues> angular_momentum, phi0;
};

/// All that reparam_polar works on. To the frame loop, a whole trajectory is one frame. It is known
/// by the first input of its series, its sample, and its first selected time.
struct Trajectories {
  /// Their fields have no axes of space. Radii have one component, and a dimension of 2.
  std::vector<InputField> inputs;
  /// The key is the index of the series' first input.
  std::map<std::size_t, Series> series;
  Keep keep = Keep::radius;
  /// The memory that the arrays take on one rank.
  double bytes = 0;

  /// The files that constants of the motion are read from.
  [[nodiscard]] std::vector<std::filesystem::path> other_files() const;
};

/// Also completes the options from the usual names in the file. Collective.
/// @throws Error if the options or the files cannot be understood, or cannot fit in memory.
[[nodiscard]] Trajectories find_trajectories(const Comm& world, PolarOptions& options);

/// Cuts each series into batches of samples, so that every rank gets about as many.
[[nodiscard]] std::vector<Batch> cut_into_batches(const Trajectories& trajectories, int ranks);

/// The field with time as its axis of points, so that it is read a whole trajectory at a time.
[[nodiscard]] StoredField along_time(StoredField field);

/// A new vector in the input's group, with the input's axes. Its components come last if the input
/// has no axis for them.
[[nodiscard]] ResultField result_field(const InputField& input, const std::string& name);

}  // namespace divfree::polar
