// The names that the loader's files share.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/core/detail/Excerpt.h>
#include <eagle/io/detail/Files.h>
#include <eagle/plugin/Description.h>

#include <array>

namespace eagle::plugin::detail {

using eagle::detail::fail;
using eagle::detail::joined;
using eagle::detail::text;
using io::detail::checksumOf, io::detail::readFile, io::detail::sizeOfFile, io::detail::writeFile;

inline constexpr std::array<std::string_view, 3> kindNames{"once", "until-done", "ode"};
inline constexpr auto roleNames = [] {
    std::array<std::string_view, std::size(roles)> names;
    for (std::size_t k = 0; k < names.size(); ++k) names[k] = roles[k].name;
    return names;
}();

inline int mostComponentsOf(const Column& column) { return traitsOf(column).isIndexed ? maxRowLength : maxComponents; }

/// An excerpt with room for the longest name of a column.
inline std::string inQuotes(std::string_view name) { return eagle::detail::excerpt(name, 160); }

}  // namespace eagle::plugin::detail
