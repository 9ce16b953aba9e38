#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "divfree/base/index.hpp"

namespace divfree {

/// What a program looks for when no field is named.
enum class Quantity { flow, density, stream_function, potential, vorticity, any };

/// What the file's layout added to the user's options.
struct Inferred {
  enum class Guess {
    none,     ///< The file or the user says what the axes are.
    reading,  ///< Only the shapes do.
    order,    ///< And they leave the order of x, y and z open, so the data must settle it.
  };
  std::string layout;
  std::set<std::string> options;  ///< Such as "--axes".
  Guess guess = Guess::none;
  std::optional<Index> written_times;  ///< If the writer stopped before the last.
  std::string descending;  ///< The axes that the file's coordinates say so of, beside --spacing.
  double time_unit = 0;    ///< In seconds, if known.
  double epoch = 0;        ///< Of the times, in seconds.
  std::vector<std::string> advice;
};

/// What is known of the input, as the text of options. Empty means "not said".
struct ReadOptions {
  /// What the program takes `field` for, and the option that gave it.
  enum class Kind {
    vector,
    scalar,
    potential,  ///< A scalar in 2-D and a vector in 3-D.
    any,        ///< Any number of components. They are a vector if there is one for each axis.
  };
  Kind kind = Kind::vector;
  Quantity quantity = Quantity::flow;
  std::string field_option = "--field";
  bool allows_line = false;      ///< Whether the grid may be 1-D.
  bool frames_selected = false;  ///< Whether --frames implies an axis of time.
  std::string flow;              ///< The vector that goes with a scalar field, if any.

  std::string field, axes, scale, offset;
  std::string spacing, coords, origin, location, faces, bc, endpoint;
  std::string mask, solid;
  std::string mesh, points, cells, tags, shape;
  std::string dt, time;
  std::string scheme;  ///< Some schemes imply the location.
  std::string ends, surface;

  Inferred inferred;

  [[nodiscard]] bool is_inferred(const std::string& option) const {
    return inferred.options.contains(option);
  }
  /// The option, or the layout that stood in for it.
  [[nodiscard]] std::string source(const std::string& option) const {
    return is_inferred(option) ? inferred.layout : option;
  }
  [[nodiscard]] bool has_geometry() const { return !(spacing + coords + mesh + points).empty(); }
};

/// An option's name without its dashes, and its place.
using Setting = std::pair<std::string, std::string ReadOptions::*>;
/// Every option of reading, in groups that only make sense together.
[[nodiscard]] const std::vector<std::vector<Setting>>& setting_groups();

/// The inferred options as they would be typed.
[[nodiscard]] std::string inferred_text(const ReadOptions& options);

}  // namespace divfree
