#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "divfree/base/error.hpp"
#include "divfree/programs/common/options.hpp"

namespace divfree {

/// Declares a program's options, parses them, runs its work and gives its exit code.
class CommandLine {
public:
  enum class Kind {
    writer,   ///< The program writes a result.
    checker,  ///< The program writes no result, but may write a table and a plot.
  };
  /// Declares the options that all programs share, except those named in `without`.
  CommandLine(const std::string& program, const std::string& summary, const std::string& example,
              CommonOptions& common, Kind kind = Kind::writer,
              const std::vector<std::string>& without = {});
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// Later options appear under this heading in --help.
  void section(const std::string& title);
  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, const std::string& kind, std::string& value,
            const std::string& help);
  /// Declares an option that may be repeated.
  void texts(const std::string& name, const std::string& kind, std::vector<std::string>& values,
             const std::string& help);
  /// Declares an option whose value is one of the `allowed` words.
  void choice(const std::string& name, const std::vector<std::string>& allowed,
              const std::function<void(const std::string&)>& store, const std::string& help);
  void choices(const std::string& name, std::vector<std::string>& values,
               const std::vector<std::string>& allowed, const std::string& help);
  /// Declares an option whose value is a finite number of at least `lowest`.
  void number(const std::string& name, double lowest, const std::function<void(double)>& store,
              const std::string& help);

  /// Starts MPI and PETSc, parses the arguments, does the work and returns the exit code. Only rank
  /// 0 prints an Error.
  int run(int argc, char** argv, const std::function<ExitCode(const Comm& world)>& work);

private:
  struct State;
  /// An option that says how to read the input, and that ReadOptions knows by the same name.
  void setting(const std::string& name, const std::string& kind, const std::string& help);
  void add_reading_options();
  void add_writing_options();
  /// Returns false if the user only asked for help or the version. It prints those if `speaks` is
  /// true.
  bool parse(std::vector<std::string> arguments, bool speaks);

  std::unique_ptr<State> state_;
  CommonOptions& common_;
};

}  // namespace divfree
