#pragma once

// These internal functions parse numbers with white space between them. They throw an Error, naming
// `what`, if there is anything else.

#include <string>
#include <vector>

#include "divfree/io/documents/byte_blocks.hpp"
#include "divfree/io/mesh/number_stream.hpp"

namespace divfree::documents {

[[nodiscard]] std::vector<double> parse_text_numbers(const char* text, std::string_view what);
/// Counts the numbers at once, and parses them as they are read. `is_single` rounds them to
/// float32.
[[nodiscard]] NumberStream stream_text_numbers(ByteBlocks text, const std::string& what,
                                               bool is_single = false);

}  // namespace divfree::documents
