// How a .npy file stores the cells of one column.
#pragma once

#include <eagle/io/Field.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "Numbers.h"
#include "Unicode.h"

namespace eagle::io::detail {

inline constexpr char nativeOrder = std::endian::native == std::endian::little ? '<' : '>';

inline void swapBytes(std::u32string& points) {
    for (char32_t& point : points) point = __builtin_bswap32(point);
}

struct Dtype {
    std::string descr;  ///< as NumPy spells it, such as "<f8"
    std::size_t bytes = 0;
    std::optional<NumberType> type = std::nullopt;
    std::vector<std::uint64_t> shape{};  ///< of the sub-array that starts with this column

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
        if (type == NumberType::Bool) {
            *static_cast<char*>(value) = static_cast<char>(cell.front() != 0);
            return;
        }
        eagle::detail::withType(type.value_or(NumberType::UInt8), [&](auto number) {
            std::array<char, sizeof number> native{};
            std::copy_n(cell.begin(), native.size(), native.begin());
            if (isSwapped()) std::ranges::reverse(native);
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
