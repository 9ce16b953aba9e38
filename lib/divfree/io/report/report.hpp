#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "divfree/base/index.hpp"
#include "divfree/io/report/plot.hpp"

namespace divfree {

/// The figures of a run. A line of text can only show figures that have been set, so the JSON holds
/// every figure that is printed.
class Report {
public:
  using Value =
      std::variant<double, Index, bool, std::string, std::vector<double>, std::vector<Index>,
                   std::vector<std::string>, std::vector<std::vector<double>>>;

  explicit Report(const std::string& program);

  /// Sets a figure. Dots in the key nest objects in the JSON, as in "divergence.after".
  void set(const std::string& key, const Value& value);
  /// Escapes any text, such as a dataset's name, so that it can be one level of a key.
  [[nodiscard]] static std::string level(std::string_view text);

  /// Adds a line of text. In the pattern, {key} shows a figure as usual, {key:%} as a percentage,
  /// and {key:+} with more digits.
  void line(const std::string& label, const std::string& pattern);
  /// Sets `key` to `text`, and adds a line that shows the text.
  void say(const std::string& label, const std::string& key, const std::string& text);
  /// Adds a note, which tells the user of something to consider.
  void note(const std::string& text);

  /// Returns the lines that were added since the last call.
  [[nodiscard]] std::string take_text();
  [[nodiscard]] std::string json() const;
  /// Returns the arrays under the key "frames" as the columns of a table.
  [[nodiscard]] std::string csv() const;

  Plot plot;

  /// Whether a file is empty or an earlier report, so that replacing it loses nothing else.
  [[nodiscard]] static bool is_replaceable(const std::filesystem::path& path);

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace divfree
