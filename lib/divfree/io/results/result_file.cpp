#include "divfree/io/results/result_file.hpp"

#include <set>

#include "divfree/base/session.hpp"
#include "divfree/io/hdf5/excerpt.hpp"
#include "divfree/io/hdf5/labels.hpp"
#include "divfree/io/hdf5/replace.hpp"
#include "divfree/io/results/compression.hpp"
#include "divfree/io/results/document_result.hpp"
#include "divfree/io/results/file_copy.hpp"
#include "divfree/io/results/output_names.hpp"
#include "divfree/io/results/record.hpp"

namespace divfree {
namespace {

namespace fs = std::filesystem;
using h5::Id;
using h5::StatusCheck;

StatusCheck writing(const fs::path& path) {
  return StatusCheck::writing("'" + path.string() + "'");
}

void close_file(Id& file, const fs::path& path) { writing(path)(H5Fclose(file.take())); }

Id create_file(const fs::path& path) {
  return writing(path).own(
      H5Fcreate(path.c_str(), H5F_ACC_TRUNC, h5::ordered_properties(H5P_FILE_CREATE), H5P_DEFAULT));
}

Id open_for_writing(const fs::path& path, hid_t access = H5P_DEFAULT) {
  return writing(path).own(H5Fopen(path.c_str(), H5F_ACC_RDWR, access));
}

void write_record(hid_t file, const ResultPlan& plan) {
  const StatusCheck check = StatusCheck::writing("/divfree");
  if (H5Lexists(file, "/divfree", H5P_DEFAULT) > 0) check(H5Ldelete(file, "/divfree", H5P_DEFAULT));
  const Id group = check.own(H5Gcreate2(file, "/divfree", H5P_DEFAULT,
                                        h5::ordered_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
  h5::write_attribute(group, "format_version", record_format);
  h5::write_attribute(group, "version", std::string(version()));
  for (const auto& [name, value] : plan.record) h5::write_attribute(group, name, value);
  hsize_t header = 0;
  H5Pget_userblock(Id(H5Fget_create_plist(file)), &header);
  if (header == 0) return;
  // To MATLAB the record is a struct, which hdf5storage cannot read unless it has a member.
  h5::write_matlab_class(group, "struct");
  const StoredArray member{
      .path = "/divfree/format_version", .shape = {1, 1}, .type = NumberType::float64};
  const Id dataset = h5::create_dataset(file, member);
  h5::write_box(dataset, member, {{0, 0}, member.shape}, std::vector<double>{record_format});
  h5::write_matlab_class(dataset, "double");
}

/// The part of the input's field that has the same frames as a new dataset.
h5::Box frames_of_model(const ResultPlan& plan, const StoredField& stored,
                        const StoredArray& model) {
  const Index sample = stored.first.sample;
  h5::Box box;
  for (Range entries : model.box_of_samples({sample, sample + stored.arrays[0].extent('n')})) {
    if (model.axes[box.start.size()] == 't') entries = plan.steps;
    box.start.push_back(entries.begin);
    box.count.push_back(entries.size());
  }
  return box;
}

/// A plain file gets each field's dimension scales, and the other coordinates that were named.
void write_coordinates(hid_t file, const ResultPlan& plan) {
  for (const auto& [stored, source] : plan.fields) {
    for (std::size_t k = 0; source && k < stored.arrays.size(); ++k) {
      const StoredArray& array = stored.arrays[k];
      h5::Box box{{}, array.shape};
      const Index sample = stored.first.sample;
      for (const Range entries : source->arrays[k].box_of_samples({sample, sample + 1})) {
        const bool is_time = array.axes[box.start.size()] == 't';
        box.start.push_back(is_time ? stored.first.time - source->first.time : entries.begin);
      }
      const Id target(H5Dopen2(file, array.path.c_str(), H5P_DEFAULT));
      h5::copy_dataset_attributes(source->arrays[k], target, array);
      h5::drop_valid_range(target);
      h5::copy_scales(h5::open(source->arrays[k]), box, target, file);
    }
    for (const StoredArray& array : stored.arrays) {
      const auto model = plan.models.find(array.path);
      if (model == plan.models.end()) continue;
      h5::label_like_excerpt(file, array, model->second,
                             frames_of_model(plan, stored, model->second));
    }
  }
  for (const auto& [path, start, count] : plan.extras) {
    if (h5::object_kind(file, path)) continue;
    const Id source = h5::open({.file = plan.input, .path = path});
    const std::vector<Index> shape = h5::extents(Id(H5Dget_space(source)));
    const h5::Box box =
        count.empty() ? h5::Box{std::vector<Index>(shape.size()), shape} : h5::Box{start, count};
    h5::copy_scales(source, box, h5::copy_excerpt(source, path, box, file), file);
  }
}

/// Calls work(target, source or null) for each dataset of a plan.
void for_each_array(const ResultPlan& plan,
                    const std::function<void(const StoredArray&, const StoredArray*)>& work) {
  for (const ResultField& field : plan.fields) {
    for (std::size_t k = 0; k < field.stored.arrays.size(); ++k) {
      work(field.stored.arrays[k], field.source ? &field.source->arrays[k] : nullptr);
    }
  }
}

/// Returns the input's datasets whose copies the result can simply overwrite.
std::set<const StoredArray*> overwritable_sources(const ResultPlan& plan) {
  std::set<const StoredArray*> sources;
  for_each_array(plan, [&](const StoredArray& target, const StoredArray* source) {
    if (source != nullptr && h5::is_overwritable(*source, target.type)) sources.insert(source);
  });
  return sources;
}

/// The bytes of the input that hold nothing but values which the result writes anew.
std::vector<Range> rewritten_bytes(const std::set<const StoredArray*>& overwritable) {
  std::vector<Range> ranges;
  for (const StoredArray* source : overwritable) {
    if (!source->chunk.empty()) continue;
    const Id dataset = h5::open(*source);
    const auto first = static_cast<Index>(H5Dget_offset(dataset));
    ranges.push_back({first, first + static_cast<Index>(H5Dget_storage_size(dataset))});
  }
  return ranges;
}

/// A copy of the input, ready for the plan's fields to be written into it.
Id prepare_copy(const ResultPlan& plan, const fs::path& path) {
  const Id input = h5::open_input(plan.input);  // The many openings below then share one cache.
  const std::set<const StoredArray*> overwritable = overwritable_sources(plan);
  // A byte copy keeps what HDF5's own copy drops or breaks: MATLAB's header, netCDF's references.
  copy_all_but(rewritten_bytes(overwritable), plan.input, path);
  Id file = open_for_writing(path);
  write_record(file, plan);
  {
    std::vector<h5::Succession> successions;
    for_each_array(plan, [&](const StoredArray& target, const StoredArray* source) {
      if (source == nullptr) {
        h5::clear_path(file, plan.input, target.path);
        h5::create_dataset(file, target);
      } else if (!overwritable.contains(source)) {
        h5::replace_dataset(file, *source, target, successions);
      }
    });
    h5::relink(file, successions);
  }
  for_each_array(plan, [&](const StoredArray& target, const StoredArray* /*source*/) {
    h5::drop_valid_range(Id(H5Dopen2(file, target.path.c_str(), H5P_DEFAULT)));
    if (plan.models.contains(target.path))
      h5::label_like(file, target, plan.models.at(target.path));
  });
  return file;
}

Id prepare_new_file(const ResultPlan& plan, const fs::path& path) {
  Id file = create_file(path);
  write_record(file, plan);
  for_each_array(plan, [&](const StoredArray& target, const StoredArray* /*source*/) {
    h5::create_dataset(file, target);
  });
  if (plan.plain) write_coordinates(file, plan);
  return file;
}

void require_free_record(const fs::path& input) {
  const Id record(H5Oopen(h5::open_input(input), "/divfree", H5P_DEFAULT));
  if (record.valid() && H5Aexists(record, "format_version") <= 0) {
    refuse("'{}' has a /divfree of its own, where the result records its settings. Rename it",
           input.string());
  }
}

/// Checks the result's name, and prepares for an input that is not HDF5.
std::unique_ptr<const DocumentResult> begin_result(const Comm& world, const ResultPlan& plan,
                                                   PendingOutputs& outputs) {
  world.on_root([&] { require_result_extension(plan.input, plan.output, plan.plain); });
  return documents::is_document(plan.input) ? std::make_unique<DocumentResult>(world, plan, outputs)
                                            : nullptr;
}

}  // namespace

struct ResultFile::Open {
  Id file;
};

ResultFile::ResultFile(const Comm& world, ResultPlan plan, PendingOutputs& outputs)
    : comm_(world),
      plan_(std::move(plan)),
      document_(begin_result(world, plan_, outputs)),
      partial_(outputs.add_file(plan_.output, plan_.overwrite)) {
  world.on_root([&] { require_free_record(plan_.input); });
  bool compressed = false;
  std::set<std::string> paths;
  for_each_array(plan_, [&](const StoredArray& target, const StoredArray* /*source*/) {
    compressed = compressed || target.filtered;
    if (!paths.insert(target.path).second) {
      refuse("{} would be written twice. With --each, name it without a leading /", target.path);
    }
  });
  // A copy of a document keeps all that belongs to the selected steps.
  if (document_) plan_.plain = false;
  if (document_ || (compressed && !plan_.plain))
    scratch_ = outputs.add_scratch(plan_.output.string() + ".raw");
}

ResultFile::ResultFile(ResultFile&&) noexcept = default;
ResultFile& ResultFile::operator=(ResultFile&&) noexcept = default;
ResultFile::~ResultFile() = default;

std::vector<fs::path> ResultFile::files() const {
  std::vector<fs::path> names = document_ ? document_->parts() : std::vector<fs::path>();
  names.push_back(plan_.output);
  return names;
}

const fs::path& ResultFile::written_path() const { return scratch_.empty() ? partial_ : scratch_; }

void ResultFile::lay_out() const {
  const bool is_copy = !plan_.plain && scratch_.empty();
  Id file = is_copy ? prepare_copy(plan_, partial_) : prepare_new_file(plan_, written_path());
  close_file(file, written_path());
  reserve_space(written_path());
}

void ResultFile::open(Comm comm, bool is_laid_out) {
  comm_ = std::move(comm);
  if (!is_laid_out) comm_.on_root([&] { lay_out(); });
  open_ = std::make_unique<Open>();
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  if (comm_.size() > 1) H5Pset_fapl_mpio(access, comm_.raw(), MPI_INFO_NULL);
  // A killed writer leaves the newer formats marked as open. This is how h5clear resets that.
  hbool_t clears = is_laid_out;
  H5Pset(access, "clear_status_flags", &clears);
  comm_.fail_together([&] { open_->file = open_for_writing(written_path(), access); });
}

void ResultFile::flush() {
  if (!open_ || !open_->file.valid()) {
    comm_.on_root([&] { sync_to_disk(partial_); });
    return;
  }
  comm_.fail_together([&] {
    writing(plan_.output)(H5Fflush(open_->file, H5F_SCOPE_LOCAL));
    sync_to_disk(written_path());
  });
}

void ResultFile::attach(FrameWriter& writer, std::size_t array) const {
  writer.attach(array, open_->file, plan_.output);
}

void ResultFile::compress() const {
  comm_.on_root([&] {
    Id file = prepare_copy(plan_, partial_);
    close_file(file, plan_.output);
  });
  std::vector<StoredArray> targets;
  for_each_array(plan_, [&](const StoredArray& target, const StoredArray* /*source*/) {
    targets.emplace_back(target).file = plan_.output;
  });
  compress_into(comm_, scratch_, partial_, targets);
}

void ResultFile::close() {
  comm_.fail_together([&] { close_file(open_->file, plan_.output); });
  if (document_) {
    document_->write(comm_, plan_, scratch_, partial_);
  } else if (!scratch_.empty()) {
    compress();
  }
}

void ResultFile::drop_scratch() const {
  if (!scratch_.empty()) fs::remove(scratch_);
}

}  // namespace divfree
