#include "divfree/programs/mass/check_figures.hpp"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fmt/ranges.h>

namespace divfree::mass {
namespace {

std::string key_of(const FigureTable::Path& path) {
  std::string key;
  for (const std::string& level : path) key += (key.empty() ? "" : ".") + Report::level(level);
  return key;
}

/// The label of each kind of figure that is printed, by the first level of its key.
const std::map<std::string, std::string> labels{
    {"momentum", "Momentum"}, {"kinetic_energy", "Energy"}, {"enstrophy", "Enstrophy"},
    {"flux", "Flux"},         {"outlet_flux", "Outlet"},    {"error", "Error"}};

/// The outlet of a side that has only one would repeat the side's line.
bool is_lone_outlet(const FigureTable& table, const std::string& name) {
  const std::string side = name.substr(0, name.find(':'));
  return std::ranges::count(table.outlets, side + ":2", &Outlet::name) == 0;
}

}  // namespace

void report_figures(Job& job, const FigureTable& table, std::size_t last_row,
                    bool has_more_samples) {
  Report& report = job.report();
  for (const Outlet& outlet : table.outlets) {
    const std::string key = key_of({"outlets", outlet.name});
    report.set(key + ".centre", job.inputs()[0].spec.geometry.coordinates(outlet.centre));
    report.set(key + ".area", outlet.area);
  }
  std::string previous_label;
  for (const auto& [path, values] : table.columns) {
    const std::string key = key_of(path);
    report.set("frames." + key, values);
    const auto label = labels.find(path[0]);
    if (label == labels.end()) continue;
    report.set("first." + key, values[0]);
    report.set("last." + key, values[last_row]);
    const bool is_outlet = path[0] == "outlet_flux";
    if (is_outlet && is_lone_outlet(table, path[1])) continue;

    std::string line = path.size() > 1 ? Report::level(path[1]) : "";
    if (is_outlet) line += " at ({" + key_of({"outlets", path[1], "centre"}) + "})";
    line += line.empty() ? "" : ": ";
    line += fmt::format(fmt::runtime(last_row > 0 ? "{{first.{0}}} at first, {{last.{0}}} at last"
                                                  : "{{first.{0}}}"),
                        key);
    const bool starts_topic = std::exchange(previous_label, label->second) != label->second;
    report.line(starts_topic ? label->second : "",
                line + (starts_topic && has_more_samples ? ", in the first sample" : ""));
  }
  for (const auto& [path, rows] : table.spectra) report.set("frames." + key_of(path), rows);
}

}  // namespace divfree::mass
