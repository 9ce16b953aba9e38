#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// A frame's figures travel between ranks, and into the journal, as a list of 64-bit words. Every
// bit is kept, so NaN and infinity come back as they were. These types can be packed:
//
// - Numbers, bools, enums, and plain structs and arrays of those.
// - A std::string, and a std::vector, std::optional, std::array or std::pair of anything here.
// - Any other struct that has a default constructor and lists its members, in itself or beside it:
//
//       friend auto members_of(Figures& f) { return std::tie(f.change, f.errors, f.fluxes); }
//
// A struct that holds a pointer or a view does not compile, and nor does a list that leaves out a
// member of an aggregate.

namespace divfree {

using PackedFigures = std::vector<std::uint64_t>;

namespace packing {

/// Appends to a list of words.
struct Writer {
  PackedFigures words;

  void transfer(const void* bytes, std::size_t size);
  /// Records the number of items in a container, and returns it.
  std::size_t transfer_count(std::size_t count);
};

/// Takes from the front of a list of words. It throws an Error if the list is too short, as that
/// from the journal of another build may be.
struct Reader {
  std::span<const std::uint64_t> words;

  void transfer(void* bytes, std::size_t size);
  /// Returns the number of items that was recorded for a container.
  std::size_t transfer_count(std::size_t /*count*/);
  void require_end() const;
};

template <class T, template <class...> class Template>
inline constexpr bool is_instance = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_instance<Template<Arguments...>, Template> = true;

template <class T>
using Bytes = std::array<unsigned char, sizeof(T)>;

/// A type whose bytes mean the same in another process. The language allows std::bit_cast in a
/// constant expression only for types that hold no pointer, reference or union.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<T>(Bytes<T>{})), true)>;
};

/// Stands for the initialiser of any member, in code that never runs.
template <std::size_t position>
struct AnyMember {
  template <class T>
  operator T() const {
    std::abort();
  }
};

template <class T, std::size_t... positions>
constexpr bool takes_initialisers(std::index_sequence<positions...> /*positions*/) {
  return requires { T{AnyMember<positions>{}...}; };
}

/// Writes a value or reads it, by the same walk through its parts.
template <class Archive, class T>
void transfer(Archive& archive, T& value) {
  const auto transfer_each = [&](auto&... parts) { (packing::transfer(archive, parts), ...); };
  if constexpr (requires { members_of(value); }) {
    constexpr std::size_t listed = std::tuple_size_v<decltype(members_of(value))>;
    static_assert(
        !std::is_aggregate_v<T> || !takes_initialisers<T>(std::make_index_sequence<listed + 1>()),
        "members_of leaves out a member");
    std::apply(transfer_each, members_of(value));
  } else if constexpr (std::is_same_v<T, std::string>) {
    value.resize(archive.transfer_count(value.size()));
    archive.transfer(value.data(), value.size());
  } else if constexpr (is_instance<T, std::vector>) {
    value.resize(archive.transfer_count(value.size()));
    for (auto& item : value) packing::transfer(archive, item);
  } else if constexpr (is_instance<T, std::optional>) {
    if (archive.transfer_count(value ? 1 : 0) == 0) return;
    packing::transfer(archive, value ? *value : value.emplace());
  } else if constexpr (Plain<T>) {
    // Padding travels too. GCC 12's __builtin_clear_padding would also clear some members.
    archive.transfer(&value, sizeof value);
  } else {
    static_assert(
        requires { std::tuple_size<T>::value; },
        "this type is not plain, so it needs a function members_of");
    std::apply(transfer_each, value);
  }
}

}  // namespace packing

template <class Figures>
[[nodiscard]] PackedFigures pack_figures(Figures figures) {
  packing::Writer writer;
  packing::transfer(writer, figures);
  return std::move(writer.words);
}

/// @throws Error if the words cannot have come from this type.
template <class Figures>
[[nodiscard]] Figures unpack_figures(std::span<const std::uint64_t> words) {
  packing::Reader reader{words};
  Figures figures{};
  packing::transfer(reader, figures);
  reader.require_end();
  return figures;
}

}  // namespace divfree
