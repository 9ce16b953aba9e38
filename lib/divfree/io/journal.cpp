#include "divfree/io/journal.hpp"

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iomanip>

#include <fcntl.h>
#include <unistd.h>

#include "divfree/base/error.hpp"
#include "divfree/base/handle.hpp"
#include "divfree/base/session.hpp"

// A journal is text: the run's identity, and then checkpoints, each of which ends in "whole".

namespace divfree {
namespace {

namespace fs = std::filesystem;

void write_checkpoint(std::ofstream& file, const fs::path& path, const Checkpoint& checkpoint) {
  for (const double value : checkpoint.rows)
    file << "v " << std::bit_cast<std::uint64_t>(value) << ' ';
  for (const auto& [index, labels] : checkpoint.labels) {
    file << "\ncase " << index;
    for (const std::string& label : labels) file << " label " << std::quoted(label);
  }
  for (const std::size_t input : checkpoint.closed) file << "\nclosed " << input;
  file << "\nwhole\n";
  file.close();
  if (!file)
    fail("cannot write '{}': {}. Check the free space", path.string(), std::strerror(errno));
}

}  // namespace

RunIdentity identify_run(const std::string& options, const std::vector<fs::path>& inputs) {
  RunIdentity run{fmt::format("{} (version {})", options, version())};
  for (const fs::path& input : inputs) {
    std::error_code ignored;
    run.inputs += fmt::format("{} {} {}\n", input.string(), fs::file_size(input, ignored),
                              fs::last_write_time(input, ignored).time_since_epoch().count());
  }
  return run;
}

std::optional<Checkpoint> read_journal(const fs::path& path, const RunIdentity& run) {
  std::ifstream file(path);
  RunIdentity earlier;
  if (!(file >> std::quoted(earlier.options) >> std::quoted(earlier.inputs)) || file.eof())
    return std::nullopt;
  if (earlier.options != run.options) {
    refuse(
        "the interrupted run had other options: {}. Repeat those, or drop --resume to start again",
        earlier.options);
  }
  if (earlier.inputs != run.inputs)
    refuse("an input has changed since the interrupted run. Drop --resume to start again");
  Checkpoint all;
  Checkpoint latest;
  std::uint64_t number = 0;
  for (std::string word, text; file >> word;) {
    if (word == "v" && file >> number) latest.rows.push_back(std::bit_cast<double>(number));
    if (word == "closed" && file >> number) latest.closed.insert(number);
    if (word == "case" && file >> number) latest.labels[number].clear();
    if (word == "label" && file >> std::quoted(text)) latest.labels[number].push_back(text);
    if (word != "whole") continue;
    all.rows.insert(all.rows.end(), latest.rows.begin(), latest.rows.end());
    all.labels.merge(latest.labels);
    all.closed.merge(latest.closed);
    latest = {};
  }
  return all.rows.empty() ? std::nullopt : std::optional(all);
}

void start_journal(const fs::path& path, const RunIdentity& run, const Checkpoint& checkpoint) {
  std::ofstream file(path);
  file << std::quoted(run.options) << '\n' << std::quoted(run.inputs) << '\n';
  write_checkpoint(file, path, checkpoint);
}

void append_to_journal(const fs::path& path, const Checkpoint& checkpoint) {
  std::ofstream file(path, std::ios::app);
  write_checkpoint(file, path, checkpoint);
}

void sync_to_disk(const fs::path& path) {
  const Handle<int, ::close, -1> file(::open(path.c_str(), O_RDONLY));
  if ((fs::is_directory(path) ? syncfs(file) : fdatasync(file)) != 0)
    fail("cannot write '{}': {}. Check the free space", path.string(), std::strerror(errno));
}

}  // namespace divfree
