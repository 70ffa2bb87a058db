// The two formats of a table, and the name and type of one of its columns.
#pragma once

#include <eagle/core/NumberType.h>

#include <memory>
#include <optional>
#include <string>

namespace eagle::io {
namespace detail {
struct Dtype;
}

/// How a table is stored.
enum class Format : std::uint8_t {
    Csv,  ///< as text
    Npy   ///< as a NumPy array
};

/// The name and type of one column of a table.
struct Field {
    std::string name;  ///< its heading

    /// Without one, the column holds text. A .npy file then gives it the first of int64, uint64, float64 and text that
    /// holds all of its cells. An empty cell among numbers is NaN.
    ///
    /// A cell such as 007 or 2310009E13, or one with digits that a float64 would lose, makes the column text. So does a
    /// mix of spellings that could make two cells one value, as 1.1 beside 2.10 could. Numbers in one format, such as
    /// %g, %.3f or Python's, stay numbers; NA, a decimal comma and a D exponent are text. Two cells become one value
    /// only if one has the fewest digits for it and the other more than 15, as 0.1 and 0.10000000000000001.
    std::optional<NumberType> type = std::nullopt;

    /// If not 0, the column stays text, of at most so many characters in a .npy file.
    std::size_t length = 0;

    /// How the .npy file that it came from stores it.
    std::shared_ptr<const detail::Dtype> origin = nullptr;
};

}  // namespace eagle::io
