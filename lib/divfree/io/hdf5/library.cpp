#include "divfree/io/hdf5/library.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <functional>

#include <fmt/ranges.h>

#include "divfree/io/documents/view.hpp"
#include "divfree/io/foreign_format.hpp"
#include "divfree/io/results/write_failure.hpp"

namespace divfree::h5 {
namespace {

void start_library() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  register_lzf();
}

template <class Query>
std::string query_name(const Query& query, hid_t object) {
  std::string name(std::max<ssize_t>(query(object, nullptr, 0), 0), '\0');
  query(object, name.data(), name.size() + 1);
  return name;
}

/// Reads strings of variable length, or of fixed length with a padding of zeros or spaces.
std::vector<std::string> read_texts(hid_t type, hid_t space,
                                    const std::function<void(void*)>& read) {
  constexpr hssize_t most = 4096;
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  if (H5Tget_class(type) != H5T_STRING || count < 1 || count > most) return {};
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(pointers.data());
    for (const char* text : pointers) texts.emplace_back(text == nullptr ? "" : text);
    H5Dvlen_reclaim(type, space, H5P_DEFAULT, pointers.data());
    return texts;
  }
  constexpr std::size_t most_bytes = 1 << 26;
  const std::size_t size = H5Tget_size(type);
  if (count * size > most_bytes) return {};
  std::string all(count * size, '\0');
  read(all.data());
  for (hssize_t k = 0; k < count; ++k) {
    std::string& text = texts.emplace_back(all, k * size, size);
    text.resize(std::strlen(text.c_str()));
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return texts;
}

void write_scalar(hid_t object, const std::string& name, hid_t type, const void* value) {
  const StatusCheck check = StatusCheck::writing("attribute " + name);
  if (H5Aexists(object, name.c_str()) > 0) check(H5Adelete(object, name.c_str()));
  const Id attribute = check.own(
      H5Acreate2(object, name.c_str(), type, Id(H5Screate(H5S_SCALAR)), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute, type, value));
}

}  // namespace

std::string last_error() {
  std::string message;
  const auto innermost = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) -> herr_t {
    *static_cast<std::string*>(text) = error->desc;
    return 1;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &message);
  // HDF5 gives a long record of a failed system call, of which only the reason helps the user.
  const std::string_view marker = "error message = '";
  const std::size_t at = message.find(marker);
  if (at == std::string::npos) return message;
  message.erase(0, at + marker.size());
  return message.substr(0, message.find('\''));
}

void refuse_newer_format(const std::string& cause, const std::string& what) {
  if (cause.find("version") == std::string::npos) return;
  refuse(
      "{} is damaged, or in a newer format than HDF5 {}.{} can read ({}). Save it again without "
      "libver='latest', or build divfree against a newer HDF5",
      what, H5_VERS_MAJOR, H5_VERS_MINOR, cause);
}

StatusCheck StatusCheck::reading(const std::string& what) { return {what, false}; }

StatusCheck StatusCheck::writing(const std::string& what) { return {what, true}; }

void StatusCheck::raise() const {
  const std::string cause = last_error();
  if (writing_) fail_to_write(what_, cause);
  refuse("cannot read {}: {}. The file may be damaged; copy or save it again", what_, cause);
}

Id open_input(const std::filesystem::path& path) {
  start_library();
  const std::string name = path.string();
  std::error_code ignored;
  const auto status = std::filesystem::status(path, ignored);
  if (status.type() == std::filesystem::file_type::not_found) {
    refuse("there is no file '{}'. Check the path", name);
  }
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    refuse(
        "'{}' is not a regular file. Name an HDF5 file, which `python -m divfree convert` makes of "
        "a Zarr store or an OpenFOAM case",
        name);
  }
  if (!std::ifstream(path)) {
    refuse("cannot open '{}': {}. Check its permissions", name, std::strerror(errno));
  }
  if (documents::is_document(path)) return documents::open_view(path);
  Id file(H5Fopen(name.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (file.valid()) return file;
  const std::string cause = last_error();
  if (cause.starts_with("truncated")) {
    refuse("'{}' is truncated: it is shorter than its header says. Copy or save it again", name);
  }
  if (cause.starts_with("file signature not found")) refuse_foreign_format(path);
  refuse_newer_format(cause, "'" + name + "'");
  refuse("cannot open '{}': {}. Close any program that is writing it, or copy or save it again",
         name, cause);
}

std::optional<H5I_type_t> object_kind(hid_t location, const std::string& path) {
  const Id object(H5Oopen(location, path.c_str(), H5P_DEFAULT));
  if (!object.valid()) return std::nullopt;
  return H5Iget_type(object);
}

Id open_local(hid_t file, const std::string& path) {
  const Id access(H5Pcreate(H5P_LINK_ACCESS));
  const H5L_elink_traverse_t stop = [](auto... /*link*/) -> herr_t { return -1; };
  H5Pset_elink_cb(access, stop, nullptr);
  return Id(H5Oopen(file, path.c_str(), access));
}

std::vector<std::string> children(hid_t group) {
  std::vector<std::string> names;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  StatusCheck::reading(path_of(group))(
      H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names));
  return names;
}

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto keep = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  // If the order of creation was not tracked, HDF5 gives the order in the object's header.
  if (H5Aiterate2(object, H5_INDEX_CRT_ORDER, H5_ITER_INC, nullptr, keep, &names) < 0) {
    H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names);
  }
  return names;
}

std::vector<std::string> links_of_kind(hid_t file, H5L_type_t kind) {
  using Search = std::pair<H5L_type_t, std::vector<std::string>>;
  Search search{kind, {}};
  const auto keep = [](hid_t /*root*/, const char* name, const H5L_info_t* link, void* state) {
    auto& [wanted, paths] = *static_cast<Search*>(state);
    if (link->type == wanted) paths.push_back(std::string("/") + name);
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep, &search);
  return search.second;
}

std::vector<std::string> list_datasets(hid_t file) {
  std::vector<std::string> lines;
  const auto keep = [](hid_t root, const char* name, const H5L_info_t* /*link*/, void* list) {
    const Id dataset(H5Dopen2(root, name, H5P_DEFAULT));
    if (dataset.valid()) {
      static_cast<std::vector<std::string>*>(list)->push_back(
          fmt::format("/{} ({})", name, fmt::join(extents(Id(H5Dget_space(dataset))), ", ")));
    }
    return 0;
  };
  H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, keep, &lines);
  return lines;
}

std::filesystem::path file_of(hid_t object) {
  return documents::file_behind(query_name(H5Fget_name, object));
}
std::string path_of(hid_t object) { return query_name(H5Iget_name, object); }

std::vector<Index> extents(hid_t space) {
  std::vector<hsize_t> sizes(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

std::vector<hsize_t> as_hsize(const std::vector<Index>& values) {
  return {values.begin(), values.end()};
}

bool is_numeric(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  return kind == H5T_FLOAT || kind == H5T_INTEGER;
}

std::vector<double> numeric_attribute(hid_t object, const std::string& name) {
  const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Id type(H5Aget_type(attribute));
  if (!is_numeric(type) && H5Tget_class(type) != H5T_ENUM) return {};
  std::vector<double> values(H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))));
  if (!values.empty()) {
    StatusCheck::reading("attribute " + name)(H5Aread(attribute, H5T_NATIVE_DOUBLE, values.data()));
  }
  return values;
}

std::vector<std::string> text_attributes(hid_t object, const std::string& name) {
  const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (!attribute.valid()) return {};
  const Id type(H5Aget_type(attribute));
  return read_texts(type, Id(H5Aget_space(attribute)), [&](void* buffer) {
    StatusCheck::reading("attribute " + name)(H5Aread(attribute, type, buffer));
  });
}

std::optional<std::string> text_attribute(hid_t object, const std::string& name) {
  const std::vector<std::string> texts = text_attributes(object, name);
  return texts.size() == 1 ? std::optional(texts[0]) : std::nullopt;
}

std::vector<std::string> text_dataset(hid_t dataset) {
  const Id type(H5Dget_type(dataset));
  return read_texts(type, Id(H5Dget_space(dataset)), [&](void* buffer) {
    StatusCheck::reading(path_of(dataset))(
        H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer));
  });
}

void write_attribute(hid_t object, const std::string& name, const std::string& text) {
  const Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, H5T_VARIABLE);
  H5Tset_cset(type, H5T_CSET_UTF8);
  const char* characters = text.c_str();
  write_scalar(object, name, type, &characters);
}

void write_attribute(hid_t object, const std::string& name, int value) {
  write_scalar(object, name, H5T_NATIVE_INT, &value);
}

void write_matlab_class(hid_t object, const std::string& name) {
  const Id type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, name.size());
  write_scalar(object, "MATLAB_class", type, name.data());
}

}  // namespace divfree::h5
