#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// One group's field in every file or step, selected or not. All its inputs share it, so that what
/// concerns the whole series is worked out once, and not once for each of them.
class TimeSeries {
public:
  /// The parts are in the order of time, and must outlive this.
  explicit TimeSeries(std::vector<const FieldSpec*> parts);

  [[nodiscard]] const std::vector<const FieldSpec*>& parts() const { return parts_; }
  [[nodiscard]] Index length() const { return parts_.back()->frames().times.end; }
  /// All times of a sample. Samples that share their times get the same span.
  [[nodiscard]] std::span<const double> times(Index sample) const {
    return times_[times_.size() == 1 ? 0 : sample];
  }

  /// Each of these has an entry for each part. The last two are empty without such an obstacle.
  [[nodiscard]] std::span<const StoredField> fields() const { return fields_; }
  [[nodiscard]] std::span<const StoredField> masks() const { return masks_; }
  [[nodiscard]] std::span<const StoredField> solids() const { return solids_; }

  /// The companion that an option names, in each part. Only the first call for an option runs
  /// `describe`. A steady dataset that all parts name is listed once.
  [[nodiscard]] std::span<const StoredField> companion(
      const std::string& option, const std::function<StoredField(const FieldSpec&)>& describe);
  /// Appends every file that those companions come from.
  void add_companion_files(std::vector<std::filesystem::path>& files) const;

private:
  std::vector<const FieldSpec*> parts_;
  std::vector<std::vector<double>> times_;  ///< One row for each sample, or one for all.
  std::vector<StoredField> fields_, masks_, solids_;
  std::map<std::string, std::vector<StoredField>> companions_;
};

}  // namespace divfree
