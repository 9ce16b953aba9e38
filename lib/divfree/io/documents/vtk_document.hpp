#pragma once

#include <optional>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/documents/joined_pieces.hpp"

namespace divfree::documents {

/// The name of the record in the FieldData of each .vtu file.
inline constexpr const char* record_array = "divfree";

/// A .vtu, .pvtu or .pvd file. A result has the same pieces, in a folder that is named after it.
class VtkDocument : public Document {
public:
  explicit VtkDocument(const std::filesystem::path& file) : steps_(list_steps(file)) {}

  Contents survey() override;
  std::vector<double> read(const Array& array, Index step) override;
  std::vector<std::filesystem::path> parts_of(const std::filesystem::path& output,
                                              Range steps) override;
  void write(const Changes& changes, int writer, int writers) override;

private:
  /// Joins the pieces of the first step.
  MeshOutline join();
  const Joining& joining();

  std::vector<VtkStep> steps_;
  std::optional<Joining> joining_;
};

}  // namespace divfree::documents
