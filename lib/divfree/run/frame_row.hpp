#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "divfree/io/input_field.hpp"
#include "divfree/run/packed_figures.hpp"

namespace divfree {

/// The figures that a program measured on one frame.
template <class Figures>
struct FrameRow : FrameId {
  Figures figures;
};

using PackedRow = FrameRow<PackedFigures>;

/// Frees the packed figures as it goes, since a run may have millions of rows.
template <class Figures>
[[nodiscard]] std::vector<FrameRow<Figures>> unpack_rows(std::vector<PackedRow> packed) {
  std::vector<FrameRow<Figures>> rows;
  rows.reserve(packed.size());
  for (PackedRow& row : packed)
    rows.push_back({row, unpack_figures<Figures>(std::exchange(row.figures, {}))});
  return rows;
}

/// The outcome of a program that may skip frames, and returns no figures for those.
template <class Figures>
struct DoneAndSkipped {
  std::vector<FrameRow<Figures>> done;
  std::vector<FrameId> skipped;
};

template <class Figures>
[[nodiscard]] DoneAndSkipped<Figures> split_skipped(
    std::vector<FrameRow<std::optional<Figures>>> rows) {
  DoneAndSkipped<Figures> split;
  split.done.reserve(rows.size());
  for (auto& row : rows) {
    if (row.figures) {
      split.done.push_back({row, std::move(*row.figures)});
    } else {
      split.skipped.push_back(row);
    }
  }
  return split;
}

}  // namespace divfree
