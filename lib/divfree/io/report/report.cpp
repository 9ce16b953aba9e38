#include "divfree/io/report/report.hpp"

#include <algorithm>
#include <fstream>
#include <optional>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "divfree/base/session.hpp"

namespace divfree {
namespace {

using Json = nlohmann::ordered_json;

// Keys and patterns reserve these characters. Within one level of a key, Report::level replaces
// them by control characters.
constexpr std::string_view reserved = ".{}:";
constexpr std::string_view stand_ins = "\x1c\x1d\x1e\x1f";

std::string translated(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (char& c : result) {
    if (const std::size_t at = from.find(c); at != std::string_view::npos) c = to[at];
  }
  return result;
}

Json& find(Json& root, std::string_view key) {
  const std::size_t dot = key.find('.');
  Json& child = root[translated(key.substr(0, dot), stand_ins, reserved)];
  return dot == std::string_view::npos ? child : find(child, key.substr(dot + 1));
}

/// Text is quoted, and is prefixed with an apostrophe if a spreadsheet would otherwise run it as a
/// formula.
std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.dump() == "null" ? "nan" : value.dump();
  const auto text = value.get<std::string>();
  std::string quoted = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// One column of a table. If each row has a list, the column is one place in those lists.
struct Column {
  std::string name;
  const Json* rows;
  std::optional<std::size_t> place;

  [[nodiscard]] std::string cell(std::size_t row) const {
    const Json& value = rows->at(row);
    if (!place) return csv_cell(value);
    return csv_cell(*place < value.size() ? value[*place] : Json());
  }
};

void list_columns(const Json& node, const std::string& name, std::vector<Column>& columns) {
  if (node.is_array() && !node.empty() && node[0].is_array()) {
    std::size_t longest = 0;
    for (const Json& list : node) longest = std::max(longest, list.size());
    for (std::size_t place = 0; place < longest; ++place)
      columns.push_back({fmt::format("{}.{}", name, place), &node, place});
  } else if (node.is_array()) {
    columns.push_back({name, &node, std::nullopt});
  }
  if (!node.is_object()) return;
  for (const auto& [key, child] : node.items())
    list_columns(child, name.empty() ? key : name + "." + key, columns);
}

std::string shown(const Json& value, char style) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_number_float()) {
    if (style == '+') return fmt::format("{:.12g}", value.get<double>());
    return style == '%' ? fmt::format("{:.3g}%", 100 * value.get<double>())
                        : fmt::format("{:.3g}", value.get<double>());
  }
  if (value.is_null()) throw std::logic_error("the report prints a figure that is not set");
  if (!value.is_array()) return value.dump();
  std::vector<std::string> entries;
  for (const Json& entry : value) entries.push_back(shown(entry, style));
  return fmt::format("{}", fmt::join(entries, ", "));
}

}  // namespace

struct Report::State {
  void add_line(const std::string& label, const std::string& body) {
    text += fmt::format("{:<11} {}\n", label, body);
  }
  Json figures = Json::object();
  std::string text;
};

Report::Report(const std::string& program) : state_(std::make_shared<State>()) {
  set("divfree", std::string(version()));
  set("program", program);
  set("notes", std::vector<std::string>{});
}

void Report::set(const std::string& key, const Value& value) {
  std::visit([&](const auto& content) { find(state_->figures, key) = content; }, value);
}

std::string Report::level(std::string_view text) { return translated(text, reserved, stand_ins); }

void Report::line(const std::string& label, const std::string& pattern) {
  std::string body;
  std::size_t done = 0;
  for (std::size_t open = 0; (open = pattern.find('{', done)) != std::string::npos;) {
    const std::size_t close = pattern.find('}', open);
    std::string_view key = std::string_view(pattern).substr(open + 1, close - open - 1);
    const char style = key.find(':') == std::string_view::npos ? ' ' : key.back();
    key = key.substr(0, key.find(':'));
    body += pattern.substr(done, open - done) + shown(find(state_->figures, key), style);
    done = close + 1;
  }
  state_->add_line(label, translated(body + pattern.substr(done), stand_ins, reserved));
}

void Report::say(const std::string& label, const std::string& key, const std::string& text) {
  set(key, text);
  state_->add_line(label, text);
}

void Report::note(const std::string& text) {
  state_->figures["notes"].push_back(text);
  state_->add_line("Note", text);
}

std::string Report::take_text() { return std::exchange(state_->text, {}); }

std::string Report::json() const {
  return state_->figures.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string Report::csv() const {
  std::vector<Column> columns;
  list_columns(state_->figures.at("frames"), "", columns);
  std::string text;
  for (Index row = -1; row < std::ssize(*columns[0].rows); ++row) {
    for (const Column& column : columns)
      text += (row < 0 ? csv_cell(column.name) : column.cell(row)) + ',';
    text.back() = '\n';
  }
  return text;
}

bool Report::is_replaceable(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::ifstream file(path);
  std::string brace;
  std::string first_key;
  file >> brace >> first_key;
  return std::filesystem::is_empty(path, ignored) || (brace == "{" && first_key == "\"divfree\":");
}

}  // namespace divfree
