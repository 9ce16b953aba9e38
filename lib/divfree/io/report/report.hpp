#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "divfree/base/index.hpp"
#include "divfree/io/report/plot.hpp"

namespace divfree {

/// The figures of a run. Text can only show figures that are set, so the JSON has all it prints.
class Report {
public:
  using Value =
      std::variant<double, Index, bool, std::string, std::vector<double>, std::vector<Index>,
                   std::vector<std::string>, std::vector<std::vector<double>>>;

  explicit Report(const std::string& program);

  /// Dots in a key nest objects.
  void set(const std::string& key, const Value& value);
  /// Makes any text usable as one level of a key.
  [[nodiscard]] static std::string level(std::string_view text);

  /// Adds a line of text. In the pattern, {key} shows a figure as usual, {key:%} as a percentage,
  /// and {key:+} with more digits.
  void line(const std::string& label, const std::string& pattern);
  /// Sets a text and adds the line that shows it.
  void say(const std::string& label, const std::string& key, const std::string& text);
  /// Something that the user should consider.
  void note(const std::string& text);

  /// The lines added since the last call.
  [[nodiscard]] std::string take_text();
  [[nodiscard]] std::string json() const;
  /// The columns under "frames".
  [[nodiscard]] std::string csv() const;

  Plot plot;

  /// Whether a file is empty or an earlier report, so that replacing it loses nothing else.
  [[nodiscard]] static bool is_replaceable(const std::filesystem::path& path);

private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace divfree
