// The one exception family of the library.
#pragma once

#include <eagle/core/Config.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace eagle {

/// What the library throws. Its text reads "operation: cause", and quotes the values at fault.
class Error : public std::runtime_error {
public:
    /// Joins the two parts into the text.
    [[gnu::noinline]] Error(std::string_view operation, std::string_view cause)
        : std::runtime_error(std::string(operation).append(": ").append(cause)) {}
};

namespace detail {

/// Out of line, or each message would have the optimiser work through a stream's set-up again.
struct TextStream {
    [[gnu::noinline]] TextStream() { out.imbue(std::locale::classic()); }
    [[gnu::noinline]] ~TextStream() = default;
    [[gnu::noinline]] std::string str() const { return out.str(); }

    std::ostringstream out;
};

/// The parts as a stream prints them, one after another.
template <class... Parts> std::string text(const Parts&... parts) {
    TextStream stream;
    (stream.out << ... << parts);
    return stream.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(std::string_view operation, const Parts&... cause) {
    throw Error(operation, text(cause...));
}

}  // namespace detail
}  // namespace eagle
