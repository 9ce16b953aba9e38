// A frame's figures must come back bit for bit from other ranks and from the journal.

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/test/unit_test.hpp>
#include <unistd.h>

#include "divfree/base/error.hpp"
#include "divfree/run/frame_log.hpp"
#include "divfree/run/journal.hpp"

namespace divfree {
namespace {

enum class Colour : std::uint8_t { red, green };

/// It has padding after its first and last members.
struct Padded {
  bool flag = false;
  double value = 0;
  Index count = 0;
  Colour colour = Colour::red;
};

struct Nested {
  Padded padded;
  std::optional<Padded> present, absent;
  std::vector<std::pair<std::string, double>> named;
  std::vector<std::vector<float>> table;

  friend auto members_of(Nested& n) {
    return std::tie(n.padded, n.present, n.absent, n.named, n.table);
  }
};

struct WithView {
  double value;
  std::string_view name;
};

// These are the two mistakes that would otherwise give wrong figures only on several ranks.
static_assert(packing::Plain<Padded> && !packing::Plain<WithView>);
static_assert(packing::takes_initialisers<Nested>(std::make_index_sequence<5>()) &&
              !packing::takes_initialisers<Nested>(std::make_index_sequence<6>()));

constexpr std::uint64_t signalling_nan = 0x7ff0'0000'0000'0abc;
constexpr Index too_long_for_a_double = (Index{1} << 60) + 1;
constexpr std::string_view awkward_name = "x- \"inlet\"\nwhole 1";

Nested figures_of(Index sample) {
  const Padded padded{true, std::bit_cast<double>(signalling_nan), too_long_for_a_double + sample,
                      Colour::green};
  return {.padded = padded,
          .present = padded,
          .named = {{std::string(awkward_name), -std::numeric_limits<double>::infinity()}, {"", 2}},
          .table = {{}, std::vector(sample, 0.1F)}};
}

bool is_intact(const Nested& figures, Index sample) {
  const auto is_padded_intact = [&](const Padded& padded) {
    return padded.flag && std::bit_cast<std::uint64_t>(padded.value) == signalling_nan &&
           padded.count == too_long_for_a_double + sample && padded.colour == Colour::green;
  };
  const Nested expected = figures_of(sample);
  return is_padded_intact(figures.padded) && figures.present &&
         is_padded_intact(*figures.present) && !figures.absent && figures.named == expected.named &&
         figures.table == expected.table;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(figures)

BOOST_AUTO_TEST_CASE(long_arrays_before_padding_come_back_whole) {
  struct Long {
    std::array<std::array<double, 4>, 4> first, second;
    bool flag;
  };
  Long given{{}, {}, true};
  for (auto& row : given.first) row.fill(0.1);
  for (auto& row : given.second) row.fill(0.3);
  const Long back = unpack_figures<Long>(pack_figures(given));
  BOOST_TEST((back.first == given.first && back.second == given.second && back.flag));
}

BOOST_AUTO_TEST_CASE(rows_survive_the_other_ranks_and_the_journal) {
  const Comm world = Comm::world();
  constexpr Index samples = 7;
  constexpr Index skipped = 4;
  FrameLog log(world, {});
  for (Index sample = samples - 1 - world.rank(); sample >= 0; sample -= world.size()) {
    log.add({{1, {sample, 3}},
             pack_figures(sample == skipped ? std::nullopt : std::optional(figures_of(sample)))});
  }
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("divfree_journal_" + std::to_string(getpid()));
  const RunIdentity run{"options", "inputs"};
  start_journal(path, run, {});
  append_to_journal(path, {.rows = log.share_new()});
  const Checkpoint resumed = read_journal(path, run).value();
  std::filesystem::remove(path);

  const auto rows =
      split_skipped(unpack_rows<std::optional<Nested>>(FrameLog(world, resumed.rows).finish()));

  BOOST_REQUIRE(rows.done.size() == samples - 1 && rows.skipped.size() == 1);
  BOOST_TEST(rows.skipped[0].frame.sample == skipped);
  for (Index k = 0; k < samples - 1; ++k) {
    const FrameRow<Nested>& row = rows.done[k];
    BOOST_TEST((row.input_index == 1 && row.frame.time == 3));
    BOOST_TEST(row.frame.sample == (k < skipped ? k : k + 1));
    BOOST_TEST(is_intact(row.figures, row.frame.sample));
  }
}

BOOST_AUTO_TEST_CASE(words_of_another_type_are_refused) {
  const PackedFigures words = pack_figures(figures_of(2));
  BOOST_CHECK_THROW(static_cast<void>(unpack_figures<Padded>(words)), Error);
  BOOST_CHECK_THROW(static_cast<void>(unpack_figures<Nested>(pack_figures(Padded()))), Error);
  const PackedFigures huge_count = pack_figures(too_long_for_a_double);
  BOOST_CHECK_THROW(static_cast<void>(unpack_figures<std::vector<double>>(huge_count)), Error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace divfree
