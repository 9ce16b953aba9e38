#pragma once

// These internal functions are shared by all VTK exports.

#include <filesystem>
#include <string>

#include <pugixml.hpp>

#include "divfree/io/vtk/export.hpp"

class vtkDataArray;
class vtkDataObject;
class vtkDataSet;
class vtkDataSetAttributes;
class vtkXMLWriter;

namespace divfree {

[[nodiscard]] vtkDataSetAttributes& attributes_of(vtkDataSet& piece, bool on_cells);
/// Adds an array of zeros. The first vector becomes the active one.
vtkDataArray* add_array(vtkDataSetAttributes& data, const std::string& name, int width,
                        Index tuples, bool single_precision);

[[nodiscard]] std::filesystem::path piece_path(const std::filesystem::path& stem, const Comm& comm,
                                               int rank, const std::string& extension);
/// @throws Error unless the whole file was written.
void write_piece(vtkXMLWriter& writer, vtkDataObject& piece, const std::filesystem::path& path);

/// Adds the VTKFile element with a child named `type`, and returns that child.
pugi::xml_node start_document(pugi::xml_document& document, const char* type);
/// Adds a PDataArray to a parallel index.
void declare_array(pugi::xml_node parent, const char* name, int width,
                   const char* type = "Float64");
/// Adds the PPointData and PCellData of a parallel index, with the arrays that a piece has.
void declare_arrays(pugi::xml_node grid, vtkDataSet& piece);
void save_document(const pugi::xml_document& document, const std::filesystem::path& path);

}  // namespace divfree
