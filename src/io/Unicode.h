// Between UTF-8 and the code points that NumPy stores.
#pragma once

#include <locale>
#include <optional>
#include <string>

namespace eagle::io::detail {

inline const auto& utf8() {
    static const auto& facet = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    return facet;
}

inline std::optional<std::string> toUtf8(std::u32string_view points) {
    std::string text(4 * points.size(), '\0');
    auto* const start = reinterpret_cast<char8_t*>(text.data());
    std::mbstate_t state{};
    const char32_t* read = points.data();
    char8_t* end = start;
    utf8().out(state, read, read + points.size(), read, start, start + text.size(), end);
    text.resize(end - start);
    return read == points.data() + points.size() ? std::optional(std::move(text)) : std::nullopt;
}

/// Reuses the memory of `points`, and returns whether the text is valid.
inline bool fromUtf8(std::string_view text, std::u32string& points) {
    points.resize(text.size());
    const auto* const start = reinterpret_cast<const char8_t*>(text.data());
    std::mbstate_t state{};
    const char8_t* read = start;
    char32_t* end = points.data();
    utf8().in(state, start, start + text.size(), read, end, end + points.size(), end);
    points.resize(end - points.data());
    return read == start + text.size();
}

}  // namespace eagle::io::detail
