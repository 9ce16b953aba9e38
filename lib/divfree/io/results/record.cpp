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
  RecordedField field{.each = entries["each"], .is_new = !entries["new"].empty()};
  ReadOptions& read = field.read;
  if (entries["scheme"] == "median-dual") entries.erase("scheme");  // A mesh has no choice.
  for (const auto& [name, text] : entries) {
    if (!text.empty()) parse_setting(read, name, text);
  }
  read.field = entries["field"];
  if (!entries["guessed"].empty()) read.inferred.guess = Inferred::Guess::order;
  read.inferred.guessed_ends = entries["guessed-ends"];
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
                 {"guessed", read.inferred.guess == Inferred::Guess::none ? "" : "axes"},
                 {"guessed-ends", read.inferred.guessed_ends},
                 {"new", field.is_new ? "yes" : ""}};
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

/// How the run read its field. `makes_vectors` says that it left the field itself as it was.
Record reading_entries(const FieldSpec& spec, bool is_excerpt, bool makes_vectors) {
  ReadOptions read = spec.read;
  // A vector's values have borne out a guess at the order of its axes, but a scalar's cannot.
  const bool is_guessed = read.inferred.guess != Inferred::Guess::none;
  if (read.kind == FieldKind::vector) read.inferred.guess = Inferred::Guess::none;
  // Likewise a scalar, which may be constant, is no proof that an axis does not repeat its end.
  for (const int a : spec.geometry.undecided_ends) {
    const Axis& axis = spec.geometry.grid.axes[a];
    if (!spec.is_vector && !axis.repeated_end) read.inferred.guessed_ends += axis.letter();
  }
  // An excerpt holds only the selected times.
  if (is_excerpt && !read.time.is_given()) read.time = read.time->substr(0, read.time->find("[c="));
  Record entries = entries_of({read});

  Record decided = decided_settings(spec);
  if (makes_vectors) {
    // Such a program may work with weaker settings than the field has: a decomposition takes
    // no-slip sides for slip walls, and a solid for a staircase. They apply to the new vectors
    // alone.
    if (read.geometry.bc) decided["bc"] = entries["bc"];
    decided.erase("ends");
    decided.erase("surface");
  }
  for (const auto& [name, text, source] : list_settings(read)) {
    // A copy of the input still has its layout, which will say the same again. But a guess and a
    // mask may not come out the same from other values, or for another program.
    const bool is_from_layout = !source.empty() && source != record_source;
    if (is_from_layout && !is_excerpt && name != "mask" && !(name == "axes" && is_guessed))
      entries.erase(name);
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
  written.insert(
      {{"scale", ""}, {"offset", ""}, {"quantity", "flow"}, {"guessed", ""}, {"new", "yes"}});
  written.merge(Record(record));
  for (const auto& [number, names] : entries_under(record, "vector.")) {
    written["field"] = names;
    fields.push_back(parse_field(written));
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
  Record reading = reading_entries(spec, is_excerpt, run.contains("vector.1"));
  if (run.contains("vector.1")) {
    for (const auto& [name, text] : decided_settings(spec)) {
      if (text != reading[name]) run.emplace("written." + name, text);
    }
  }
  const std::vector<RecordedField> earlier = spec.read.ignores_record
                                                 ? std::vector<RecordedField>()
                                                 : recorded_fields(read_record(spec.scope.file));
  std::set<std::string> replaced = new_datasets;
  const auto is_replaced = [&](const Place& place) { return replaced.contains(place.path); };
  int kept = 0;
  for (const RecordedField& field : earlier) {
    Record entries = entries_of(field);
    const std::vector<Place> places = locate(spec.scope, field.read.field);
    const bool is_gone = std::ranges::any_of(places, is_replaced);
    for (const Place& place : field.is_new ? places : std::vector<Place>())
      replaced.insert(place.path);
    if (field.read.field == spec.read.field && field.each.empty() == run["each"].empty()) {
      if (spec.read.quantity == Quantity::any && !is_gone)
        reading["quantity"] = entries["quantity"];
      continue;
    }
    if (is_gone) continue;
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
