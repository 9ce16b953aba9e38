#pragma once

// These internal functions are shared by all VTK exports.

#include <filesystem>
#include <string>

#include <pugixml.hpp>

#include "divfree/io/vtk/export.hpp"

class vtkDataArray;
class vtkDataObject;
class vtkDataSetAttributes;
class vtkXMLWriter;

namespace divfree {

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
void declare_array(pugi::xml_node parent, const std::string& name, int width,
                   bool single_precision);
/// Adds the PCellData or PPointData of a parallel index.
void declare_arrays(pugi::xml_node grid, bool on_cells, std::span<const ExportArray> arrays,
                    bool single_precision);
void save_document(const pugi::xml_document& document, const std::filesystem::path& path);

}  // namespace divfree
