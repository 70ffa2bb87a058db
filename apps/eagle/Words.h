// Reads the values on a command line, and prints notes.
#pragma once

#include <eagle/core/detail/Excerpt.h>
#include <eagle/io/detail/Spelling.h>

#include <cstdlib>
#include <iostream>

#include "CommandLine.h"

namespace eagle::command {

using detail::excerpt;
using detail::joined;
using detail::text;

inline OptionValue environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? OptionValue(value) : std::nullopt;
}

/// Whether a launcher stands between this process and the user.
inline bool isLaunched() { return environment("OMPI_COMM_WORLD_SIZE").has_value(); }

/// Numbers are spelled as in a table, so 1e6 is an integer. Only the decimal comma is not: it separates components.
inline long double numberIn(std::string_view option, std::string_view digits, NumberType type) {
    std::uint64_t value = 0;
    if (digits.find(',') != std::string_view::npos) {
        misuse(option, excerpt(digits), " is not one number; write it like -1234.5");
    }
    if (type != NumberType::Float32 && type != NumberType::Float64 && io::detail::mayGroupThousands(digits, '.')) {
        misuse(option, excerpt(digits), " is ambiguous; write a whole number without a point or thousands separators");
    }
    if (!io::detail::parse(digits, type, &value))
        misuse(option, excerpt(digits), ' ', io::detail::whyNot(digits, type));
    return detail::widen(type, &value);
}

inline std::uint64_t bitsOf(long double number, NumberType type) {
    std::uint64_t value = 0;
    detail::narrow(number, type, &value);
    return value;
}

/// The shortest decimal that reads back as this value of the type.
inline std::string spelled(long double number, NumberType type) {
    const std::uint64_t value = bitsOf(number, type);
    return io::detail::decimal(type, &value);
}

inline std::optional<std::uint64_t> countIn(std::string_view option, const OptionValue& given, std::uint64_t least = 0,
                                            std::uint64_t most = UINT64_MAX) {
    if (!given) return std::nullopt;
    const auto count = static_cast<std::uint64_t>(numberIn(option, *given, NumberType::UInt64));
    if (count < least || count > most) misuse(option, count, " is not from ", least, " to ", most);
    return count;
}

inline std::vector<std::string> split(const std::string& list, char separator) {
    std::vector<std::string> parts;
    std::istringstream stream(list + separator);
    for (std::string part; std::getline(stream >> std::ws, part, separator);) {
        parts.push_back(part.substr(0, part.find_last_not_of(' ') + 1));
    }
    return parts;
}

/// Tells of something that may not be what the user meant.
template <class... Parts> void note(const Parts&... parts) { std::cerr << text("eagle: note: ", parts..., '\n'); }

/// Counts a row of some kind, and for the first few makes a note of `words()`.
template <class Words> void noteSparingly(std::uint64_t& count, const Words& words) {
    constexpr std::uint64_t most = 10;
    if (++count <= most) note(words(), count == most ? ". Further rows of this kind are not named" : "");
}

}  // namespace eagle::command
