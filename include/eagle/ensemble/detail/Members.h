// A type and an operator's members as text, for an Identity.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

namespace eagle::detail {

/// As the compiler spells it. Unlike typeid, this is allowed under -fno-rtti.
template <class T> auto spellingOf() {
    const std::string_view function = __PRETTY_FUNCTION__;  // it ends in "T = float]"
    const std::size_t start = function.find("T = ") + 4;
    return function.substr(start, function.size() - 1 - start);
}

template <class T> struct BytesOf {
    unsigned char at[sizeof(T)];
};

/// Whether byte K of a T belongs to a number. A constant expression can read neither padding nor an address, but g++
/// lets it read the padding inside a long double.
template <class T, std::size_t K>
concept NumberByte = !std::is_empty_v<T> && (alignof(T) <= 8) && requires {
    typename std::integral_constant<int, std::bit_cast<BytesOf<T>>(std::bit_cast<T>(BytesOf<T>{})).at[K]>;
};

/// The first 256 bytes of a plain struct of numbers; empty for any other object.
template <class T> std::string membersOf(const T& object) {
    constexpr std::size_t length = std::min<std::size_t>(sizeof(T), 256);
    constexpr auto counts = []<std::size_t... K>(std::index_sequence<K...>) {
        return std::array{NumberByte<T, K>...};
    }(std::make_index_sequence<length>{});
    unsigned char bytes[length];
    std::memcpy(bytes, static_cast<const void*>(std::addressof(object)), length);
    std::string digits;
    for (std::size_t k = 0; k < length; ++k) {
        if (counts[k]) digits += {"0123456789abcdef"[bytes[k] / 16], "0123456789abcdef"[bytes[k] % 16]};
    }
    return digits.empty() ? digits : " with the bytes " + digits;
}

}  // namespace eagle::detail
