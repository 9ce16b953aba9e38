#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/layouts/layout.hpp"
#include "divfree/io/pairing.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

using layouts::Node;

struct StatedTimes {
  std::string name;
  /// One for each time, or for each sample and time.
  std::vector<double> values;
  Clock clock;
  bool only_numbers_frames = false;
  /// How far storing may have moved a value.
  double rounding = 0;
};

/// Whether the user has said what the times are, in this run or in an earlier one. A record also
/// has the layout's times, if it is that of an excerpt or if they were converted.
bool is_timed_by_user(const ReadOptions& read) {
  const bool is_layouts = read.recalled.first_frame || read.recalled.has_converted_time;
  return read.dt.is_given() || read.time.is_given() || read.dt.source == record_source ||
         (read.time.source == record_source && !is_layouts);
}

/// Two datasets of one group have the same times, unless they have different scales for them.
bool shares_time_axis(const StoredArray& a, const StoredArray& b) {
  if (a.file != b.file) return false;
  const Node first = Node::open(a.file, a.path);
  const Node second = Node::open(b.file, b.path);
  return first.parent() == second.parent() &&
         first.scales(a.axes.find('t')) == second.scales(b.axes.find('t'));
}

double rounding_of(const std::vector<double>& values, const std::filesystem::path& file) {
  const auto magnitude = [](double value) { return std::abs(value); };
  const double largest = std::abs(std::ranges::max(values, {}, magnitude));
  if (documents::is_document(file)) return 5e-6 * largest;  // XML often has 6 digits.
  const auto is_float = [](double value) { return value == static_cast<float>(value); };
  return largest *
         (std::ranges::all_of(values, is_float) ? std::numeric_limits<float>::epsilon() : 1e-14);
}

/// The times that a dataset would have as the field, by the layout of its own file.
std::optional<StatedTimes> stated_times(const FieldSpec& spec, const StoredArray& array) {
  Scope scope = spec.scope;
  if (array.file != scope.file) scope.beside.clear();
  if (!array.path.starts_with(scope.group + '/')) scope.group = "/";
  scope.file = array.file;
  ReadOptions asked = spec.read;
  asked.kind = FieldKind::scalar;
  asked.field = array.path;
  asked.field_source.clear();
  asked.flow.clear();
  asked.axes = array.axes;
  const layouts::Source source(scope, asked);
  if (source.field.empty()) return std::nullopt;
  ReadOptions said;
  SmallArray times;
  try {
    layouts::layout_of(source).describe(source, said);
    if (!said.time) return std::nullopt;
    times = read_small_array(scope, *said.time, "--time", Index{1} << 27);
  } catch (const Error&) {
    return std::nullopt;  // A companion need not be readable as a field of its own.
  }
  const Index count = array.extent('t');
  const std::vector<double>& values = times.values;
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const bool fits =
      std::ssize(values) == count || times.shape == std::vector{array.extent('n'), count};
  const bool stands_still =
      count > 1 && std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
  if (!fits || stands_still || !std::ranges::all_of(values, is_finite)) return std::nullopt;
  const Variable variable = source.find(*said.time).variable();
  return StatedTimes{*said.time, values, Clock(variable),
                     count > 1 && is_index(variable, {values.begin(), values.begin() + count}),
                     rounding_of(values, array.file)};
}

/// Turns the readings of `own` into those of the field's clock. Without a unit they are taken to be
/// in the field's, and if only one clock has a date, both series are taken to start together.
/// Returns nothing for dates that cannot be compared.
std::optional<Clock::Change> change_of_clock(const StatedTimes& own, const StatedTimes& field) {
  const Clock& from = own.clock;
  const Clock& to = field.clock;
  if (from.description == to.description || !from.unit.is_stated() || !to.unit.is_stated())
    return Clock::Change();
  if (!from.calendar.empty() && !to.calendar.empty()) return from.change_to(to);
  const double factor = from.unit.factor_to(to.unit).value_or(1);
  return Clock::Change{factor,
                       from.calendar == to.calendar ? 0 : field.values[0] - factor * own.values[0]};
}

/// A hundredth of the step at an entry, or the rounding as long as that cannot reach a neighbour.
double tolerance(const std::vector<double>& times, std::size_t k, Index count, double rounding) {
  // A lone time may be a sum of attributes in float32.
  if (count == 1) return rounding + std::numeric_limits<float>::epsilon() * std::abs(times[k]);
  const double step = std::abs(times[k] - times[k % count == 0 ? k + 1 : k - 1]);
  return step == 0 ? rounding : std::clamp(rounding, 0.01 * step, 0.4 * step);
}

}  // namespace

void require_same_times(const FieldSpec& spec, const StoredArray& other, bool follows_steps,
                        std::string_view option) {
  const StoredArray& model = spec.field.arrays[0];
  const Index count = model.extent('t');
  if (is_timed_by_user(spec.read) || other.extent('t') != count) return;
  // A single frame serves every time, unless each step of a series names another.
  if (count == 1 ? !follows_steps : shares_time_axis(model, other)) return;
  const std::optional<StatedTimes> own = stated_times(spec, other);
  const std::optional<StatedTimes> field = own ? stated_times(spec, model) : std::nullopt;
  if (!own || !field) return;
  // Numbers of frames say nothing of times, but the same numbers must come in the same order.
  if ((own->only_numbers_frames || field->only_numbers_frames) &&
      !std::ranges::is_permutation(own->values, field->values))
    return;

  const auto refuse_times = [&](const std::string& fault) {
    refuse(
        "{}: the times of {} in '{}' and of {} in '{}' {}. Save both at the same times, in the "
        "same order, or pass --dt or --time {} to pair the frames as they are stored",
        option, other.path, other.file.string(), model.path, model.file.string(), fault,
        shell_word(field->name));
  };
  const std::optional<Clock::Change> change = change_of_clock(*own, *field);
  if (!change) {
    refuse_times(fmt::format("are in {} and in {}, which cannot be compared",
                             own->clock.description, field->clock.description));
    return;
  }
  const double rounding = field->rounding + change->factor * own->rounding;
  for (std::size_t k = 0; k < std::max(own->values.size(), field->values.size()); ++k) {
    const std::size_t at = k % field->values.size();
    const double time = change->factor * own->values[k % own->values.size()] + change->shift;
    if (std::abs(time - field->values[at]) <= tolerance(field->values, at, count, rounding))
      continue;
    refuse_times(
        fmt::format("disagree: entry {} is {:.12g} and {:.12g}{}", k, time, field->values[at],
                    field->clock.unit.is_stated() ? ", both in " + field->clock.description : ""));
  }
}

}  // namespace divfree
