#pragma once

#include <optional>

#include <pugixml.hpp>

#include "divfree/io/documents/document.hpp"

namespace divfree::documents {

/// The attribute of the Domain that holds the record. meshio reads no file with further elements.
inline constexpr const char* record_attribute = "DivfreeRecord";

/// An XDMF file. Its arrays are the Attributes of all grids that have the first grid's mesh. A
/// result has its numbers in one HDF5 file beside it.
class XdmfDocument : public Document {
public:
  explicit XdmfDocument(std::filesystem::path file);

  Contents survey() override;
  std::vector<double> read(const Array& array, Index step) override;
  std::vector<std::filesystem::path> parts_of(const std::filesystem::path& output,
                                              Range steps) override;
  void write(const Changes& changes, int writer, int writers) override;

private:
  struct Grid {
    pugi::xml_node element;
    std::optional<double> time;
  };
  void find_grids(int dimension);
  /// The grids that hold a step, or else those that serve all steps.
  [[nodiscard]] std::vector<pugi::xml_node> grids_at(const Array& array, Index step) const;
  /// Returns an array's Attribute at one step, or an empty node.
  [[nodiscard]] pugi::xml_node find_attribute(const Array& array, Index step) const;
  /// The number of rows that the file stores, with those of any cells of lower dimension.
  [[nodiscard]] Index stored_rows(Centre centre) const;
  [[nodiscard]] std::vector<double> read_rows(pugi::xml_node attribute, const Array& array) const;

  /// These change the XML into the result's.
  void become_result(const Changes& changes);
  [[nodiscard]] pugi::xml_node attribute_for(const WrittenArray& array, Index step);
  void drop_steps_outside(Range steps);

  std::filesystem::path file_;
  pugi::xml_document xml_;
  MeshOutline mesh_;
  /// For each cell that the Topology lists, whether it has the highest dimension.
  std::vector<bool> is_highest_;
  /// The grids on the mesh, and the times that any of them has, in rising order.
  std::vector<Grid> grids_;
  std::vector<double> times_;
};

}  // namespace divfree::documents
