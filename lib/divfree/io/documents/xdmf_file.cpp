#include "divfree/io/documents/xdmf_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <utility>

#include "divfree/io/documents/text_numbers.hpp"
#include "divfree/io/documents/xml.hpp"
#include "divfree/io/hdf5/dataset.hpp"
#include "divfree/io/mesh/mesh_formats.hpp"
#include "divfree/io/mesh/xdmf_document.hpp"
#include "divfree/io/mesh/xdmf_topology.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;

NumberStream values_of(pugi::xml_node item, const fs::path& file) {
  MeshBuilder unused;
  return xdmf_values(item, file, unused);
}

/// The time of a grid is its own, or its entry in the list of its series, or else its place there.
std::optional<double> time_of(pugi::xml_node grid, const fs::path& file) {
  const pugi::xml_node series = grid.parent();
  if (const pugi::xml_attribute value = grid.child("Time").attribute("Value"); !value.empty()) {
    const std::vector<double> time = parse_text_numbers(value.value(), "a Time");
    if (time.size() != 1) refuse("the Time '{}' is not one number. Correct it", value.value());
    return time[0];
  }
  if (std::string_view(series.name()) != "Grid") return std::nullopt;
  if (lower_case(series.attribute("CollectionType").value()) != "temporal")
    return time_of(series, file);
  const std::size_t place = grid.select_nodes("preceding-sibling::Grid").size();
  const pugi::xml_node list = series.child("Time");
  const std::string type = xdmf_type(list, "TimeType");
  const std::vector<double> times = type == "list" || type == "hyperslab"
                                        ? values_of(list.child("DataItem"), file).rest()
                                        : std::vector<double>();
  if (type == "hyperslab" && times.size() == 3)
    return times[0] + static_cast<double>(place) * times[1];
  if (type != "list" || place >= times.size())
    refuse("step {} of a series has no Time. Give each Grid of the series one", place);
  return times[place];
}

/// Whether two grids have the same Topology, or the same Geometry. FEniCS stores them anew for each
/// step.
bool have_same(const char* name, pugi::xml_node a, pugi::xml_node b, const fs::path& file) {
  const auto items = [&](pugi::xml_node grid) {
    return xdmf_part(grid, name).children("DataItem");
  };
  const auto first = items(a);
  const auto second = items(b);
  const auto is_same = [&](pugi::xml_node one, pugi::xml_node other) {
    return std::string_view(xdmf_item(one).child_value()) == xdmf_item(other).child_value() ||
           have_same_numbers(values_of(one, file), values_of(other, file));
  };
  return std::equal(first.begin(), first.end(), second.begin(), second.end(), is_same);
}

std::optional<Centre> centre_of(pugi::xml_node attribute) {
  const std::string place = lower_case(attribute.attribute("Center").as_string("Node"));
  if (place != "node" && place != "cell") return std::nullopt;
  return place == "node" ? Centre::node : Centre::cell;
}

/// Returns the number of an item's values, and their type. Writers often leave out the type of a
/// dataset, so the dataset itself is asked.
std::pair<double, NumberType> inspect_item(pugi::xml_node item, const fs::path& file,
                                           std::set<fs::path>& files) {
  if (const std::optional<XdmfDataset> place = xdmf_dataset(item, file)) {
    const StoredArray stored =
        h5::inspect(h5::open({.file = place->file, .path = place->path}), place->file, place->path);
    files.insert(stored.parts.begin(), stored.parts.end());
    double count = 1;
    for (const Index extent : stored.shape) count *= static_cast<double>(extent);
    return {count, stored.type};
  }
  return {static_cast<double>(values_of(item, file).rest().size()),
          item.attribute("Precision").as_int() == 4 ? NumberType::float32 : NumberType::float64};
}

}  // namespace

XdmfDocument::XdmfDocument(fs::path file)
    : file_(std::move(file)), xml_(parse_xml(read_bytes(file_))) {
  MeshBuilder builder;
  read_xdmf(file_, {}, builder);
  mesh_ = builder.outline();
  is_highest_ = builder.are_highest();
  find_grids(builder.dimension());
}

void XdmfDocument::find_grids(int dimension) {
  pugi::xpath_node_set found = xml_.select_nodes("/Xdmf/Domain//Grid");
  found.sort();
  std::set<double> times;
  for (const pugi::xpath_node& entry : found) {
    const pugi::xml_node grid = entry.node();
    const pugi::xml_node topology = xdmf_part(grid, "Topology");
    if (topology.empty() || xdmf_part(grid, "Geometry").empty()) continue;
    const pugi::xml_node mesh = grids_.empty() ? grid : grids_[0].element;
    const std::optional<double> time = time_of(grid, file_);
    if (time && !std::isfinite(*time)) refuse("a Time is {}. Correct it", *time);
    if (have_same("Topology", grid, mesh, file_) && have_same("Geometry", grid, mesh, file_)) {
      grids_.push_back({grid, time});
      if (time) times.insert(*time);
    } else if (time && xdmf_dimension(topology).value_or(dimension) == dimension) {
      refuse_moving_mesh(fmt::format("at the time {}", *time));
    }
  }
  times_.assign(times.begin(), times.end());
}

Index XdmfDocument::stored_rows(Centre centre) const {
  return centre == Centre::node ? mesh_.nodes : std::ssize(is_highest_);
}

Contents XdmfDocument::survey() {
  Contents contents{
      .mesh = mesh_, .steps = std::max<Index>(std::ssize(times_), 1), .times = times_};
  std::set<fs::path> files;
  for (const pugi::xpath_node& item : xml_.select_nodes("//DataItem[not(*)]")) {
    if (const auto place = xdmf_dataset(xdmf_item(item.node()), file_)) files.insert(place->file);
  }
  for (const auto& [grid, time] : grids_) {
    for (const pugi::xml_node attribute : grid.children("Attribute")) {
      const std::string name = attribute.attribute("Name").value();
      if (lower_case(attribute.attribute("ItemType").value()) == "finiteelementfunction") {
        refuse(
            "'{}' is a checkpoint of FEniCS, whose values are not in the order of the nodes. Save "
            "it with XDMFFile.write",
            name);
      }
      const std::optional<Centre> centre = centre_of(attribute);
      if (!centre || name.empty()) continue;
      const auto [count, type] = inspect_item(xdmf_item(attribute.child("DataItem")), file_, files);
      const double components = count / static_cast<double>(stored_rows(*centre));
      if (components < 1 || components > 0x1p16 || components != std::floor(components)) {
        refuse("the Attribute '{}' has {} values for {} {}. Save it with a row for each", name,
               count, stored_rows(*centre), centre == Centre::node ? "nodes" : "cells");
      }
      contents.add(
          {name, *centre, static_cast<Index>(components), type, time && contents.steps > 1});
    }
  }
  contents.files.assign(files.begin(), files.end());
  const pugi::xml_attribute record = xml_.child("Xdmf").child("Domain").attribute(record_attribute);
  if (!record.empty()) contents.record = record_from_json(record.value());
  return contents;
}

std::vector<pugi::xml_node> XdmfDocument::grids_at(const Array& array, Index step) const {
  std::vector<pugi::xml_node> found;
  for (const auto& [grid, time] : grids_) {
    if (array.varies ? time == times_[step] : !time || times_.size() == 1) found.push_back(grid);
  }
  return found;
}

pugi::xml_node XdmfDocument::find_attribute(const Array& array, Index step) const {
  pugi::xml_node found;
  for (const pugi::xml_node grid : grids_at(array, step)) {
    for (const pugi::xml_node attribute : grid.children("Attribute")) {
      if (attribute.attribute("Name").value() != array.name || centre_of(attribute) != array.centre)
        continue;
      if (!found.empty())
        refuse("step {} has two Attributes '{}'. Remove or rename one", step, array.name);
      found = attribute;
    }
  }
  return found;
}

std::vector<double> XdmfDocument::read_rows(pugi::xml_node attribute, const Array& array) const {
  std::vector<double> values = values_of(attribute.child("DataItem"), file_).rest();
  if (std::ssize(values) != stored_rows(array.centre) * array.components)
    refuse("the Attribute '{}' has changed during the run. Run again", array.name);
  return values;
}

std::vector<double> XdmfDocument::read(const Array& array, Index step) {
  const pugi::xml_node attribute = find_attribute(array, step);
  if (attribute.empty()) {
    refuse(
        "the Attribute '{}' is missing at the time {}. Save it at all times, or select other steps "
        "with --frames",
        array.name, times_.at(step));
  }
  std::vector<double> rows = read_rows(attribute, array);
  if (array.centre == Centre::node) return rows;
  const Index width = array.components;
  for (Index row = 0, cell = 0; row < std::ssize(is_highest_); ++row) {
    if (is_highest_[row])
      std::memmove(&rows[cell++ * width], &rows[row * width], width * sizeof(double));
  }
  rows.resize(mesh_.cells * width);
  return rows;
}

}  // namespace divfree::documents
