// How a .npy file stores the cells of one column.
#pragma once

#include <eagle/io/Field.h>
#include <eagle/io/detail/Spelling.h>

#include <bit>
#include <filesystem>
#include <vector>

namespace eagle::io::detail {

inline constexpr char nativeOrder = std::endian::native == std::endian::little ? '<' : '>';

// A path is the standard library's one way between UTF-8 and code points that is not deprecated.
inline std::optional<std::string> toUtf8(std::u32string_view points) try {
    return std::filesystem::path(points).string();
} catch (const std::system_error&) {
    return std::nullopt;
}

/// Reuses the memory of `points`, and returns whether the text is valid.
inline bool fromUtf8(std::string_view text, std::u32string& points) try {
    points.resize(text.size());
    std::ranges::copy(text, points.begin());
    if (std::ranges::any_of(text, [](unsigned char c) { return c > 0x7F; }))
        points = std::filesystem::path(text).u32string();
    return true;
} catch (const std::system_error&) {
    return false;
}

inline void swapBytes(std::u32string& points) {
    for (char32_t& point : points) point = __builtin_bswap32(point);
}

using Shape = std::vector<std::uint64_t>;

struct Dtype {
    std::string descr;  ///< as NumPy spells it, such as "<f8"
    std::size_t bytes = 0;
    std::optional<NumberType> type = std::nullopt;
    Shape shape{};  ///< of the sub-array that starts with this column

    static Dtype of(NumberType type) {
        const std::size_t bytes = eagle::detail::sizeOf(type);
        return {std::string{bytes == 1 ? '|' : nativeOrder, name(type).front()} + std::to_string(bytes), bytes, type};
    }

    static Dtype unicode(std::size_t length) {
        return {std::string{nativeOrder, 'U'} + std::to_string(length), 4 * length};
    }

    char kind() const { return descr[1]; }
    bool isSwapped() const { return (descr[0] == '<' || descr[0] == '>') && descr[0] != nativeOrder; }

    /// Others, such as dates and complex numbers, can only be copied to another .npy file.
    bool isUnderstood() const { return type || kind() == 'S' || kind() == 'U'; }

    /// For a column that has a type: the cell as this machine stores it.
    void load(std::string_view cell, void* value) const {
        eagle::detail::withType(type.value_or(NumberType::UInt8), [&](auto number) {
            std::array<char, sizeof number> native{};
            std::copy_n(cell.begin(), native.size(), native.begin());
            if (sizeof number > 1 && isSwapped()) std::ranges::reverse(native);
            if (std::is_same_v<decltype(number), bool>) native[0] = static_cast<char>(native[0] != 0);
            std::memcpy(value, native.data(), sizeof number);
        });
    }

    /// Nothing if it is not understood, or no valid text.
    std::optional<std::string> text(std::string_view cell) const {
        if (type) {
            char value[sizeof(double)];
            load(cell, value);
            return decimal(*type, value);
        }
        if (kind() == 'S') return std::string(cell.substr(0, cell.find_last_not_of('\0') + 1));
        if (kind() != 'U') return std::nullopt;
        std::u32string points(bytes / 4, U'\0');
        std::memcpy(points.data(), cell.data(), bytes);
        points.resize(points.find_last_not_of(U'\0') + 1);
        if (isSwapped()) swapBytes(points);
        return toUtf8(points);
    }
};

}  // namespace eagle::io::detail
