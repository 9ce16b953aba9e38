#include "divfree/run/journal.hpp"

#include <fstream>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "divfree/base/error.hpp"
#include "divfree/base/session.hpp"
#include "divfree/io/results/write_failure.hpp"

// A journal is text. It begins with the run's identity, and checkpoints follow. Each has its rows
// as whole numbers with a "v" before each, and ends in a line with "whole" and a checksum, so that
// one which a kill cut short is known.

namespace divfree {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view end_mark = "\nwhole ";

/// The FNV-1a hash. It starts from the checkpoint's place in the file, so that a gap before it
/// shows too.
std::string checksum(std::string_view text, std::uint64_t offset) {
  std::uint64_t sum = 0xcbf29ce484222325 + offset;
  for (const unsigned char c : text) sum = (sum ^ c) * 0x100000001b3;
  return std::to_string(sum);
}

std::string to_text(const Checkpoint& checkpoint) {
  std::ostringstream text;
  for (const std::uint64_t word : checkpoint.rows) text << "v " << word << ' ';
  for (const std::size_t input : checkpoint.closed) text << "\nclosed " << input;
  if (checkpoint.is_finished) text << "\nfinished";
  return text.str();
}

void add_from_text(const std::string& text, Checkpoint& all) {
  std::istringstream words(text);
  std::uint64_t number = 0;
  for (std::string word; words >> word;) {
    if (word == "v" && words >> number) all.rows.push_back(number);
    if (word == "closed" && words >> number) all.closed.insert(number);
    if (word == "finished") all.is_finished = true;
  }
}

void write_checkpoint(std::ofstream& file, const fs::path& path, const Checkpoint& checkpoint) {
  const std::string text = to_text(checkpoint);
  const std::string sum = checksum(text, file.tellp());
  file << text << end_mark << sum << '\n';
  file.close();
  if (!file) fail_to_write(path);
}

}  // namespace

std::string RunIdentity::fingerprint() const { return checksum(options + '\n' + inputs, 0); }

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
  file.ignore();
  const std::uint64_t offset = file.tellg();
  const std::string rest(std::istreambuf_iterator<char>(file), {});
  Checkpoint all;
  for (std::size_t begin = 0, mark = 0; (mark = rest.find(end_mark, begin)) != std::string::npos;) {
    const std::size_t sum = mark + end_mark.size();
    const std::size_t end = rest.find('\n', sum);
    if (end == std::string::npos) break;
    const std::string text = rest.substr(begin, mark - begin);
    if (rest.substr(sum, end - sum) != checksum(text, offset + begin))
      refuse("the journal '{}' is damaged. Drop --resume to start again", path.string());
    add_from_text(text, all);
    begin = end + 1;
  }
  return all.rows.empty() && !all.is_finished ? std::nullopt : std::optional(all);
}

void start_journal(const fs::path& path, const RunIdentity& run, const Checkpoint& checkpoint) {
  std::ofstream file(path);
  file << std::quoted(run.options) << '\n' << std::quoted(run.inputs) << '\n';
  write_checkpoint(file, path, checkpoint);
}

void append_to_journal(const fs::path& path, const Checkpoint& checkpoint) {
  std::ofstream file(path, std::ios::app | std::ios::ate);
  write_checkpoint(file, path, checkpoint);
}

}  // namespace divfree
