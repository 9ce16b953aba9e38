#pragma once

#include <optional>
#include <string>
#include <vector>

#include "divfree/check/checked_projector.hpp"
#include "divfree/check/time_derivative.hpp"
#include "divfree/io/series_reader.hpp"
#include "divfree/programs/project/inputs.hpp"

namespace divfree::project {

/// Reads the datasets beside a field, and gives what they say of each frame of a batch. Whatever
/// reads or searches values is collective.
class CompanionReaders {
public:
  /// `balances` lets the fixed values change to remove a net flux. The inputs must outlive this.
  CompanionReaders(const Comm& comm, const InputField& input, const ProjectInputs& inputs,
                   bool balances);

  void load(const Frames& batch);

  [[nodiscard]] FixedValues fixed_values(Frame frame) const;
  /// Each of these three is null if there is none.
  [[nodiscard]] const Field* reference(Frame frame) const;
  [[nodiscard]] const Slab* density(Frame frame) const;
  [[nodiscard]] const Slab* weight(Frame frame) const;
  /// Empty without a source and with a steady density. The geometry has the frame's obstacles.
  [[nodiscard]] std::optional<WantedDivergence> divergence(const Geometry& geometry,
                                                           Frame frame) const;

  /// Names a value of the density, the weight or the source that cannot be used, if there is one.
  [[nodiscard]] std::optional<std::string> find_bad_scalar(const Geometry& geometry,
                                                           Frame frame) const;
  [[nodiscard]] std::optional<std::string> find_bad_reference(
      Frame frame, const FrameReader::Test& is_bad) const;

private:
  /// A frame of the batch, or one of its neighbours in time.
  [[nodiscard]] DensityFrame density_frame(Frame frame) const;
  [[nodiscard]] std::optional<std::string> find_bad_neighbour(const Geometry& geometry,
                                                              Frame frame) const;

  const FieldSpec& spec_;
  const ProjectInputs& inputs_;
  const TimeSeries& series_;
  bool balances_;
  std::optional<FrameReader> reference_, boundary_, source_, weight_;
  /// The obstacles are read here only for the density's rate of change.
  std::optional<SeriesReader> density_, mask_, solid_;
};

}  // namespace divfree::project
