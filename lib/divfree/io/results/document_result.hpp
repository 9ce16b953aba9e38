#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/results/result_file.hpp"

namespace divfree {

/// The result of a VTK or XDMF document. The run writes its fields to a scratch file in HDF5, from
/// which they go into a copy of the input once they are whole. Functions are collective unless they
/// say not.
class DocumentResult {
public:
  /// Reserves the names of the files that the result needs besides its own.
  /// @throws Error if a field has no place in the document.
  DocumentResult(const Comm& world, const ResultPlan& plan, PendingOutputs& outputs);

  /// Those names. Not collective.
  [[nodiscard]] std::vector<std::filesystem::path> parts() const;
  /// Writes all files, the result's own to `partial`, and puts them on disk.
  void write(const Comm& comm, const ResultPlan& plan, const std::filesystem::path& scratch,
             const std::filesystem::path& partial) const;

private:
  std::map<std::filesystem::path, std::filesystem::path> partials_;
};

}  // namespace divfree
