// How a run's identity names the contents of a file.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/plugin/detail/Files.h>

#include <iomanip>

namespace eagle::command {

inline std::string fingerprint(std::string_view bytes) {
    return detail::text(bytes.size(), " bytes with CRC-32 ", std::hex, std::setfill('0'), std::setw(8),
                        plugin::detail::checksumOf(bytes));
}

}  // namespace eagle::command
