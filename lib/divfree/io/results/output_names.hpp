#pragma once

// The extension of an output never names a format that the file does not have.

#include <filesystem>
#include <string_view>

namespace divfree {

/// The name of an input's result in a folder of results. An excerpt is plain HDF5, even where the
/// input's extension promises more.
[[nodiscard]] std::filesystem::path result_name(const std::filesystem::path& input,
                                                bool is_excerpt);

/// @throws Error unless `output` may name the result of `input`.
void require_result_extension(const std::filesystem::path& input,
                              const std::filesystem::path& output, bool is_excerpt);

/// For a file of text, whose own extension is `usual`.
/// @throws Error, naming the option, if `output` has the extension of another format.
void require_text_extension(std::string_view option, const std::filesystem::path& output,
                            std::string_view usual);

}  // namespace divfree
