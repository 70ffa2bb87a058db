// Chooses the NumPy type for a column of text, so that no digit is lost and cells that were typed apart stay apart.
#pragma once

#include <unordered_map>

#include "Decimal.h"
#include "Dtype.h"

namespace eagle::io::detail {

class TypeGuess {
public:
    void observe(std::string_view cell) {
        bytes_ = std::max(bytes_, cell.size());
        if ((isSigned_ || isUnsigned_ || isFloat_) && !observeNumber(cell)) isSigned_ = isUnsigned_ = isFloat_ = false;
        if (cell.size() <= length_ && std::ranges::all_of(cell, [](unsigned char c) { return c <= 0x7F; })) return;
        isUnicode_ = isUnicode_ && fromUtf8(cell, points_);
        length_ = std::max(length_, points_.size());
    }

    Dtype choice() const {
        if (bytes_ == 0) return Dtype::unicode(1);
        if (isSigned_) return Dtype::of(NumberType::Int64);
        if (isUnsigned_) return Dtype::of(NumberType::UInt64);
        if (isFloat_) return Dtype::of(NumberType::Float64);
        return isUnicode_ ? Dtype::unicode(length_) : Dtype{eagle::detail::text("|S", bytes_), bytes_};
    }

private:
    /// Returns false for what is no number. 007, +4420 and 2310009E13 are labels. As a float, an empty cell is NaN.
    bool observeNumber(std::string_view cell) {
        const Decimal number(cell);
        const std::string_view whole = cell.substr(number.start, number.point - number.start);
        const bool isWhole = number.isValid && number.point == cell.size();
        const bool isCode = number.start == 0 && number.point == number.end && !isWhole &&
                            cell.find_first_of("+-") == std::string_view::npos;
        if (!number.isValid && !cell.empty() && !parseNumber(cell)) return false;
        if (number.isValid && (isCode || (whole.size() > 1 && whole[0] == '0') || (isWhole && cell[0] == '+')))
            return false;
        std::uint64_t unused = 0;
        const auto fits = [&](NumberType type) { return cell.size() < 19 || parse(cell, type, &unused); };
        isSigned_ = isSigned_ && isWhole && cell != "-0" && fits(NumberType::Int64);
        isUnsigned_ = isUnsigned_ && isWhole && cell[0] != '-' && fits(NumberType::UInt64);
        isFloat_ = isFloat_ && (!number.isValid || number.fitsDouble()) && hasOneSpelling(number);
        return true;
    }

    /// Equal numbers have the same sign, size and count of digits. If all such cells are laid out alike, as programs
    /// write them, equal numbers were typed alike. 1.1 and 1.10 are not.
    bool hasOneSpelling(const Decimal& number) {
        const std::string_view cell = number.text;
        const std::string_view ending = number.ending();
        const bool isInfinite = !number.isValid && cell.find_first_of("fF") < cell.size();
        const int size = number.isValid ? 1024 * number.power + number.digits : INT32_MIN / 4 + isInfinite;
        const Layout layout{cell.size(), number.point, number.first,
                            ending.empty() ? 0 : std::hash<std::string_view>()(ending)};
        return layouts_.try_emplace(2 * size + cell.starts_with('-'), layout).first->second == layout;
    }

    using Layout = std::array<std::size_t, 4>;

    std::unordered_map<int, Layout> layouts_;
    std::u32string points_;
    std::size_t bytes_ = 0;
    std::size_t length_ = 0;
    bool isUnicode_ = true;
    bool isSigned_ = true;
    bool isUnsigned_ = true;
    bool isFloat_ = true;
};

}  // namespace eagle::io::detail
