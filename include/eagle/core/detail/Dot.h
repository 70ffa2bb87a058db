// Quotes text for Graphviz.
#pragma once

#include <string>
#include <string_view>

namespace eagle::detail {

/// A DOT string that displays as exactly this text.
inline std::string quoteDot(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        if (c == '\n') {
            quoted += "\\n";
        } else if (c == '&') {
            quoted += "&amp;";
        } else {
            if (c == '"' || c == '\\') quoted += '\\';
            quoted += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
        }
    }
    return quoted + '"';
}

}  // namespace eagle::detail
