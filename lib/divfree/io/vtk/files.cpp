#include "divfree/io/vtk/files.hpp"

#include <fstream>
#include <map>
#include <sstream>

#include <vtkDataArray.h>
#include <vtkDataSet.h>
#include <vtkDataSetAttributes.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputStream.h>
#include <vtkSmartPointer.h>
#include <vtkXMLWriter.h>

#include "divfree/base/error.hpp"
#include "divfree/io/base64.hpp"
#include "divfree/io/results/pending_outputs.hpp"
#include "divfree/io/results/write_failure.hpp"
#include "divfree/io/xml_text.hpp"

namespace divfree {
namespace {

/// Takes the place of VTK's own encoder, which hands its stream four characters at a time.
class BlockEncoder : public vtkOutputStream {
public:
  static BlockEncoder* New() { VTK_STANDARD_NEW_BODY(BlockEncoder); }

  int Write(const void* data, std::size_t length) override {
    encoder_.write({static_cast<const char*>(data), length});
    return Stream->good() ? 1 : 0;
  }
  int EndWriting() override {
    encoder_.finish();
    return Stream->good() ? 1 : 0;
  }

private:
  Base64Stream encoder_{[this](std::string_view text) { WriteStream(text.data(), text.size()); }};
};

/// Gives access to the setter of any writer's encoder, which VTK keeps for subclasses.
struct WriterAccess : vtkXMLWriter {
  using vtkXMLWriter::SetDataStream;
};

bool has_closing_tag(const std::filesystem::path& path) {
  std::string tail(16, '\0');
  std::ifstream file(path, std::ios::binary);
  file.seekg(-std::ssize(tail), std::ios::end).read(tail.data(), std::ssize(tail));
  return tail.find("</VTKFile>") != std::string::npos;
}

}  // namespace

vtkDataSetAttributes& attributes_of(vtkDataSet& piece, bool on_cells) {
  return *piece.GetAttributes(on_cells ? vtkDataObject::CELL : vtkDataObject::POINT);
}

vtkDataArray* add_array(vtkDataSetAttributes& data, const std::string& name, int width,
                        Index tuples, bool single_precision) {
  vtkObject::GlobalWarningDisplayOff();
  const auto array = vtk::TakeSmartPointer(
      vtkDataArray::CreateDataArray(single_precision ? VTK_FLOAT : VTK_DOUBLE));
  array->SetName(vtk_array_name(name).c_str());
  array->SetNumberOfComponents(width);
  array->SetNumberOfTuples(tuples);
  array->Fill(0);
  data.AddArray(array);
  if (width == 3 && data.GetVectors() == nullptr) data.SetActiveVectors(array->GetName());
  return array;
}

std::filesystem::path piece_path(const std::filesystem::path& stem, const Comm& comm, int rank,
                                 const std::string& extension) {
  return comm.size() == 1 ? fmt::format("{}.{}", stem.string(), extension)
                          : fmt::format("{}_p{}.{}", stem.string(), rank, extension);
}

void write_piece(vtkXMLWriter& writer, vtkDataObject& piece, const std::filesystem::path& path) {
  writer.SetInputData(&piece);
  writer.SetFileName(path.c_str());
  writer.SetCompressorTypeToNone();
  writer.SetHeaderTypeToUInt64();
  writer.SetDataModeToBinary();  // ParaView 5.11 with expat 2.6 or later cannot read appended data.
  (writer.*&WriterAccess::SetDataStream)(vtkNew<BlockEncoder>());
  // VTK can report success on a file that the disk cut short.
  if (writer.Write() == 0 || writer.GetErrorCode() != 0 || !has_closing_tag(path)) {
    fail_to_write("'" + path.string() + "'", "VTK did not finish it");
  }
}

pugi::xml_node start_document(pugi::xml_document& document, const char* type) {
  pugi::xml_node root = document.append_child("VTKFile");
  root.append_attribute("type") = type;
  root.append_attribute("version") = "1.0";
  return root.append_child(type);
}

void declare_array(pugi::xml_node parent, const char* name, int width, const char* type) {
  pugi::xml_node array = parent.append_child("PDataArray");
  array.append_attribute("type") = type;
  array.append_attribute("Name") = name;
  array.append_attribute("NumberOfComponents") = width;
}

void declare_arrays(pugi::xml_node grid, vtkDataSet& piece) {
  static const std::map<int, const char*> types{
      {VTK_UNSIGNED_CHAR, "UInt8"}, {VTK_FLOAT, "Float32"}, {VTK_DOUBLE, "Float64"}};
  for (const bool on_cells : {false, true}) {
    vtkDataSetAttributes& data = attributes_of(piece, on_cells);
    pugi::xml_node list = grid.append_child(on_cells ? "PCellData" : "PPointData");
    if (data.GetVectors() != nullptr)
      list.append_attribute("Vectors") = data.GetVectors()->GetName();
    for (int k = 0; k < data.GetNumberOfArrays(); ++k) {
      vtkDataArray& array = *data.GetArray(k);
      declare_array(list, array.GetName(), array.GetNumberOfComponents(),
                    types.at(array.GetDataType()));
    }
  }
}

void save_document(const pugi::xml_document& document, const std::filesystem::path& path) {
  std::ostringstream text;
  document.save(text, "  ");
  write_text(path, text.str());
}

}  // namespace divfree
