#pragma once

#include <ranges>
#include <string>

#include "divfree/base/option.hpp"

namespace divfree {

/// Something that may be known of the input, and who said so. An empty list or text is not known.
template <class Value>
class Setting {
public:
  Setting& operator=(Value value) {
    value_ = std::move(value);
    is_known_ = true;
    if constexpr (std::ranges::range<Value>) is_known_ = !value_.empty();
    return *this;
  }
  void reset() { *this = Setting(); }

  explicit operator bool() const { return is_known_; }
  /// Whether the user said so, rather than a file.
  [[nodiscard]] bool is_given() const { return is_known_ && source.empty(); }
  [[nodiscard]] bool is(const Value& value) const { return is_known_ && value_ == value; }

  /// While nothing is known, this is an empty or zero value.
  const Value& operator*() const { return value_; }
  const Value* operator->() const { return &value_; }
  [[nodiscard]] Value value_or(const Value& fallback) const {
    return is_known_ ? value_ : fallback;
  }

  /// For a report: the source, or the user's `option`, or `otherwise` if nothing is known.
  [[nodiscard]] std::string credit(const std::string& option, std::string otherwise = {}) const {
    if (!is_known_) return otherwise;
    return source.empty() ? Option{option}.spelt() : source;
  }

  /// The file's layout or record that said so. Empty for the user.
  std::string source;

private:
  Value value_{};
  bool is_known_ = false;
};

/// One line of a report on how the input was understood.
struct Fact {
  std::string topic;
  std::string text;
  /// The option or the file that said so, "the data", or "assumed".
  std::string source;
};

}  // namespace divfree
