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

enum class Format : std::uint8_t { Csv, Npy };

struct Field {
    std::string name;

    /// Without one, the column holds text. A .npy file then gives it the type that suits all of its cells.
    std::optional<NumberType> type = std::nullopt;

    /// If not 0, the column stays text, of at most so many characters in a .npy file.
    std::size_t length = 0;

    /// How the .npy file that it came from stores it.
    std::shared_ptr<const detail::Dtype> origin = nullptr;
};

}  // namespace eagle::io
