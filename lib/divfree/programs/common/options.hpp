#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "divfree/io/field_spec.hpp"

namespace divfree {

/// The options that all programs share. Text is as on the command line; empty means "not given".
struct CommonOptions {
  std::vector<std::filesystem::path> inputs;
  std::string each;
  ReadOptions read;
  std::string frames, samples;

  std::string output;  ///< A file, or a folder if it ends in a slash or is one.
  bool overwrite = false;
  bool resume = false;
  bool float64 = false;
  std::string vtk, vtk_fields, vtk_frames;
  Index vtk_stride = 1;
  std::string report, csv, plot;

  int ranks_per_frame = 0;  ///< 0 lets the program choose.
  bool dry_run = false;
  int planned_ranks = 0;  ///< The ranks that a dry run estimates for, or 0 for its own.
  std::string command;    ///< The command line, which is recorded in the result.
};

}  // namespace divfree
