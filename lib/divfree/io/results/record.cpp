#include "divfree/io/results/record.hpp"

#include <algorithm>

#include "divfree/base/names.hpp"
#include "divfree/io/hdf5/library.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 6> quantity_names{
    "flow", "density", "stream_function", "potential", "vorticity", "any"};

/// Brings a record of an earlier format up to date.
void migrate(Record& record, double format) {
  if (format < 2) {
    // Format 1 knew no other ends and no other surface, and so does not name them.
    record.insert({{"ends", "numpy"}, {"surface", "staircase"}});
  }
  if (format < 3) {
    // Earlier formats say what the field is only by the program that read it.
    const Record quantities{
        {"project_divfree", "flow"}, {"decompose_field", "flow"}, {"enforce_mass", "density"}};
    const auto found = quantities.find(record["program"]);
    record["quantity"] = found == quantities.end() ? "any" : found->second;
  }
}

/// The attributes whose names start with a prefix, without it.
Record entries_under(const Record& record, const std::string& prefix) {
  Record entries;
  for (const auto& [key, value] : record) {
    if (key.starts_with(prefix)) entries[key.substr(prefix.size())] = value;
  }
  return entries;
}

RecordedField parse_field(Record entries) {
  RecordedField field{.each = entries["each"]};
  ReadOptions& read = field.read;
  if (entries["scheme"] == "median-dual") entries.erase("scheme");  // A mesh has no choice.
  for (const auto& [name, text] : entries) {
    if (!text.empty()) parse_setting(read, name, text);
  }
  read.field = entries["field"];
  if (!entries["guessed"].empty()) read.inferred.guess = Inferred::Guess::order;
  read.quantity = entries["quantity"].empty()
                      ? Quantity::any
                      : parse_name<Quantity>(entries["quantity"], quantity_names, "quantity");
  return field;
}

Record entries_of(const RecordedField& field) {
  const ReadOptions& read = field.read;
  Record entries{{"field", read.field},
                 {"each", field.each},
                 {"quantity", std::string(quantity_names.at(static_cast<int>(read.quantity)))},
                 {"guessed", read.inferred.guess == Inferred::Guess::none ? "" : "axes"}};
  for (const SettingText& setting : list_settings(read)) entries[setting.name] = setting.text;
  return entries;
}

/// The settings as the run decided them, whoever gave them and also where nobody did.
Record decided_settings(const FieldSpec& spec) {
  const ResolvedGeometry& geometry = spec.geometry;
  Record settings;
  if (geometry.location_known && geometry.dimension > 0)
    settings["location"] = name(geometry.grid.location);
  if (geometry.grid.axes.empty()) return settings;
  settings["bc"] = describe_sides(geometry);
  settings["endpoint"] = text_of(endpoints(geometry));
  settings["ends"] = name(geometry.grid.axes[0].ends[0]);
  if (geometry.has_obstacles()) settings["surface"] = name(geometry.walls.surface);
  return settings;
}

/// How the run read its field.
Record reading_entries(const FieldSpec& spec, bool is_excerpt) {
  ReadOptions read = spec.read;
  // A vector's values have borne out a guess at the order of its axes, but a scalar's cannot.
  const bool is_guessed = read.inferred.guess != Inferred::Guess::none;
  if (read.kind == FieldKind::vector) read.inferred.guess = Inferred::Guess::none;
  // An excerpt holds only the selected times.
  if (is_excerpt && !read.time.is_given()) read.time = read.time->substr(0, read.time->find("[c="));
  Record entries = entries_of({read});

  Record decided = decided_settings(spec);
  for (const auto& [name, text, source] : list_settings(read)) {
    if (source == record_source && name != "location" && name != "endpoint") {
      // The recorded setting stays, since a program may have worked with a weaker one. A
      // decomposition, for example, takes no-slip sides for slip walls.
      decided.erase(name);
    } else if (!source.empty() && source != record_source && !is_excerpt) {
      // A copy of the input still has its layout, which will say this again. A guess and a mask
      // may not come out the same from other values, or for another program.
      if (name != "mask" && !(name == "axes" && is_guessed)) entries.erase(name);
    }
  }
  for (const auto& [name, text] : decided) entries[name] = text;
  if (spec.geometry.grid.location != Location::faces) entries.erase("faces");
  return entries;
}

}  // namespace

Record read_record(const std::filesystem::path& file) {
  const h5::Id group = h5::open_local(h5::open_input(file), "/divfree");
  Record record;
  const std::vector<double> format = h5::numeric_attribute(group, "format_version");
  if (format.empty()) return record;
  if (format[0] > record_format) {
    refuse("{} has a record of format {}, and this divfree reads up to {}. Upgrade divfree",
           file.string(), format[0], record_format);
  }
  for (const std::string& name : h5::attribute_names(group)) {
    if (const auto text = h5::text_attribute(group, name)) record[name] = *text;
  }
  migrate(record, format[0]);
  return record;
}

std::vector<RecordedField> recorded_fields(const Record& record) {
  std::vector<RecordedField> fields;
  // New vectors are physical, and are otherwise read like the input, except where the record says.
  Record written = entries_under(record, "written.");
  written.insert({{"scale", ""}, {"offset", ""}, {"quantity", "flow"}, {"guessed", ""}});
  written.merge(Record(record));
  for (const auto& [number, names] : entries_under(record, "vector.")) {
    written["field"] = names;
    fields.push_back(parse_field(written));
    fields.back().is_new = true;
  }
  fields.push_back(parse_field(record));
  for (int k = 1; record.contains(fmt::format("earlier.{}.field", k)); ++k)
    fields.push_back(parse_field(entries_under(record, fmt::format("earlier.{}.", k))));
  std::erase_if(fields, [](const RecordedField& field) { return field.read.field.empty(); });
  return fields;
}

void record_written(Record& record, const std::vector<std::string>& names, const Record& settings) {
  for (std::size_t k = 0; k < names.size(); ++k) record[fmt::format("vector.{}", k + 1)] = names[k];
  for (const auto& [key, value] : settings) record["written." + key] = value;
}

Record extend_record(Record run, const FieldSpec& spec, bool is_excerpt,
                     const std::set<std::string>& new_datasets) {
  Record reading = reading_entries(spec, is_excerpt);
  if (run.contains("vector.1")) {
    for (const auto& [name, text] : decided_settings(spec)) {
      if (text != reading[name]) run.emplace("written." + name, text);
    }
  }
  const std::vector<RecordedField> earlier = spec.read.ignores_record
                                                 ? std::vector<RecordedField>()
                                                 : recorded_fields(read_record(spec.scope.file));
  const auto is_replaced = [&](const Place& place) { return new_datasets.contains(place.path); };
  int kept = 0;
  for (const RecordedField& field : earlier) {
    Record entries = entries_of(field);
    if (field.read.field == spec.read.field && field.each.empty() == run["each"].empty()) {
      if (spec.read.quantity == Quantity::any) reading["quantity"] = entries["quantity"];
      continue;
    }
    if (std::ranges::any_of(locate(spec.scope, field.read.field), is_replaced)) continue;
    ++kept;
    for (const auto& [name, text] : entries) run[fmt::format("earlier.{}.{}", kept, name)] = text;
  }
  run.merge(reading);
  // An empty setting of a new vector says that the input's does not apply to it.
  std::erase_if(run, [](const auto& entry) {
    return entry.second.empty() && !entry.first.starts_with("written.");
  });
  return run;
}

}  // namespace divfree
