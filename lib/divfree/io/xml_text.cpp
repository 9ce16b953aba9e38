#include "divfree/io/xml_text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace divfree {

std::string xml_text(const std::string& text, std::string_view reserved) {
  using Json = nlohmann::json;
  // The way through JSON replaces whatever is not UTF-8.
  auto unicode = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace))
                     .get<std::string>();
  for (const char* forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = unicode.find(forbidden, at)) != std::string::npos;)
      unicode.replace(at, 3, "\uFFFD");
  }
  std::string result;
  for (const char c : unicode) {
    const auto code = static_cast<unsigned char>(c);
    const bool is_plain = code >= ' ' && reserved.find(c) == std::string_view::npos;
    result += is_plain ? std::string(1, c) : fmt::format("%{:02X}", code);
  }
  return result;
}

}  // namespace divfree
