// Small facts about columns that the loader's files share.
#pragma once

#include <eagle/core/detail/Excerpt.h>
#include <eagle/plugin/Description.h>

#include <array>

namespace eagle::plugin::detail {

using eagle::detail::joined;

inline constexpr std::array<std::string_view, 3> kindNames{"once", "until-done", "ode"};
inline constexpr std::array<std::string_view, 8> roleNames{"state", "input", "output", "parameter",
                                                           "table", "index", "random", "tally"};

inline bool isPerSample(const Column& column) { return column.role <= Role::Output || column.role == Role::Random; }

/// An excerpt with room for the longest name of a column.
inline std::string inQuotes(std::string_view name) { return eagle::detail::excerpt(name, 160); }

}  // namespace eagle::plugin::detail
