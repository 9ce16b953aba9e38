#pragma once

// Internal: a view of a file's metadata, for layouts.

#include <memory>

#include "divfree/io/hdf5/library.hpp"
#include "divfree/metadata/variable.hpp"

namespace divfree::layouts {

/// A group or dataset. One that does not exist is false, and has no children and no attributes.
class Node {
public:
  Node() = default;
  static Node open(const std::filesystem::path& file, const std::string& path = "/");

  explicit operator bool() const { return id_ != nullptr; }
  bool operator==(const Node& other) const { return path_ == other.path_; }
  [[nodiscard]] bool is_group() const { return id_ && H5Iget_type(*id_) == H5I_GROUP; }
  [[nodiscard]] bool is_dataset() const { return id_ && H5Iget_type(*id_) == H5I_DATASET; }
  /// Whether it is a dataset of numbers, and not of text or one of MATLAB's empty arrays.
  [[nodiscard]] bool has_numbers() const;
  [[nodiscard]] std::filesystem::path file() const { return id_ ? h5::file_of(*id_) : ""; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string name() const { return path_.substr(path_.rfind('/') + 1); }

  /// Finds another group or dataset, by a relative or an absolute path.
  [[nodiscard]] Node operator/(const std::string& path) const;
  [[nodiscard]] Node parent() const { return *this / ("/" + path_.substr(0, path_.rfind('/'))); }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] std::vector<Node> children() const;

  [[nodiscard]] std::vector<std::string> attribute_names() const;
  [[nodiscard]] bool has(const std::string& attribute) const;
  /// These are empty if the attribute is absent, or of another type.
  [[nodiscard]] std::string text(const std::string& attribute) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& attribute) const;
  /// Booleans count as numbers.
  [[nodiscard]] std::vector<double> numbers(const std::string& attribute) const;
  [[nodiscard]] double number(const std::string& attribute, double otherwise) const;

  [[nodiscard]] std::vector<Index> shape() const;
  [[nodiscard]] int rank() const { return static_cast<int>(shape().size()); }
  [[nodiscard]] Index size() const;
  /// The values along one axis from the first entry on; along the longest by default.
  [[nodiscard]] std::vector<double> line(std::optional<std::size_t> axis = {}) const;
  /// The entries of a dataset of text.
  [[nodiscard]] std::vector<std::string> strings() const;
  [[nodiscard]] std::vector<Node> scales(unsigned axis) const;
  /// Its name and attributes, for the core to interpret.
  [[nodiscard]] Variable variable() const;

private:
  Node(h5::Id id, std::string path, std::filesystem::path input);
  /// Whether it has the attribute.
  /// @throws Error if it has, but lies in a file that the input is not allowed to link to.
  [[nodiscard]] bool has_readable(const std::string& attribute) const;

  std::shared_ptr<const h5::Id> id_;
  std::string path_;
  std::filesystem::path input_;  ///< The input file through which this was reached.
};

[[nodiscard]] std::vector<Variable> variables_of(const std::vector<Node>& nodes);

}  // namespace divfree::layouts
