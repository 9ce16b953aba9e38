#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace divfree {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Pads the end with '='.
void append_base64(std::string_view bytes, std::string& text);

/// Encodes bytes that come in several parts as one text, and hands that on in blocks that fit the
/// cache.
class Base64Stream {
public:
  explicit Base64Stream(std::function<void(std::string_view text)> sink) : sink_(std::move(sink)) {}

  void write(std::string_view bytes);
  /// Hands on the rest. Any further bytes begin a new text.
  void finish();

private:
  std::function<void(std::string_view text)> sink_;
  std::string waiting_, text_;
};

}  // namespace divfree
