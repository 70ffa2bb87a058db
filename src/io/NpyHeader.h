// The start of a .npy file, which gives the array's fields and length.
#pragma once

#include "Dtype.h"
#include "Input.h"

namespace eagle::io::detail {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

/// One number or text in each record. Element k of a sub-array x is the column xk.
struct NpyColumn {
    std::string name;
    std::shared_ptr<const Dtype> dtype;
    std::size_t offset = 0;
};

struct NpyHeader {
    std::vector<NpyColumn> columns{};
    std::size_t recordBytes = 0;
    std::uint64_t rows = 0;
    bool isPlain = false;     ///< an array without fields, whose columns are named 0, 1 and so on
    bool isByColumn = false;  ///< in Fortran order
};

/// Advances the input past the header. Whatever that claims, the result is within TableReader's limits.
NpyHeader readNpyHeader(Input& input);

/// For packed records. Its length does not depend on `rows`.
std::string writeNpyHeader(const std::vector<NpyColumn>& columns, std::uint64_t rows);

}  // namespace eagle::io::detail
