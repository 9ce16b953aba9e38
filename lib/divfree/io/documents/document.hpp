#pragma once

// A document is an XML file that holds a mesh with arrays on it, perhaps for several steps in time,
// or that names the files which do: VTK's .vtu, .pvtu and .pvd, and XDMF. The programs read it
// through a view in HDF5 (view.hpp), and its result is a document of the same kind.

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/base/number_type.hpp"
#include "divfree/io/mesh/mesh_outline.hpp"

namespace divfree::documents {

/// An array with a row for each node of the mesh, or for each cell of its highest dimension.
struct Array {
  std::string name;
  Centre centre = Centre::node;
  Index components = 1;
  NumberType type = NumberType::float64;
  /// Whether it has other values at each of several steps.
  bool varies = false;
};

/// "PointData" or "CellData".
[[nodiscard]] const char* group_of(Centre centre);

/// All that a document holds, short of the values and the mesh.
struct Contents {
  MeshOutline mesh;
  Index steps = 1;
  std::vector<double> times;  ///< One for each step, or none.
  std::vector<Array> arrays;
  std::string active_vector;  ///< The name of the array that it marks as its vector, if any.
  std::map<std::string, std::string> record;
  std::vector<std::filesystem::path> files;

  /// Notes an array of one step or piece. Its type is the most precise that it has anywhere.
  void add(const Array& array);
};

/// An array that a result replaces or adds.
struct WrittenArray : Array {
  /// A new array takes the place of any other of its name, whether on the nodes or the cells.
  bool is_new = false;
  /// Gives the values at one of the input's steps.
  std::function<std::vector<double>(Index step)> values;
};

/// How a result differs from its input.
struct Changes {
  std::filesystem::path output;
  /// The input's steps that it keeps.
  Range steps;
  std::vector<WrittenArray> arrays;
  std::map<std::string, std::string> record;
  /// For the output and each of its parts, the file to write, which later gets that name.
  std::map<std::filesystem::path, std::filesystem::path> partials;
};

/// No function communicates. Their messages do not name the document, since `in_file` adds that.
class Document {
public:
  virtual ~Document() = default;

  /// @throws Error if the document is damaged, or its mesh is not the same at all steps.
  [[nodiscard]] virtual Contents survey() = 0;
  /// Returns all rows of an array at one step.
  [[nodiscard]] virtual std::vector<double> read(const Array& array, Index step) = 0;

  /// The files that a result of this name needs besides itself.
  /// @throws Error if something in the document cannot be carried over.
  [[nodiscard]] virtual std::vector<std::filesystem::path> parts_of(
      const std::filesystem::path& output, Range steps) = 0;
  /// Writes the share of a result that falls to one of several writers.
  virtual void write(const Changes& changes, int writer, int writers) = 0;
};

/// Whether a file has the extension of a document, and is not HDF5 in spite of that.
[[nodiscard]] bool is_document(const std::filesystem::path& file);
[[nodiscard]] bool is_xdmf(const std::filesystem::path& file);
[[nodiscard]] std::unique_ptr<Document> open_document(const std::filesystem::path& file);

/// Returns what `work` returns, and names the file in any refusal.
template <class Work>
auto in_file(const std::filesystem::path& file, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != ExitCode::bad_input) throw;
    refuse("in '{}', {}", file.string(), error.what());
  }
}

[[noreturn]] void refuse_moving_mesh(std::string_view where);

/// A document holds its record as a JSON object of texts.
[[nodiscard]] std::string record_to_json(const std::map<std::string, std::string>& record);
[[nodiscard]] std::map<std::string, std::string> record_from_json(const std::string& text);

}  // namespace divfree::documents
