// The limits that both a plugin's declaration and its loader check.
#pragma once

namespace eagle::plugin::detail {

inline constexpr unsigned maxColumns = 512;
inline constexpr int maxComponents = 1024;

}  // namespace eagle::plugin::detail
