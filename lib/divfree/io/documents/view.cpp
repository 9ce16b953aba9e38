#include "divfree/io/documents/view.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "divfree/io/hdf5/replace.hpp"

namespace divfree::documents {
namespace {

namespace fs = std::filesystem;
using h5::Id;

/// HDF5 wants a name that no file has, and none can lie below a regular file.
constexpr const char* view_name = "view";

/// What is kept of every document. The programs open each input many times.
struct Surveyed {
  Contents contents;
  /// The sizes and times of its files when it was surveyed.
  std::string stamp;
  std::map<std::string, Array> by_path;
  std::vector<char> view;
};

/// What is kept of the few documents that are being read.
struct Opened {
  std::shared_ptr<Document> document;
  /// The dataset and step that were read last, since a large frame is read in several boxes.
  std::pair<std::string, Index> last_read;
  std::vector<double> values;
};

/// A file's absolute path and the one that was given, since messages and other paths use that.
using Key = std::pair<fs::path, fs::path>;
std::map<Key, Surveyed> surveyed;
std::deque<std::pair<Key, Opened>> opened;

Key key_of(const fs::path& file) { return {fs::absolute(file), file}; }

Opened& open(const fs::path& file) {
  constexpr std::size_t most = 4;  // A field and its companions, or neighbours in a series.
  const auto found = std::ranges::find(opened, key_of(file), &std::pair<Key, Opened>::first);
  if (found != opened.end()) return found->second;
  if (opened.size() == most) opened.pop_front();
  Opened entry{.document = in_file(file, [&] { return open_document(file); })};
  return opened.emplace_back(key_of(file), std::move(entry)).second;
}

std::string stamp_of(const fs::path& file, std::vector<fs::path> parts) {
  std::string stamp;
  parts.push_back(file);
  for (const fs::path& part : parts) {
    std::error_code ignored;
    stamp += fmt::format("{} {} ", fs::file_size(part, ignored),
                         fs::last_write_time(part, ignored).time_since_epoch().count());
  }
  return stamp;
}

std::map<std::string, Array> assign_paths(const std::vector<Array>& arrays) {
  std::map<std::string, Array> by_path;
  for (const Array& array : arrays) {
    std::string name = array.name;
    std::ranges::replace(name, '/', '_');
    if (name == "." || name == "..") name = "_";
    const bool is_taken = std::ranges::count(arrays, array.name, &Array::name) > 1 ||
                          name == view_times || name == "divfree" || name == "PointData" ||
                          name == "CellData";
    std::string path = is_taken ? fmt::format("/{}/{}", group_of(array.centre), name) : '/' + name;
    while (!by_path.emplace(path, array).second) path += '_';
  }
  return by_path;
}

Id in_memory() {
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, 1 << 14, false);
  return access;
}

void add_dataset(hid_t file, const std::string& path, const Array& array,
                 const Contents& contents) {
  std::string axes = array.varies ? "tp" : "p";
  std::vector<Index> shape{contents.mesh.rows(array.centre)};
  if (array.varies) shape.insert(shape.begin(), contents.steps);
  if (array.components > 1) {
    axes += 'c';
    shape.push_back(array.components);
  }
  const hid_t type = array.type == NumberType::integer   ? H5T_NATIVE_INT64
                     : array.type == NumberType::float64 ? H5T_NATIVE_DOUBLE
                                                         : H5T_NATIVE_FLOAT;
  const Id space(
      H5Screate_simple(static_cast<int>(shape.size()), h5::as_hsize(shape).data(), nullptr));
  const Id dataset = h5::StatusCheck::reading(path).own(H5Dcreate2(
      file, path.c_str(), type, space, h5::with_parent_groups(), H5P_DEFAULT, H5P_DEFAULT));
  h5::write_attribute(dataset, "group", group_of(array.centre));
  h5::write_attribute(dataset, "axes", axes);
}

void add_record(hid_t file, const std::map<std::string, std::string>& record) {
  const Id group(H5Gcreate2(file, "divfree", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  for (const auto& [key, text] : record) {
    if (key == "format_version") {
      h5::write_attribute(group, key, static_cast<int>(std::strtol(text.c_str(), nullptr, 10)));
    } else if (!key.empty()) {
      h5::write_attribute(group, key, text);
    }
  }
}

std::vector<char> make_view(const fs::path& file, const Surveyed& entry) {
  const Contents& contents = entry.contents;
  const h5::StatusCheck check = h5::StatusCheck::reading("'" + file.string() + "'");
  const Id view =
      check.own(H5Fcreate((file / "new").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, in_memory()));
  for (const auto& [path, array] : entry.by_path) add_dataset(view, path, array, contents);
  if (!contents.times.empty()) {
    const StoredArray times{.path = view_times, .shape = {std::ssize(contents.times)}};
    h5::write_box(h5::create_dataset(view, times), times, {{0}, times.shape}, contents.times);
  }
  if (contents.record.contains("format_version")) add_record(view, contents.record);
  check(H5Fflush(view, H5F_SCOPE_LOCAL));
  std::vector<char> image(check(H5Fget_file_image(view, nullptr, 0)));
  check(H5Fget_file_image(view, image.data(), image.size()));
  return image;
}

Surveyed& survey(const fs::path& file) {
  const Key key = key_of(file);
  if (const auto found = surveyed.find(key); found != surveyed.end()) return found->second;
  std::erase_if(opened, [&](const auto& entry) { return entry.first == key; });
  const std::shared_ptr<Document> document = document_of(file);
  Surveyed entry{.contents = in_file(file, [&] { return document->survey(); })};
  entry.stamp = stamp_of(file, entry.contents.files);
  entry.by_path = assign_paths(entry.contents.arrays);
  entry.view = make_view(file, entry);
  return surveyed[key] = std::move(entry);
}

const std::vector<double>& read_step(const StoredArray& stored, const Array& array, Index step) {
  Opened& entry = open(stored.file);
  if (entry.last_read != std::pair(stored.path, step)) {
    entry.values = in_file(stored.file, [&] { return entry.document->read(array, step); });
    entry.last_read = {stored.path, step};
  }
  return entry.values;
}

}  // namespace

Id open_view(const fs::path& file) {
  const auto known = surveyed.find(key_of(file));
  if (known != surveyed.end() &&
      known->second.stamp != stamp_of(file, known->second.contents.files))
    surveyed.erase(known);
  std::vector<char>& view = survey(file).view;
  const Id access = in_memory();
  H5Pset_file_image(access, view.data(), view.size());
  return h5::StatusCheck::reading("'" + file.string() + "'")
      .own(H5Fopen((file / view_name).c_str(), H5F_ACC_RDONLY, access));
}

fs::path file_behind(const fs::path& name) {
  return name.filename() == view_name && is_document(name.parent_path()) ? name.parent_path()
                                                                         : name;
}

template <class Value>
bool read_from_view(const StoredArray& stored, const h5::Box& box, std::span<Value> values) {
  const Array* array = is_document(stored.file) ? array_at(stored.file, stored.path) : nullptr;
  if (array == nullptr) return false;
  std::size_t axis = 0;
  const auto next_range = [&](bool is_stored) {
    if (!is_stored) return Range{0, 1};
    ++axis;
    return Range{box.start[axis - 1], box.start[axis - 1] + box.count[axis - 1]};
  };
  const Range steps = next_range(array->varies);
  const Range rows = next_range(true);
  const Range channels = next_range(array->components > 1);
  auto to = values.begin();
  for (Index step = steps.begin; step < steps.end; ++step) {
    const std::vector<double>& all = read_step(stored, *array, step);
    for (Index row = rows.begin; row < rows.end; ++row)
      to = std::copy_n(&all[row * array->components + channels.begin], channels.size(), to);
  }
  return true;
}

template bool read_from_view(const StoredArray&, const h5::Box&, std::span<float>);
template bool read_from_view(const StoredArray&, const h5::Box&, std::span<double>);

const Contents& contents_of(const fs::path& file) { return survey(file).contents; }

const Array* array_at(const fs::path& file, const std::string& path) {
  const std::map<std::string, Array>& arrays = survey(file).by_path;
  const auto found = arrays.find(path);
  return found == arrays.end() ? nullptr : &found->second;
}

std::optional<std::string> path_in_view(const fs::path& file, const std::string& path) {
  std::vector<std::string> found;
  for (const auto& [own, array] : survey(file).by_path) {
    if (path == '/' + array.name ||
        path == fmt::format("/{}/{}", group_of(array.centre), array.name))
      found.push_back(own);
  }
  return found.size() == 1 ? std::optional(found[0]) : std::nullopt;
}

std::shared_ptr<Document> document_of(const fs::path& file) { return open(file).document; }

void require_same_numbering(const fs::path& a, const fs::path& b) {
  if (a == b || !is_document(a) || !is_document(b) ||
      contents_of(a).mesh.numbering == contents_of(b).mesh.numbering)
    return;
  refuse(
      "'{}' and '{}' have different cells, or number them or their nodes differently, so their "
      "values do not pair up. Save both on one mesh, in the same pieces",
      a.string(), b.string());
}

}  // namespace divfree::documents
