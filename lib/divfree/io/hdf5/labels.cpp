#include "divfree/io/hdf5/labels.hpp"

#include <H5DSpublic.h>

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
  if (H5Aexists(original, "DIMENSION_LIST") <= 0 || target.axes.find('p') != std::string::npos)
    return;
  std::string unused = model.axes;
  for (unsigned a = 0; a < target.axes.size(); ++a) {
    const char axis = target.axes[a];
    const std::size_t own = unused.find(axis);
    if (own != std::string::npos) unused[own] = ' ';
    const bool is_shared =
        axis != 'c' && own != std::string::npos && model.shape[own] == target.shape[a];
    std::vector<Id> scales = is_shared ? attachable_scales_of(original, own) : std::vector<Id>();
    if (scales.empty()) scales.push_back(placeholder(file, axis, target.shape[a]));
    for (const Id& scale : scales)
      StatusCheck::writing(target.path)(H5DSattach_scale(dataset, scale, a));
  }
}

}  // namespace divfree::h5
