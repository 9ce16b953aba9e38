#include "divfree/metadata/units.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>

#include <dlfcn.h>
#include <udunits2.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"
#include "divfree/base/letter_case.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

using OwnedUnit = Handle<ut_unit*, ut_free>;

/// The self-contained wheel keeps the database beside this library. Otherwise UDUNITS-2 finds it.
ut_system* read_xml() {
#ifdef DIVFREE_BUNDLES_UNITS
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(read_xml), &library);
  const std::filesystem::path folder = std::filesystem::path(library.dli_fname).parent_path();
  return ut_read_xml((folder / "udunits/udunits2.xml").c_str());
#else
  return ut_read_xml(nullptr);
#endif
}

ut_system* read_database() {
  ut_set_error_message_handler(ut_ignore);
  ut_system* system = read_xml();
  if (system == nullptr) {
    fail(
        "UDUNITS-2 cannot read its database of units. Install it, or set UDUNITS2_XML_PATH to its "
        "udunits2.xml");
  }
  const auto add = [](const OwnedUnit& unit, const std::vector<const char*>& names) {
    for (const char* name : names) ut_map_name_to_unit(name, UT_ASCII, unit);
  };
  // A camera's units convert to no others.
  for (const auto& names :
       {std::vector{"pixel", "pixels", "px", "pix"}, std::vector{"frame", "frames"}}) {
    const OwnedUnit unit(ut_new_base_unit(system));
    ut_map_unit_to_symbol(unit, names[0], UT_ASCII);
    add(unit, names);
  }
  add(OwnedUnit(ut_parse(system, "hour", UT_ASCII)), {"hrs"});
  add(OwnedUnit(ut_parse(system, "minute", UT_ASCII)), {"mins"});
  return system;
}

ut_unit* parse(const std::string& text) {
  static ut_system* const system = read_database();
  constexpr std::size_t longest = 200;  // The parser recurses.
  return text.size() > longest ? nullptr : ut_parse(system, text.c_str(), UT_UTF8);
}

/// Replaces the symbols that mean one thing in the study of flows, and another or nothing to
/// UDUNITS. It reads Sv as sieverts, a as ares, nmi as nanomiles and mph as milliphots.
std::string with_usual_meanings(const std::string& text) {
  static const std::map<std::string, std::string> meanings{{"Sv", "(1000000 m3 s-1)"},
                                                           {"mSv", "(1000 m3 s-1)"},
                                                           {"sverdrup", "(1000000 m3 s-1)"},
                                                           {"sverdrups", "(1000000 m3 s-1)"},
                                                           {"a", "year"},
                                                           {"y", "year"},
                                                           {"ka", "kyr"},
                                                           {"Ma", "Myr"},
                                                           {"nmi", "nautical_mile"},
                                                           {"NM", "nautical_mile"},
                                                           {"kn", "(nautical_mile/hour)"},
                                                           {"mph", "(mile/hour)"},
                                                           {"kph", "(km/hour)"},
                                                           {"mps", "(m/s)"}};
  const auto is_letter = [](unsigned char c) {
    return c > 127 || std::isalpha(c) != 0 || c == '_';
  };
  std::string result;
  for (auto start = text.begin(); start != text.end();) {
    const auto end = is_letter(*start) ? std::find_if_not(start, text.end(), is_letter) : start + 1;
    const std::string word(start, end);
    const auto found = meanings.find(word);
    result += found == meanings.end() ? word : found->second;
    start = end;
  }
  return result;
}

/// Respells what files often hold, and UDUNITS would not read or would misread.
std::string respelt(std::string text) {
  std::erase_if(text, [](char c) { return c == '{' || c == '}' || c == '$'; });
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  text.erase(0, text.find_first_not_of(" ["));
  text.erase(text.find_last_not_of(" ]") + 1);
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> powers{
      {{"⁻¹", "-1"}, {"⁻²", "-2"}, {"⁻³", "-3"}, {"−", "-"}}};
  for (const auto& [from, to] : powers) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;)
      text.replace(at, from.size(), to);
  }
  if (text == "-" || is_one_of(text, {"none", "dimensionless", "nondimensional", "unitless"}))
    return "1";
  if (is_one_of(text, {"knot", "knots", "kt", "kts"})) return "nautical_mile/hour";
  if (text == "mb") return "mbar";
  if (is_one_of(text, {"au"}) && text.find('.') != std::string::npos) return "a.u.";
  // These are no siemens and no henries.
  if (text == "M" || text == "S" || text == "H" || text.ends_with("m/S") || text.ends_with("m/H"))
    return lower_case(text);
  // Nobody who writes ms-1 means "per millisecond".
  if (is_one_of(text, {"ms1", "cms1", "mms1", "kms1"}) && text.ends_with("-1")) {
    text = lower_case(text);
    if (const std::size_t at = text.find("ms"); at != std::string::npos) text.insert(at + 1, " ");
  }
  return with_usual_meanings(text);
}

}  // namespace

Unit::Unit(ut_unit* owned) {
  if (owned == nullptr) return;
  known_.reset(owned, ut_free);
  std::array<char, 256> text{};
  ut_format(owned, text.data(), text.size() - 1, UT_ASCII);
  text_ = text.data();
}

Unit::Unit(const std::string& text) : text_(respelt(text)) {
  if (text_.empty()) return;
  ut_unit* unit = parse(text_);
  // Some writers have only capitals, as in M/S. But a lone D is a diameter, not a day.
  if (unit == nullptr && text_.size() > 1) unit = parse(text_ = respelt(lower_case(text_)));
  if (unit != nullptr) known_.reset(unit, ut_free);
}

std::optional<double> Unit::factor_to(const Unit& other) const {
  if (is_stated() && text_ == other.text_) return 1;
  if (!known_ || !other.known_) return std::nullopt;
  const Handle<cv_converter*, cv_free> converter(
      ut_get_converter(known_.get(), other.known_.get()));
  if (!converter.valid()) return std::nullopt;
  // UDUNITS also converts by offsets, logarithms and reciprocals, which no factor can do.
  if (cv_convert_double(converter, 0) != 0) return std::nullopt;
  // Products such as km/h · h leave a rounding error, which would make 1000 inexact.
  const double rounded =
      std::strtod(fmt::format("{:.15g}", cv_convert_double(converter, 1)).c_str(), nullptr);
  return std::isnormal(rounded) ? std::optional(rounded) : std::nullopt;
}

std::vector<Unit> Unit::parts() const {
  std::string names = text_;
  const auto separates = [](unsigned char c) {
    return c < 128 && std::isalpha(c) == 0 && c != '_';
  };
  std::ranges::replace_if(names, separates, ' ');
  std::vector<Unit> units;
  std::istringstream words(names);
  for (std::string word; words >> word;) {
    if (word.ends_with("²") || word.ends_with("³")) word.resize(word.size() - 2);
    units.emplace_back(word);
  }
  return units;
}

Unit Unit::operator*(const Unit& other) const {
  if (!known_ || !other.known_) return {};
  return Unit(ut_multiply(known_.get(), other.known_.get()));
}

Unit Unit::operator/(const Unit& other) const {
  if (!known_ || !other.known_) return {};
  return Unit(ut_divide(known_.get(), other.known_.get()));
}

}  // namespace divfree
