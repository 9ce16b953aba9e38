#pragma once

#include <string>
#include <utility>
#include <vector>

#include "divfree/check/named_figures.hpp"
#include "frames.hpp"

namespace divfree::python {

/// What Python makes a report object from.
struct ReportData {
  /// The levels of a key. They are kept apart, because the name of a side may hold a dot.
  using Path = std::vector<std::string>;

  void set(Path path, FigureValue value) {
    figures.emplace_back(std::move(path), std::move(value));
  }
  void add(const NamedFigures& named) {
    for (const auto& [key, value] : named) {
      Path path(1);
      for (const char letter : key) {
        if (letter == '.') {
          path.emplace_back();
        } else {
          path.back() += letter;
        }
      }
      set(std::move(path), value);
    }
  }
  void add_notes(const std::vector<std::string>& more) {
    notes.insert(notes.end(), more.begin(), more.end());
  }

  std::vector<std::pair<Path, FigureValue>> figures;
  std::vector<std::string> notes;
};

/// @throws Error if an array has no frames, since there would be no figures.
inline void require_frames_to_report(const Input& array) {
  if (array.shape(0) * array.shape(1) == 0) {
    refuse("the field has no frames, so there is nothing to report. Drop {}",
           Option{"return-report"});
  }
}

}  // namespace divfree::python
