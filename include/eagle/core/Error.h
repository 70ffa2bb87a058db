// The one exception family of the library.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace eagle {

/// Its text reads "operation: cause", and quotes the values at fault.
class Error : public std::runtime_error {
public:
    Error(std::string_view operation, std::string_view cause)
        : std::runtime_error(std::string(operation).append(": ").append(cause)) {}
};

namespace detail {

/// The parts as a stream prints them, one after another.
template <class... Parts> std::string text(const Parts&... parts) {
    std::ostringstream out;
    out.imbue(std::locale::classic());
    (out << ... << parts);
    return out.str();
}

template <class... Parts> [[noreturn]] void fail(std::string_view operation, const Parts&... cause) {
    throw Error(operation, text(cause...));
}

}  // namespace detail
}  // namespace eagle
