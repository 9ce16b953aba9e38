#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/geometry/resolve.hpp"
#include "divfree/io/recorded_scalings.hpp"
#include "divfree/metadata/clock.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {

/// The source of the settings that come from a result's record.
inline constexpr std::string_view record_source = "/divfree";

/// What a file's layout knows that no option can say.
struct Inferred {
  /// How much of the meaning of the axes is a guess.
  enum class Guess {
    none,     ///< The file or the user says what the axes are.
    reading,  ///< Only the shapes do.
    order,    ///< The shapes leave the order of x, y and z open, so the data must settle it.
    moot,     ///< They leave that order open, but it cannot change a total.
  };

  std::string layout;
  Guess guess = Guess::none;
  std::optional<Index> written_times;  ///< Set if the writer stopped before the last frame.
  /// What the coordinates and the times count once they are converted, as far as that is stated.
  Unit length;
  Clock clock;
  std::string field_units;
  /// What takes each dataset of the flow beside a field on the sphere to metres and seconds.
  std::vector<double> flow_factors;
  /// Why the units do not let a density's rate of change be compared with the flow, if they do not.
  std::string rate_fault;
  /// The NAMEs of the coordinates and the times before factors for their units were added.
  std::vector<std::string> unconverted_coords;
  std::string unconverted_time;
  std::vector<std::string> advice;

  void require_comparable_rates() const {
    if (!rate_fault.empty()) refuse("{}", rate_fault);
  }
};

/// What a result's record knows that no option can say.
struct Recalled {
  /// Those of any dataset. The field's companions are scaled by them.
  RecordedScalings scalings;
  /// The periodic axes whose ends are taken as distinct only because a scalar did not repeat them.
  std::string guessed_ends;
  /// In an excerpt, the number that the first frame had in the whole series.
  std::optional<Index> first_frame;
  /// Whether the factors in the NAMEs of the coordinates, and of the times, are those of a run that
  /// converted units. They hold for the datasets that it made, and for no others.
  bool has_converted_coords = false;
  bool has_converted_time = false;
};

/// How to read a field from a file. The user's options fill it in first, then a result's record,
/// and then the file's layout.
struct ReadOptions {
  // What the program wants.

  FieldKind kind = FieldKind::vector;
  Quantity quantity = Quantity::flow;
  std::string field_option = "--field";  ///< The option that names the field.
  bool allows_line = false;              ///< Whether the grid may be 1-D.
  bool frames_selected = false;          ///< Whether --frames implies an axis of time.
  std::string flow;                      ///< The NAMEs of the vector beside a scalar field, if any.
  bool flow_is_momentum = false;
  /// If set, this may change the geometry's settings just before they are resolved, once the user
  /// and the file have had their say.
  std::function<void(GeometrySpec&)> adapt_geometry;
  bool ignores_record = false;
  /// Whether the program could use a density beside a flow, and has not been given one.
  bool lacks_density = true;

  // What is known of the field.

  /// Its NAMEs, and the layout or record that chose them if the user did not.
  std::string field, field_source;
  /// A letter for each stored axis, such as "ntcxy".
  Setting<std::string> axes;
  /// From stored to physical values, for each stored channel, each component, or all.
  Setting<std::vector<double>> scale, offset;
  Setting<double> dt;
  Setting<std::string> time;

  /// The geometry's settings, but for its arrays, which are named below and read later.
  GeometrySpec geometry;
  Setting<std::vector<std::string>> coords, face_coords;
  Setting<std::string> mesh, points, cells, tags;
  /// A NAME, perhaps with a test such as "<0".
  Setting<std::string> mask, solid;

  Inferred inferred;
  Recalled recalled;

  [[nodiscard]] bool is_field_from_layout() const {
    return !field_source.empty() && field_source != record_source;
  }
  /// Whether anything says where the points are.
  [[nodiscard]] bool has_geometry() const { return geometry.spacing || coords || mesh || points; }
};

/// Takes from `said` whatever `read` does not know and does not contradict, crediting `source`.
void fill_in(ReadOptions& read, ReadOptions said, const std::string& source);

// The settings as text, under the names of their options, for the command line and the record.

/// @throws Error if the text does not parse.
void parse_setting(ReadOptions& read, std::string_view name, const std::string& text);

struct SettingText {
  std::string name, text;
  std::string source;  ///< Empty for the user.
};
/// All that are known, but for the field.
[[nodiscard]] std::vector<SettingText> list_settings(const ReadOptions& read);

/// The field and the settings that came from a source, as they would be typed.
[[nodiscard]] std::string options_from(const ReadOptions& read, std::string_view source);

}  // namespace divfree
