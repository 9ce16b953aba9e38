#include "divfree/io/hdf5/labels.hpp"

#include <functional>

#include <H5DSpublic.h>

#include "divfree/io/hdf5/excerpt.hpp"
#include "divfree/io/hdf5/replace.hpp"

namespace divfree::h5 {
namespace {

/// Returns a dimension scale that has no coordinates, in the form that netCDF writes.
Id placeholder(hid_t file, char axis, Index extent) {
  const std::string path = fmt::format("/divfree_{}{}", axis, extent);
  if (Id earlier = open_local(file, path); earlier.valid()) return earlier;
  Id scale = create_dataset(file, {.path = path, .shape = {extent}, .type = NumberType::float32});
  const std::string name =
      fmt::format("This is a netCDF dimension but not a netCDF variable.{:10}", extent);
  StatusCheck::writing(path)(H5DSset_scale(scale, name.c_str()));
  return scale;
}

/// Each axis of `target` gets the scales of the first unused axis of `original` that has its
/// letter, if the extents agree. `scales_along` returns those scales, which must lie in `file`.
void attach_scales(hid_t file, const StoredArray& target, hid_t original, std::string unused,
                   const std::vector<Index>& shape,
                   const std::function<std::vector<Id>(unsigned)>& scales_along) {
  if (H5Aexists(original, "DIMENSION_LIST") <= 0 || target.axes.find('p') != std::string::npos)
    return;
  const Id dataset(H5Dopen2(file, target.path.c_str(), H5P_DEFAULT));
  for (unsigned a = 0; a < target.axes.size(); ++a) {
    const char axis = target.axes[a];
    const std::size_t own = unused.find(axis);
    if (own != std::string::npos) unused[own] = ' ';
    const bool is_shared = axis != 'c' && own != std::string::npos && shape[own] == target.shape[a];
    std::vector<Id> scales = is_shared ? scales_along(own) : std::vector<Id>();
    if (scales.empty()) scales.push_back(placeholder(file, axis, target.shape[a]));
    for (const Id& scale : scales)
      StatusCheck::writing(target.path)(H5DSattach_scale(dataset, scale, a));
  }
}

}  // namespace

void label_like(hid_t file, const StoredArray& target, const StoredArray& model) {
  const Id dataset(H5Dopen2(file, target.path.c_str(), H5P_DEFAULT));
  const Id original = open_local(file, model.path);
  if (H5Iget_type(original) != H5I_DATASET) return;
  if (H5Aexists(original, "MATLAB_class") > 0) {
    write_matlab_class(dataset, "double");
    for (auto group = std::filesystem::path(target.path).parent_path(); group != "/";
         group = group.parent_path())
      write_matlab_class(Id(H5Gopen2(file, group.c_str(), H5P_DEFAULT)), "struct");
  }
  attach_scales(file, target, original, model.axes, model.shape,
                [&](unsigned axis) { return attachable_scales_of(original, axis); });
}

void label_like_excerpt(hid_t file, const StoredArray& target, const StoredArray& model,
                        const Box& box) {
  const Id original = open(model);
  attach_scales(file, target, original, model.axes, box.count, [&](unsigned axis) {
    return copy_scales_of(original, axis, {box.start[axis], box.start[axis] + box.count[axis]},
                          file);
  });
}

}  // namespace divfree::h5
