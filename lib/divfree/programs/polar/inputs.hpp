#pragma once

#include "divfree/enforce/orbits/polar.hpp"
#include "divfree/io/results/frame_writer.hpp"
#include "divfree/programs/polar.hpp"
#include "divfree/run/cases.hpp"

namespace divfree::polar {

/// The trajectories of one group, which may run through several files.
struct Track {
  std::vector<std::size_t> parts;  ///< Its cases, in the order of time.
  /// One for each stored sample, or none.
  std::vector<double> angular_momenta, phi0s;
};

struct Inputs {
  /// Their fields have no space. Radii have one component, and a dimension of 2.
  std::vector<InputField> cases;
  std::vector<Track> tracks;
  Keep keep = Keep::radius;
  std::vector<std::filesystem::path> other_files;
  double bytes = 0;  ///< Of the arrays on one rank.
};

/// Completes the options from the usual names in the file. Collective.
/// @throws Error if the options or the files cannot be understood, or cannot fit in memory.
[[nodiscard]] Inputs find_inputs(const Comm& world, PolarOptions& options);

/// How many samples are read at once.
[[nodiscard]] Index batch_size(Index stored_times);

/// The field with time as its axis of points, so that a frame is a whole trajectory.
[[nodiscard]] StoredField along_time(StoredField field);

/// A vector in the case's group, with the input's axes; the components come last if it has none.
[[nodiscard]] ResultField result_field(const InputField& input, const std::string& name);

}  // namespace divfree::polar
