#pragma once

// This internal header wraps HDF5's C interface with owned identifiers and exceptions.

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

/// Returns HDF5's message for its last failure.
[[nodiscard]] std::string last_error();

/// @throws Error if `cause` says that this HDF5 is too old for `what`.
void refuse_newer_format(const std::string& cause, const std::string& what);

/// Checks the statuses of HDF5 calls that read or write one thing. A negative status throws an
/// Error that names that thing.
class StatusCheck {
public:
  static StatusCheck reading(const std::string& what);
  static StatusCheck writing(const std::string& what);

  template <class Status>
  Status operator()(Status status) const {
    if (status < 0) raise();
    return status;
  }
  [[nodiscard]] Id own(hid_t id) const { return Id((*this)(id)); }

private:
  StatusCheck(std::string what, bool writing) : what_(std::move(what)), writing_(writing) {}
  [[noreturn]] void raise() const;

  std::string what_;
  bool writing_;
};

/// Opens a file for reading.
/// @throws Error naming the cause: missing, not HDF5, truncated or locked.
[[nodiscard]] Id open_input(const std::filesystem::path& path);

/// Returns the kind of the object at a path, or nothing if there is no object.
[[nodiscard]] std::optional<H5I_type_t> object_kind(hid_t location, const std::string& path);
/// Opens the object at a path. The result is not valid if the path crosses an external link: from a
/// file that is open for writing, HDF5 would open the linked file for writing too.
[[nodiscard]] Id open_local(hid_t file, const std::string& path);
/// The names of a group's links.
[[nodiscard]] std::vector<std::string> children(hid_t group);
[[nodiscard]] std::vector<std::string> attribute_names(hid_t object);
/// Returns the paths of all links of one kind in a file.
[[nodiscard]] std::vector<std::string> links_of_kind(hid_t file, H5L_type_t kind);
/// Returns the path and shape of each dataset, as in "/a/b (2, 3)".
[[nodiscard]] std::vector<std::string> list_datasets(hid_t file);
/// Returns the file that holds an object. After an external link, that is not the file that was
/// opened.
[[nodiscard]] std::filesystem::path file_of(hid_t object);
[[nodiscard]] std::string path_of(hid_t object);

[[nodiscard]] std::vector<Index> extents(hid_t space);
[[nodiscard]] std::vector<hsize_t> as_hsize(const std::vector<Index>& values);
[[nodiscard]] bool is_numeric(hid_t type);

/// These three functions return nothing if the attribute is absent or of another kind.
[[nodiscard]] std::vector<double> numeric_attribute(hid_t object, const std::string& name);
[[nodiscard]] std::optional<std::string> text_attribute(hid_t object, const std::string& name);
[[nodiscard]] std::vector<std::string> text_attributes(hid_t object, const std::string& name);
/// Returns the entries of a short dataset of text, or none if the dataset is of another kind.
[[nodiscard]] std::vector<std::string> text_dataset(hid_t dataset);
/// These functions replace any existing attribute of the same name.
void write_attribute(hid_t object, const std::string& name, const std::string& text);
void write_attribute(hid_t object, const std::string& name, int value);
void write_matlab_class(hid_t object, const std::string& name);

/// Makes h5py's LZF filter, number 32000, available.
void register_lzf();
inline constexpr H5Z_filter_t lzf_filter = 32000;

}  // namespace divfree::h5
