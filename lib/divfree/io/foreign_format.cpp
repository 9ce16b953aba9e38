#include "divfree/io/foreign_format.hpp"

#include <algorithm>
#include <fstream>

#include "divfree/base/error.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

/// The name of a format that the Python package converts, or nothing.
std::string_view convertible_format(std::string_view head) {
  if (head.starts_with("PK") && head.find(".npy") != std::string_view::npos)
    return "a NumPy .npz archive";
  if (head.starts_with("PK") && head.find("/data.pkl") != std::string_view::npos)
    return "a PyTorch file";
  if (head.starts_with("\x93NUMPY")) return "a NumPy .npy array";
  if (head.starts_with("MATLAB 5.0")) return "a MATLAB v5 file";
  if (head.starts_with("CDF\x01") || head.starts_with("CDF\x02")) return "a classic netCDF file";
  if (head.starts_with("# vtk") || head.find("<VTKFile") != std::string_view::npos)
    return "a VTK file other than .vtu, .pvtu and .pvd";
  const auto is_text = [](unsigned char c) { return c >= ' ' || std::isspace(c) != 0; };
  const bool is_utf16 = head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
  return is_utf16 || (!head.empty() && std::ranges::all_of(head, is_text)) ? "text" : "";
}

}  // namespace

void refuse_foreign_format(const std::filesystem::path& path) {
  const std::string name = path.string();
  std::string head(512, '\0');
  head.resize(std::ifstream(path).read(head.data(), std::ssize(head)).gcount());
  const std::string word = shell_word(name.starts_with('-') ? "./" + name : name);
  if (head.starts_with("CDF\x05")) {
    refuse(
        "'{}' is not an HDF5 file but classic netCDF (CDF-5). Convert it with: nccopy -k nc4 {} "
        "converted.nc",
        name, word);
  }
  if (head.starts_with("$MeshFormat")) {
    refuse(
        "'{}' is not an HDF5 file but Gmsh's. Give the file that holds the values, and this one "
        "with --mesh",
        name);
  }
  if (head.find("<Xdmf") != std::string::npos)
    refuse("'{}' is XDMF, and is not named so. Give it the extension .xdmf", name);
  if (const std::string_view format = convertible_format(head); !format.empty()) {
    refuse(
        "'{}' is not an HDF5 file but {}. Run `python -m divfree convert {}`, and give the file "
        "that it writes",
        name, format, word);
  }
  refuse("'{}' is not an HDF5 file. Save the arrays as HDF5, with h5py for example", name);
}

}  // namespace divfree
