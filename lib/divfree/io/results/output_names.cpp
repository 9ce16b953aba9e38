#include "divfree/io/results/output_names.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/hdf5/library.hpp"
#include "divfree/io/text.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;

constexpr std::array hdf5_extensions{".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4"};
/// These are HDF5 too, with a header or a structure that only a copy of such a file has.
constexpr std::array special_extensions{".vtkhdf", ".mat"};
constexpr std::array other_extensions{
    ".vtu",  ".pvtu", ".pvd",  ".vtk",  ".vti", ".pvti", ".vtr",  ".pvtr",   ".vts",  ".pvts",
    ".vtp",  ".pvtp", ".vtm",  ".xdmf", ".xmf", ".xml",  ".msh",  ".foam",   ".cgns", ".exo",
    ".stl",  ".plt",  ".npy",  ".npz",  ".pt",  ".pth",  ".pkl",  ".zarr",   ".zip",  ".gz",
    ".json", ".csv",  ".tsv",  ".xlsx", ".svg", ".png",  ".jpg",  ".pdf",    ".html", ".txt",
    ".grib", ".grb",  ".fits", ".tif",  ".bp",  ".nii",  ".tiff", ".parquet"};

template <class List>
bool is_among(const List& extensions, const fs::path& file) {
  return std::ranges::count(extensions, lower_case(file.extension())) > 0;
}

bool have_one_extension(const fs::path& a, const fs::path& b) {
  return lower_case(a.extension()) == lower_case(b.extension());
}

std::string renamed(fs::path file, const fs::path& extension) {
  return shell_word(file.replace_extension(extension));
}

/// Whether a copy of the input is what the output's special extension says.
bool is_special(const fs::path& input, const fs::path& output) {
  if (have_one_extension(input, output)) return true;
  return lower_case(output.extension()) == ".vtkhdf" &&
         h5::object_kind(h5::open_input(input), "/VTKHDF").has_value();
}

}  // namespace

fs::path result_name(const fs::path& input, bool is_excerpt) {
  fs::path name = input.filename();
  const bool would_lie =
      !documents::is_document(input) &&
      (is_among(other_extensions, name) || (is_excerpt && is_among(special_extensions, name)));
  return would_lie ? name.replace_extension(".h5") : name;
}

void require_result_extension(const fs::path& input, const fs::path& output, bool is_excerpt) {
  if (documents::is_document(input)) {
    if (have_one_extension(input, output) ||
        (documents::is_xdmf(input) && documents::is_xdmf(output)))
      return;
    refuse("the result has the format of its input '{}', and '{}' does not say so. Pass -o {}",
           input.string(), output.string(), renamed(output, input.extension()));
  }
  if (is_among(special_extensions, output) ? !is_excerpt && is_special(input, output)
                                           : !is_among(other_extensions, output))
    return;
  refuse(
      "the result of '{}' is {}, and '{}' names another format. Pass -o {}; --vtk NAME.pvd writes "
      "files for ParaView",
      input.string(), is_excerpt ? "plain HDF5 when frames are selected" : "HDF5, as that file is",
      output.string(), renamed(output, result_name(input, is_excerpt).extension()));
}

void require_text_extension(std::string_view option, const fs::path& output,
                            std::string_view usual) {
  const std::string extension = lower_case(output.extension());
  if (extension == usual || extension == ".txt" ||
      !(is_among(hdf5_extensions, output) || is_among(special_extensions, output) ||
        is_among(other_extensions, output)))
    return;
  refuse("{} writes a {} file, and '{}' names another format. Pass {} {}", option, usual,
         output.string(), option, renamed(output, usual));
}

}  // namespace divfree
