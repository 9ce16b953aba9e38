#include "divfree/programs/common/recorded.hpp"

#include "divfree/base/error.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/results/record.hpp"

namespace divfree {
namespace {

constexpr std::string_view written_prefix = "written.";

/// The paths in a list of NAMEs, however they are spelt and whichever channels they select.
std::vector<std::string> datasets_of(const std::string& names) {
  std::vector<std::string> paths;
  for (const std::string& name : split_list(names)) {
    const std::filesystem::path path = name.substr(0, name.rfind("[c="));
    paths.push_back(path.relative_path().lexically_normal().string());
  }
  return paths;
}

/// The settings that apply to a field, which need not be the one that the run read.
Record settings_of(const std::string& field, Record record) {
  if (field.empty() || !record.contains("field")) return record;
  const std::vector<std::string> own = datasets_of(field);
  const auto overlaps = [&](const std::string& names) {
    const std::vector<std::string> other = datasets_of(names);
    return std::ranges::find_first_of(own, other) != own.end();
  };
  const bool is_written = std::ranges::any_of(written_vectors(record), overlaps);
  if (is_written || !overlaps(record["field"])) {
    record.erase("scale");
    record.erase("offset");
  }
  for (const auto& [key, value] : Record(record)) {
    if (is_written && key.starts_with(written_prefix))
      record[key.substr(written_prefix.size())] = value;
  }
  return record;
}

}  // namespace

void record_written(Record& record, const std::vector<std::string>& names, const Record& settings) {
  for (std::size_t k = 0; k < names.size(); ++k) record[fmt::format("vector.{}", k + 1)] = names[k];
  for (const auto& [key, value] : settings) record[std::string(written_prefix) + key] = value;
}

std::vector<std::string> written_vectors(const Record& record) {
  std::vector<std::string> names;
  for (const auto& [key, value] : record) {
    if (key.starts_with("vector.")) names.push_back(value);
  }
  return names;
}

Record reading_record(const CommonOptions& options, const FieldSpec& spec) {
  Record record{{"command", options.command},
                {"each", options.each},
                {"frames", options.frames},
                {"samples", options.samples}};
  // A copy of the input still has its layout, which may say something else of another field.
  const bool is_plain = !(options.frames + options.samples).empty();
  for (const auto& group : setting_groups()) {
    for (const auto& [name, member] : group)
      record[name] = (is_plain ? spec.read : options.read).*member;
  }
  // The times of a selection are stored already selected.
  if (is_plain && spec.read.is_inferred("--time"))
    record["time"] = spec.read.time.substr(0, spec.read.time.find("[c="));
  record["field"] = spec.read.field;
  record["mask"] = spec.read.mask;
  if (!spec.geometry.grid.axes.empty()) record["ends"] = name(spec.geometry.grid.axes[0].ends[0]);
  if (spec.mask || spec.solid) record["surface"] = name(spec.geometry.walls.surface);
  for (const Fact& fact : spec.facts) {
    if (fact.topic == "Sides" && !spec.geometry.mesh) record["bc"] = fact.text;
    if (fact.topic == "Ends") record["endpoint"] = fact.text;
    if (fact.topic == "Location" && spec.geometry.location_known) record["location"] = fact.text;
  }
  std::erase_if(record, [](const auto& entry) { return entry.second.empty(); });
  return record;
}

Record recorded_settings(const Comm& world, const CommonOptions& options) {
  Record record;
  world.fail_together([&] { record = read_record(options.inputs.at(0)); });
  return record;
}

std::vector<std::string> use_recorded_settings(CommonOptions& options, const Record& record) {
  ReadOptions& read = options.read;
  Record settings = settings_of(read.field, record);
  if (!read.field.empty() && (read.scale + read.offset).empty() &&
      !(settings["scale"] + settings["offset"]).empty() &&
      datasets_of(read.field) != datasets_of(settings["field"])) {
    refuse(
        "the file records a scale or offset for '{}', and the field is '{}'. Pass --scale and "
        "--offset for that",
        settings["field"], read.field);
  }
  std::vector<std::string> used;
  const auto recall = [&](const std::string& name, std::string& value) {
    if (settings[name].empty() || (name == "scheme" && settings[name] == "median-dual")) return;
    value = settings[name];
    used.push_back(name);
  };
  if (options.each.empty()) recall("each", options.each);
  for (const auto& group : setting_groups()) {
    const auto is_given = [&](const Setting& setting) { return !(read.*setting.second).empty(); };
    if (std::ranges::any_of(group, is_given)) continue;
    for (const auto& [name, member] : group) recall(name, read.*member);
  }
  return used;
}

}  // namespace divfree
