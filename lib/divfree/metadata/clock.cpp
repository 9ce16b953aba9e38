#include "divfree/metadata/clock.hpp"

#include <array>
#include <cmath>
#include <sstream>
#include <tuple>

#include "divfree/base/letter_case.hpp"
#include "divfree/metadata/usual_names.hpp"

namespace divfree {
namespace {

struct Date {
  int year = 0, month = 0, day = 0;
};

/// The Julian day number of a date in the Julian or the Gregorian calendar.
double day_number(const Date& date, bool is_gregorian) {
  // Years that start in March have their leap day last, and months of 153 days in every five.
  const double year = date.year - (date.month < 3 ? 1.0 : 0.0);
  const int month = (date.month + 9) % 12;
  const int day_of_year = (153 * month + 2) / 5 + date.day;
  const double dropped = is_gregorian ? std::floor(year / 100) - std::floor(year / 400) - 2 : 0;
  return 365 * year + std::floor(year / 4) - dropped + day_of_year + 1721117;
}

/// The same in a calendar whose years are all alike.
double day_number_in_model(const Date& date, int february) {
  constexpr std::array lengths{31, 0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return (337.0 + february) * date.year +
         std::accumulate(lengths.begin(), lengths.begin() + date.month - 1, date.day) +
         (date.month > 2 ? february : 0);
}

/// Which days a calendar counts, and the number of a date among them. Those of the real world share
/// the name "standard". The name is empty for a calendar that is not known.
std::pair<std::string, double> count_days(const std::string& calendar, Date date) {
  if (is_one_of(calendar, {"noleap", "365day"})) return {"noleap", day_number_in_model(date, 28)};
  if (is_one_of(calendar, {"allleap", "366day"}))
    return {"all_leap", day_number_in_model(date, 29)};
  if (is_one_of(calendar, {"360day"}))
    return {"360_day", 360.0 * date.year + 30.0 * date.month + date.day};
  if (is_one_of(calendar, {"prolepticgregorian"})) return {"standard", day_number(date, true)};
  if (!is_one_of(calendar, {"", "standard", "gregorian", "julian"})) return {};
  const bool is_gregorian = !is_one_of(calendar, {"julian"}) &&
                            std::tuple(date.year, date.month, date.day) >= std::tuple(1582, 10, 15);
  date.year += date.year < 0 ? 1 : 0;  // These have no year 0.
  return {"standard", day_number(date, is_gregorian)};
}

/// The seconds after midnight UTC of a time such as "T06:30:00.5 -02:00".
std::optional<double> seconds_of_day(const std::string& time) {
  std::istringstream text(time.substr(std::min(time.find_first_not_of(" t"), time.size())));
  const auto read_sexagesimal = [&] {
    double seconds = 0;
    for (double unit = 3600, number = 0; std::isdigit(text.peek()) != 0 && text >> number;) {
      seconds += number * unit;
      unit /= 60;
      if (text.peek() == ':') text.ignore();
    }
    return seconds;
  };
  const double local = read_sexagesimal();
  std::string zone;
  text >> zone;
  if (!(text >> std::ws).eof() || local > 86400) return std::nullopt;
  if (zone.empty() || zone == "z" || zone == "utc" || zone == "gmt") return local;
  const double sign = zone[0] == '-' ? -1 : 1;
  if (zone[0] == '-' || zone[0] == '+') zone.erase(0, 1);
  if (zone.size() > 2 && zone.find(':') == std::string::npos) zone.insert(zone.size() - 2, ":");
  text = std::istringstream(zone);
  const double ahead = read_sexagesimal();
  return text.eof() ? std::optional(local - sign * ahead) : std::nullopt;
}

}  // namespace

Clock::Clock(const Variable& time) {
  const std::string units = time.text("units");
  const std::string name = time.text("calendar");
  description = "'" + units + "'" + (name.empty() ? "" : " in the calendar " + name);
  constexpr std::string_view since = " since ";
  const std::size_t at = lower_case(units).find(since);
  unit = Unit(units.substr(0, at));
  if (at == std::string::npos) return;

  const std::string start = lower_case(units.substr(at + since.size()));
  std::istringstream text(start);
  Date date;
  std::array<char, 2> hyphens{};
  text >> date.year >> hyphens[0] >> date.month >> hyphens[1] >> date.day;
  const bool is_date = text && hyphens == std::array{'-', '-'} && date.month >= 1 &&
                       date.month <= 12 && date.day >= 1 && date.day <= 31;
  std::string rest;
  std::getline(text, rest);
  if (const std::optional<double> seconds = seconds_of_day(rest); is_date && seconds) {
    std::tie(calendar, epoch) = count_days(name, date);
    epoch = 86400 * epoch + *seconds;
  }
  // A start that is not understood can be compared only with itself.
  if (calendar.empty()) calendar = plain_name(name) + " since " + start;
  if (!is_one_of(name, {"360day"})) return;
  // Elsewhere these are the mean year and its twelfth.
  if (unit.factor_to(Unit("month")) == 1) unit = Unit("30 day");
  if (unit.factor_to(Unit("year")) == 1) unit = Unit("360 day");
}

std::optional<Clock::Change> Clock::change_to(const Clock& other) const {
  const std::optional<double> factor = unit.factor_to(other.unit);
  if (!factor || calendar != other.calendar) return std::nullopt;
  if (epoch == other.epoch) return Change{*factor, 0};
  const std::optional<double> seconds = other.unit.factor_to(Unit("s"));
  if (!seconds) return std::nullopt;
  return Change{*factor, (epoch - other.epoch) / *seconds};
}

}  // namespace divfree
