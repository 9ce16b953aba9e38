#include "divfree/io/results/record.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "divfree/base/names.hpp"
#include "divfree/base/option_text.hpp"
#include "divfree/io/documents/document.hpp"
#include "divfree/io/hdf5/library.hpp"

namespace divfree {
namespace {

constexpr std::array<std::string_view, 6> quantity_names{
    "flow", "density", "stream_function", "potential", "vorticity", "any"};

constexpr std::array<std::string_view, 4> guess_names{"", "axes", "order", "unchecked order"};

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

/// A run names other files from its working folder, which the record has relative to the result.
/// A name stays as it is if nothing is found there, as when the result alone has been moved.
void find_other_files(Record& record, const std::filesystem::path& result) {
  namespace fs = std::filesystem;
  if (!record.contains("folder")) return;
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(result)).parent_path() / record["folder"];
  const auto from_here = [&](const std::string& file) {
    std::error_code ignored;
    const bool is_there =
        fs::path(file).is_relative() && fs::is_regular_file(folder / file, ignored);
    if (!is_there || fs::equivalent(folder / file, file, ignored)) return file;
    return fs::proximate(folder / file).string();
  };
  const std::set<std::string> lists_of_names{"coords",
                                             "points",
                                             "cells",
                                             "tags",
                                             "time",
                                             "mask",
                                             "solid",
                                             "density",
                                             "face-coords",
                                             "velocity",
                                             "momentum",
                                             "mass",
                                             "surface-pressure",
                                             "humidity",
                                             "levels"};
  for (auto& [key, text] : record) {
    const std::string setting = key.substr(key.rfind('.') + 1);
    if (setting == "mesh") text = from_here(text);
    if (!lists_of_names.contains(setting) || text.find(':') == std::string::npos) continue;
    std::vector<std::string> names = split_list(text);
    for (std::string& name : names) {
      if (const std::size_t colon = name.find(':'); colon != std::string::npos)
        name = from_here(name.substr(0, colon)) + name.substr(colon);
    }
    text = fmt::format("{}", fmt::join(names, ","));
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
  if (!entries["guessed"].empty())
    read.inferred.guess = parse_name<Inferred::Guess>(entries["guessed"], guess_names, "guess");
  if (const std::string& first = entries["first-frame"]; !first.empty()) {
    constexpr Index most_frames = Index{1} << 53;
    read.recalled.first_frame = parse_slice(first, most_frames, "first-frame").range.begin;
  }
  read.recalled.guessed_ends = entries["guessed-ends"];
  read.recalled.has_converted_coords = !entries["converted-coords"].empty();
  read.recalled.has_converted_time = !entries["converted-time"].empty();
  read.quantity = entries["quantity"].empty()
                      ? Quantity::any
                      : parse_name<Quantity>(entries["quantity"], quantity_names, "quantity");
  return field;
}

Record entries_of(const RecordedField& field) {
  const ReadOptions& read = field.read;
  Record entries{
      {"field", read.field},
      {"each", field.each},
      {"quantity", std::string(quantity_names.at(static_cast<int>(read.quantity)))},
      {"guessed", std::string(guess_names.at(static_cast<int>(read.inferred.guess)))},
      {"first-frame", read.recalled.first_frame ? std::to_string(*read.recalled.first_frame) : ""},
      {"guessed-ends", read.recalled.guessed_ends},
      {"converted-coords", read.recalled.has_converted_coords ? "yes" : ""},
      {"converted-time", read.recalled.has_converted_time ? "yes" : ""},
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
  const Metric& metric = geometry.metric();
  if (metric.is_curved()) settings["geometry"] = name(metric.system);
  if (metric.is_axisymmetric())
    settings["radial"] = name(static_cast<Radial>(metric.curved_direction));
  if (metric.is_sphere()) settings["planet-radius"] = fmt::format("{}", metric.planet_radius);
  if (geometry.grid.axes.empty()) return settings;
  settings["bc"] = describe_sides(geometry);
  settings["endpoint"] = text_of(endpoints(geometry));
  settings["ends"] = name(geometry.grid.axes[0].ends[0]);
  if (geometry.has_obstacles()) settings["surface"] = name(geometry.walls.surface);
  return settings;
}

/// A layout finds a halo and the faces' coordinates from the dimensions of the field, which a new
/// dataset does not share. These are the settings that then put it on the same grid.
Record placing_settings(const FieldSpec& spec) {
  const ResolvedGeometry& geometry = spec.geometry;
  Record settings;
  if (!geometry.halo && !spec.read.face_coords) return settings;
  const std::set<std::string> names{"spacing", "origin", "coords", "face-coords", "faces", "solid"};
  for (const SettingText& setting : list_settings(spec.read)) {
    if (names.contains(setting.name)) settings[setting.name] = setting.text;
  }
  if (geometry.halo) settings["crop"] = text_of(crop_of(geometry.halo, geometry.grid));
  return settings;
}

/// How the run read its field. `makes_vectors` says that it left the field itself as it was.
Record reading_entries(const InputField& input, bool is_excerpt, bool makes_vectors) {
  const FieldSpec& spec = input.spec;
  ReadOptions read = spec.read;
  if (is_excerpt) {
    const Index first = spec.field.first.time;
    read.recalled.first_frame =
        read.recalled.first_frame.value_or(first) + input.selected.times.begin - first;
  }
  // Some steps of a VTK or XDMF file are still such a file, with its layout.
  if (documents::is_document(spec.scope.file)) is_excerpt = false;
  if (!is_excerpt) {
    // A copy still has the units, from which each of its fields gets its own factors.
    if (!read.inferred.unconverted_coords.empty()) read.coords = read.inferred.unconverted_coords;
    if (read.time && !read.inferred.unconverted_time.empty())
      read.time = read.inferred.unconverted_time;
  }
  // A vector's values have borne out a guess at the order of its axes, but a scalar's cannot.
  const bool is_guessed = read.inferred.guess != Inferred::Guess::none;
  if (read.kind == FieldKind::vector) read.inferred.guess = Inferred::Guess::none;
  // Likewise a scalar, which may be constant, is no proof that an axis does not repeat its end.
  for (const int a : spec.geometry.undecided_ends) {
    const Axis& axis = spec.geometry.grid.axes[a];
    if (!spec.is_vector && !axis.repeated_end) read.recalled.guessed_ends += axis.letter();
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
  if (spec.geometry.grid.location != Location::faces) {
    entries.erase("faces");
    entries.erase("face-coords");
  }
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
  find_other_files(record, file);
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
  for (int k = 1; record.contains(fmt::format("potential.{}.field", k)); ++k) {
    Record potential = entries_under(record, fmt::format("potential.{}.", k));
    potential.merge(Record(written));
    fields.push_back(parse_field(potential));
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

void record_potential(Record& record, const std::string& names, Quantity quantity,
                      Record settings) {
  int k = 1;
  while (record.contains(fmt::format("potential.{}.field", k))) ++k;
  settings["field"] = names;
  settings["quantity"] = quantity_names.at(static_cast<int>(quantity));
  for (const auto& [key, value] : settings) record[fmt::format("potential.{}.{}", k, key)] = value;
}

Record extend_record(Record run, const InputField& input, const ResultContents& result) {
  namespace fs = std::filesystem;
  const FieldSpec& spec = input.spec;
  const bool makes_vectors = run.contains("vector.1");
  Record reading = reading_entries(input, result.is_excerpt, makes_vectors);
  run["folder"] = fs::proximate(fs::current_path(), fs::absolute(result.file).parent_path());
  if (makes_vectors) {
    Record used = decided_settings(spec);
    // New datasets have no units, so they keep the factors that they were made with.
    const ReadOptions& read = spec.read;
    if (!read.inferred.unconverted_coords.empty()) {
      used["coords"] = fmt::format("{}", fmt::join(*read.coords, ","));
      used["converted-coords"] = "yes";
    }
    if (read.time && !read.inferred.unconverted_time.empty() &&
        !read.time.is(read.inferred.unconverted_time)) {
      used["time"] = *read.time;
      used["converted-time"] = "yes";
    }
    used.merge(placing_settings(spec));
    for (const auto& [name, text] : used) {
      if (text != reading[name]) run.emplace("written." + name, text);
    }
  }
  Record previous = spec.read.ignores_record ? Record() : read_record(spec.scope.file);
  const std::vector<RecordedField> earlier = recorded_fields(previous);
  // The names of an atmosphere's variables belong to no one field.
  for (const char* key : {"surface-pressure", "humidity", "levels"}) {
    if (run[key].empty()) run[key] = previous[key];
  }
  std::set<std::string> replaced = result.new_datasets;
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
  // An empty setting of a new dataset says that the input's does not apply to it.
  std::erase_if(run, [](const auto& entry) {
    return entry.second.empty() && !entry.first.starts_with("written.") &&
           !entry.first.starts_with("potential.");
  });
  return run;
}

}  // namespace divfree
