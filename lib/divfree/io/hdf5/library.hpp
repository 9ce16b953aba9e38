#pragma once

// Internal: HDF5's C interface with owned identifiers and exceptions.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <hdf5.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"
#include "divfree/base/index.hpp"

namespace divfree::h5 {

using Id = Handle<hid_t, H5Idec_ref, H5I_INVALID_HID>;

/// What HDF5 said of its last failure.
[[nodiscard]] std::string last_error();

/// @throws Error if `cause` says that this HDF5 is too old for `what`.
void refuse_newer_format(const std::string& cause, const std::string& what);

/// Checks the calls that serve one purpose, which a failure then names.
class Task {
public:
  static Task reading(const std::string& what);
  static Task writing(const std::string& what);

  template <class Status>
  Status operator()(Status status) const {
    if (status < 0) raise();
    return status;
  }
  [[nodiscard]] Id own(hid_t id) const { return Id((*this)(id)); }

private:
  Task(std::string what, bool writing) : what_(std::move(what)), writing_(writing) {}
  [[noreturn]] void raise() const;

  std::string what_;
  bool writing_;
};

/// Opens a file for reading.
/// @throws Error naming the cause: missing, not HDF5, truncated or locked.
[[nodiscard]] Id open_input(const std::filesystem::path& path);

/// Whether a path leads to an object, and of which kind.
[[nodiscard]] std::optional<H5I_type_t> object_kind(hid_t location, const std::string& path);
/// The object at a path; not valid if the way there has an external link. From a file that is open
/// for writing, HDF5 would open the linked file for writing too.
[[nodiscard]] Id open_local(hid_t file, const std::string& path);
/// The names of a group's links.
[[nodiscard]] std::vector<std::string> children(hid_t group);
[[nodiscard]] std::vector<std::string> attribute_names(hid_t object);
/// The paths of all such links in a file.
[[nodiscard]] std::vector<std::string> links_of_kind(hid_t file, H5L_type_t kind);
/// "/a/b (2, 3)" for each dataset.
[[nodiscard]] std::vector<std::string> list_datasets(hid_t file);
/// The file that holds an object, which external links make differ from the one opened.
[[nodiscard]] std::filesystem::path file_of(hid_t object);
[[nodiscard]] std::string path_of(hid_t object);

[[nodiscard]] std::vector<Index> extents(hid_t space);
[[nodiscard]] std::vector<hsize_t> as_hsize(const std::vector<Index>& values);
[[nodiscard]] bool is_numeric(hid_t type);

/// Nothing if the attribute is absent or of another kind.
[[nodiscard]] std::vector<double> numeric_attribute(hid_t object, const std::string& name);
[[nodiscard]] std::optional<std::string> text_attribute(hid_t object, const std::string& name);
[[nodiscard]] std::vector<std::string> text_attributes(hid_t object, const std::string& name);
/// The entries of a short dataset of text; none if it is of another kind.
[[nodiscard]] std::vector<std::string> text_dataset(hid_t dataset);
/// Each replaces any attribute of that name.
void write_attribute(hid_t object, const std::string& name, const std::string& text);
void write_attribute(hid_t object, const std::string& name, int value);
void write_matlab_class(hid_t object, const std::string& name);

/// Makes h5py's LZF filter, number 32000, available.
void register_lzf();
inline constexpr H5Z_filter_t lzf_filter = 32000;

}  // namespace divfree::h5
