#pragma once

#include "divfree/io/results/record.hpp"

namespace divfree {

/// What a result's record adds to the options. Every program reads its input through this, so that
/// a chain of programs needs each setting only once. Nothing here communicates.
class Recall {
public:
  Recall() = default;
  /// Recalls nothing if the file is no result, or if the options ignore the record.
  Recall(const std::filesystem::path& file, const ReadOptions& options);

  [[nodiscard]] bool is_empty() const { return fields_.empty(); }

  /// The recorded pattern for --each, unless the options name a field outside any group.
  [[nodiscard]] std::string groups(const Scope& scope, const ReadOptions& options) const;

  /// If no field is named, names the latest recorded one of the quantity that is wanted.
  void name_field(ReadOptions& options) const;

  /// Fills in the recorded settings that apply to the named field, and the recorded scale of every
  /// dataset. A field that the record does not know gets the geometry of one that it does, if their
  /// shapes agree.
  /// @throws Error if the record knows the field, but in a way that cannot be used here.
  void fill_in(const Scope& scope, ReadOptions& options) const;

private:
  std::vector<RecordedField> fields_;
};

}  // namespace divfree
