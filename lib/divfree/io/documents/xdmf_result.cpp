// The result of an XDMF document: the input's XML, with all its datasets in one new HDF5 file.

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "divfree/io/documents/xdmf_file.hpp"
#include "divfree/io/documents/xml.hpp"
#include "divfree/io/hdf5/excerpt.hpp"
#include "divfree/io/hdf5/parts.hpp"
#include "divfree/io/hdf5/replace.hpp"
#include "divfree/io/mesh/xdmf_document.hpp"
#include "divfree/io/results/file_copy.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;

fs::path data_file_of(fs::path output) { return output.replace_extension(".h5"); }

/// The HDF5 file of a result. A dataset keeps the path that it had in the input, if that is free.
class DataFile {
public:
  DataFile(fs::path input, const Changes& changes)
      : input_(std::move(input)),
        name_(data_file_of(changes.output)),
        partial_(changes.partials.at(name_)),
        check_(h5::StatusCheck::writing("'" + name_.string() + "'")),
        file_(check_.own(H5Fcreate(partial_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT))) {}

  /// Makes a DataItem stand for new values.
  void store(pugi::xml_node item, const WrittenArray& array, const std::vector<double>& values) {
    const std::optional<XdmfDataset> old = xdmf_dataset(item, input_);
    StoredArray stored{.file = name_,
                       .path = free_path(old ? old->path : ""),
                       .shape = {std::ssize(values) / array.components},
                       .type = array.type};
    if (array.components > 1 || (old && shape_of(*old).size() > 1))
      stored.shape.push_back(array.components);
    h5::write_box(h5::create_dataset(file_, stored), stored,
                  {std::vector<Index>(stored.shape.size()), stored.shape}, values);
    item.remove_attribute("NumberType");
    set_attribute(item, "DataType", "Float");
    set_attribute(item, "Precision", array.type == NumberType::float32 ? "4" : "8");
    set_attribute(item, "Dimensions", fmt::format("{}", fmt::join(stored.shape, " ")));
    set_attribute(item, "Format", "HDF");
    point_to(item, stored.path);
  }

  /// Copies the dataset of a DataItem, if it still has one of the input's.
  void carry_over(pugi::xml_node item) {
    const auto place = done_.contains(item) ? std::nullopt : xdmf_dataset(item, input_);
    if (!place) return;
    const auto [copy, is_new] = copies_.try_emplace({place->file, place->path});
    if (is_new) {
      copy->second = free_path(place->path);
      const h5::Id dataset = h5::open({.file = place->file, .path = place->path});
      static_cast<void>(h5::readable_parts(dataset, place->file, place->path));
      h5::copy_excerpt(dataset, copy->second, {}, file_);
    }
    point_to(item, copy->second);
  }

  void close() {
    check_(H5Fclose(file_.take()));
    sync_to_disk(partial_);
  }

private:
  static std::vector<Index> shape_of(const XdmfDataset& place) {
    return h5::extents(h5::Id(H5Dget_space(h5::open({.file = place.file, .path = place.path}))));
  }

  std::string free_path(const std::string& wanted) {
    std::string path = wanted.starts_with('/') ? wanted : '/' + wanted;
    while (h5::object_kind(file_, path)) path = fmt::format("/arrays/{}", numbered_++);
    return path;
  }

  void point_to(pugi::xml_node item, const std::string& path) {
    item.text() = fmt::format("{}:{}", name_.filename().string(), path).c_str();
    done_.insert(item);
  }

  fs::path input_, name_, partial_;
  h5::StatusCheck check_;
  h5::Id file_;
  Index numbered_ = 0;
  std::map<std::pair<fs::path, std::string>, std::string> copies_;
  std::set<pugi::xml_node> done_;
};

/// Puts a copy of `source` in the place of `element`.
void replace_by_copy(pugi::xml_node element, pugi::xml_node source) {
  element.parent().insert_copy_before(source, element);
  element.parent().remove_child(element);
}

/// Gives a grid its own Topology and Geometry if it has them from a step of a series.
void own_mesh(pugi::xml_node grid, const std::set<pugi::xml_node>& steps) {
  const std::vector parts{xdmf_part(grid, "Geometry"), xdmf_part(grid, "Topology")};
  const auto is_borrowed = [&](pugi::xml_node part) {
    return part.parent() != grid && steps.contains(part.parent());
  };
  if (std::ranges::none_of(parts, is_borrowed)) return;
  const pugi::xpath_node_set old = grid.select_nodes("Topology | Geometry | *[@xpointer]");
  for (const pugi::xml_node part : parts) grid.prepend_copy(part);
  for (const pugi::xpath_node& element : old) grid.remove_child(element.node());
}

}  // namespace

std::vector<fs::path> XdmfDocument::parts_of(const fs::path& output, Range /*steps*/) {
  const pugi::xml_node outside =
      xml_.select_node("//*[@href] | //DataItem[translate(@Format, 'BINARY', 'binary')='binary']")
          .node();
  if (!outside.empty()) {
    refuse(
        "a {} names a file that is not HDF5, which a result cannot carry over. Save it as one XDMF "
        "file with its data as HDF or XML",
        outside.name());
  }
  // Making the result removes some other elements, which would free a grid that is in use.
  if (!xml_.select_nodes("//Domain//*[not(self::Grid)]/Grid | //Grid[@xpointer]").empty())
    refuse("a Grid is not plainly within the Domain or another Grid. Save the file again");
  return {data_file_of(output)};
}

pugi::xml_node XdmfDocument::attribute_for(const WrittenArray& array, Index step) {
  if (!array.is_new) return find_attribute(array, step);
  for (const Centre centre : {Centre::node, Centre::cell}) {
    const pugi::xml_node old = find_attribute({array.name, centre, 1, {}, array.varies}, step);
    old.parent().remove_child(old);
  }
  // The last grid is preferred, since a grid that only defines the mesh comes first.
  pugi::xml_node attribute = grids_at(array, step).back().append_child("Attribute");
  set_attribute(attribute, "Name", array.name);
  set_attribute(attribute, "AttributeType", array.components == 1 ? "Scalar" : "Vector");
  set_attribute(attribute, "Center", array.centre == Centre::node ? "Node" : "Cell");
  attribute.append_child("DataItem");
  return attribute;
}

void XdmfDocument::drop_steps_outside(Range steps) {
  if (steps.size() >= std::ssize(times_)) return;
  std::set<pugi::xml_node> timed;
  for (const auto& [grid, time] : grids_) {
    if (time) timed.insert(grid);
  }
  for (const Grid& grid : grids_) own_mesh(grid.element, timed);
  // Removing a grid frees any grids inside it, so those go first.
  for (auto [grid, time] : std::views::reverse(grids_)) {
    if (!time) continue;
    // A list of the times of the whole series would no longer fit.
    pugi::xml_node series = grid.parent();
    series.remove_child("Time");
    if (grid.child("Time").empty())
      set_attribute(grid.append_child("Time"), "Value", fmt::format("{}", *time));
    if (*time < times_[steps.begin] || *time > times_[steps.end - 1]) series.remove_child(grid);
  }
  for (const pugi::xpath_node& emptied : xml_.select_nodes("//Grid[not(*)]"))
    emptied.parent().remove_child(emptied.node());
}

void XdmfDocument::become_result(const Changes& changes) {
  // A reference may lead to something that is about to be replaced or dropped.
  for (const pugi::xpath_node& found : xml_.select_nodes("//DataItem[@Reference][not(*)]"))
    replace_by_copy(found.node(), xdmf_item(found.node()));
  DataFile data(file_, changes);
  for (const WrittenArray& array : changes.arrays) {
    const Range steps = array.varies ? changes.steps : Range{0, 1};
    const Index width = array.components;
    for (Index step = steps.begin; step < steps.end; ++step) {
      const pugi::xml_node attribute = attribute_for(array, step);
      std::vector<double> values = array.values(step);
      if (array.centre == Centre::cell) {
        std::vector<double> rows = array.is_new
                                       ? std::vector(is_highest_.size() * width, std::nan(""))
                                       : read_rows(attribute, array);
        for (Index row = 0, cell = 0; row < std::ssize(is_highest_); ++row) {
          if (is_highest_[row]) std::copy_n(&values[cell++ * width], width, &rows[row * width]);
        }
        values = std::move(rows);
      }
      data.store(attribute.child("DataItem"), array, values);
    }
  }
  drop_steps_outside(changes.steps);
  for (const pugi::xpath_node& item : xml_.select_nodes("//DataItem[not(*)]"))
    data.carry_over(item.node());
  data.close();
  set_attribute(xml_.child("Xdmf").child("Domain"), record_attribute,
                record_to_json(changes.record));
}

void XdmfDocument::write(const Changes& changes, int writer, int /*writers*/) {
  if (writer > 0) return;
  XdmfDocument result(file_);
  result.become_result(changes);
  save_xml(result.xml_, changes.partials.at(changes.output));
}

}  // namespace divfree::documents
