#include "divfree/io/layouts/node.hpp"

#include "divfree/io/hdf5/link_root.hpp"
#include "divfree/io/hdf5/parts.hpp"
#include "divfree/io/hdf5/replace.hpp"
#include "divfree/io/hdf5/scale_paths.hpp"
#include "divfree/io/hdf5/whole_read.hpp"

namespace divfree::layouts {

using h5::Id;

Node::Node(Id id, std::string path, std::filesystem::path input) {
  if (!id.valid()) return;
  id_ = std::make_shared<const Id>(std::move(id));
  path_ = std::move(path);
  input_ = std::move(input);
}

Node Node::open(const std::filesystem::path& file, const std::string& path) {
  return {Id(H5Oopen(h5::open_input(file), path.c_str(), H5P_DEFAULT)), path, file};
}

bool Node::has_numbers() const {
  if (!is_dataset() || size() == 0 || has("MATLAB_empty") ||
      h5::text_attribute(*id_, "MATLAB_class") == "char")
    return false;
  const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(*id_)));
  return kind == H5T_FLOAT || kind == H5T_INTEGER || kind == H5T_ENUM || kind == H5T_COMPOUND;
}

Node Node::operator/(const std::string& path) const {
  if (!id_ || path.empty()) return {};
  std::string whole = (std::filesystem::path(path_) / path).lexically_normal().string();
  if (whole.starts_with("//")) whole.erase(0, 1);
  return {Id(H5Oopen(*id_, path.c_str(), H5P_DEFAULT)), whole, input_};
}

std::vector<std::string> Node::names() const {
  return is_group() ? h5::children(*id_) : std::vector<std::string>();
}

std::vector<Node> Node::children() const {
  std::vector<Node> nodes;
  for (const std::string& name : names()) {
    if (Node child = *this / name; child && child.path() != "/divfree")
      nodes.push_back(std::move(child));
  }
  return nodes;
}

std::vector<std::string> Node::attribute_names() const {
  return id_ ? h5::attribute_names(*id_) : std::vector<std::string>();
}

bool Node::has(const std::string& attribute) const {
  return id_ && H5Aexists(*id_, attribute.c_str()) > 0;
}

bool Node::has_readable(const std::string& attribute) const {
  if (!has(attribute)) return false;
  h5::require_within_link_root(file(), input_, path_);
  return true;
}

std::string Node::text(const std::string& attribute) const {
  const std::vector<std::string> all = texts(attribute);
  return all.size() == 1 ? all[0] : "";
}

std::vector<std::string> Node::texts(const std::string& attribute) const {
  return has_readable(attribute) ? h5::text_attributes(*id_, attribute)
                                 : std::vector<std::string>();
}

std::vector<double> Node::numbers(const std::string& attribute) const {
  return has_readable(attribute) ? h5::numeric_attribute(*id_, attribute) : std::vector<double>();
}

double Node::number(const std::string& attribute, double otherwise) const {
  const std::vector<double> all = numbers(attribute);
  return all.empty() ? otherwise : all[0];
}

std::vector<Index> Node::shape() const {
  return is_dataset() ? h5::extents(Id(H5Dget_space(*id_))) : std::vector<Index>();
}

Index Node::size() const {
  return is_dataset() ? H5Sget_simple_extent_npoints(Id(H5Dget_space(*id_))) : 0;
}

std::vector<double> Node::line(std::optional<std::size_t> axis) const {
  if (!has_numbers() || (axis > 0U && *axis >= shape().size())) return {};
  const StoredArray array = h5::inspect(*id_, input_, path_);
  h5::Box box{std::vector<Index>(array.shape.size()), std::vector<Index>(array.shape.size(), 1)};
  if (!array.shape.empty()) {
    const std::size_t a =
        axis.value_or(std::ranges::max_element(array.shape) - array.shape.begin());
    box.count[a] = array.shape[a];
  }
  std::vector<double> values = h5::read_whole(*id_, array, box);
  for (double& value : values) value = array.packing.apply(value);
  return values;
}

std::vector<std::string> Node::strings() const {
  if (!is_dataset() || has_numbers()) return {};
  static_cast<void>(h5::readable_parts(*id_, input_, path_));
  return h5::text_dataset(*id_);
}

std::vector<Node> Node::scales(unsigned axis) const {
  std::vector<Node> nodes;
  if (!is_dataset()) return nodes;
  for (Id& scale : h5::scales_of(*id_, axis)) {
    std::string path = h5::path_of_referenced(scale);
    nodes.push_back({std::move(scale), std::move(path), input_});
  }
  return nodes;
}

Variable Node::variable() const {
  return {name(), path_, shape(),
          [node = *this](const std::string& attribute) { return node.text(attribute); },
          [node = *this](const std::string& attribute) { return node.numbers(attribute); }};
}

std::vector<Variable> variables_of(const std::vector<Node>& nodes) {
  std::vector<Variable> variables;
  for (const Node& node : nodes) variables.push_back(node.variable());
  return variables;
}

}  // namespace divfree::layouts
