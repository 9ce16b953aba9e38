#pragma once

// The programs read a document through an HDF5 file in memory, its view. That has a dataset of the
// shape ([steps,] rows[, components]) for each array, with the attributes `group` and `axes`; the
// times; and the record. The datasets hold no values. Those are decoded when they are read, one
// step at a time, so a series may be far larger than the memory.
//
// An array is /NAME, or /PointData/NAME and /CellData/NAME if both have that name.

#include <filesystem>
#include <optional>
#include <span>

#include "divfree/io/documents/document.hpp"
#include "divfree/io/hdf5/dataset.hpp"

namespace divfree::documents {

inline constexpr const char* view_times = "TimeValue";

/// Opens the view of a file that `is_document`.
/// @throws Error if the document is damaged or cannot be used.
[[nodiscard]] h5::Id open_view(const std::filesystem::path& file);
/// Turns the name that HDF5 has for a view into that of its document. Other names stay as they are.
[[nodiscard]] std::filesystem::path file_behind(const std::filesystem::path& name);

/// If `stored` is an array of a document, reads a box of it and returns true.
template <class Value>
[[nodiscard]] bool read_from_view(const StoredArray& stored, const h5::Box& box,
                                  std::span<Value> values);

/// These hold until the file changes on disk.
[[nodiscard]] const Contents& contents_of(const std::filesystem::path& file);
/// Returns the array that a dataset of the view stands for, or null.
[[nodiscard]] const Array* array_at(const std::filesystem::path& file, const std::string& path);
/// Returns the dataset of the one array that a path such as /NAME or /CellData/NAME can mean.
[[nodiscard]] std::optional<std::string> path_in_view(const std::filesystem::path& file,
                                                      const std::string& path);
/// The document itself. Only the last few that were asked for stay open.
[[nodiscard]] std::shared_ptr<Document> document_of(const std::filesystem::path& file);

/// @throws Error if both files are documents, and a row of one is not that row of the other.
void require_same_numbering(const std::filesystem::path& a, const std::filesystem::path& b);

}  // namespace divfree::documents
