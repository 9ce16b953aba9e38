#include "divfree/run/recorded.hpp"

#include "divfree/io/record.hpp"

namespace divfree {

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
  record["field"] = spec.read.field;
  record["mask"] = spec.read.mask;
  for (const Fact& fact : spec.facts) {
    if (fact.topic == "Sides" && !spec.mesh) record["bc"] = fact.text;
    if (fact.topic == "Ends") record["endpoint"] = fact.text;
    if (fact.topic == "Location" && spec.location_known) record["location"] = fact.text;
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
  std::vector<std::string> used;
  const auto recall = [&](const std::string& name, std::string& value) {
    if (!record.contains(name) || (name == "scheme" && record.at(name) == "median-dual")) return;
    value = record.at(name);
    used.push_back(name);
  };
  if (options.each.empty()) recall("each", options.each);
  ReadOptions& read = options.read;
  for (const auto& group : setting_groups()) {
    const bool is_other_field =
        group[0].first == "scale" && record.contains("field") && record.at("field") != read.field;
    const auto is_given = [&](const Setting& setting) { return !(read.*setting.second).empty(); };
    if (is_other_field || std::ranges::any_of(group, is_given)) continue;
    for (const auto& [name, member] : group) recall(name, read.*member);
  }
  return used;
}

}  // namespace divfree
