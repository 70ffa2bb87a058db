// Chooses the NumPy type for a column of text, so that nothing that was typed is lost.
#pragma once

#include <eagle/core/Error.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "Dtype.h"

namespace eagle::io::detail {

class TypeGuess {
public:
    void observe(std::string_view cell) {
        bytes_ = std::max(bytes_, cell.size());
        isUnicode_ = isUnicode_ && fromUtf8(cell, points_);
        length_ = std::max(length_, points_.size());
        if (cell.empty()) {
            isSigned_ = isUnsigned_ = false;  // as a float, it is NaN
        } else if (isSigned_ || isUnsigned_ || isFloat_) {
            observeNumber(cell);
        }
    }

    Dtype choice() const {
        if (bytes_ == 0) return Dtype::unicode(1);
        if (isSigned_) return Dtype::of(NumberType::Int64);
        if (isUnsigned_) return Dtype::of(NumberType::UInt64);
        if (isFloat_) return Dtype::of(NumberType::Float64);
        return isUnicode_ ? Dtype::unicode(length_) : Dtype{eagle::detail::text("|S", bytes_), bytes_};
    }

private:
    static std::string significantDigits(std::string_view number) {
        std::string digits(number.substr(0, number.find_first_of("eE")));
        std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
        digits.erase(digits.find_last_not_of('0') + 1);
        return digits.erase(0, digits.find_first_not_of('0'));
    }

    // Whether the cell is what its double prints as, with the fewest digits or with as many as the cell has.
    static bool keepsDigits(std::string_view cell, double value) {
        if (cell.size() <= std::numeric_limits<double>::digits10) return true;
        const std::string typed = significantDigits(cell);
        std::array<char, 128> printed{};
        const auto printsAs = [&](auto... precision) {
            const auto [end, error] = std::to_chars(printed.data(), printed.data() + printed.size(), value,
                                                    std::chars_format::scientific, precision...);
            return error == std::errc() && significantDigits({printed.data(), end}) == typed;
        };
        return printsAs() || printsAs(static_cast<int>(typed.size()) - 1);
    }

    // 007, +4420 and 2310009E13 are labels, and so is a run of digits that a double would round.
    void observeNumber(std::string_view cell) {
        constexpr double exactBelow = 0x1p53;
        const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
        const std::size_t leading = std::min(digits.size(), digits.find_first_not_of("0123456789"));
        const bool isWhole = leading == digits.size();
        const bool isCode = leading > 0 && cell.find_first_not_of("0123456789eE") == std::string_view::npos && !isWhole;
        const bool isLabel = isCode || (leading > 1 && digits.starts_with('0')) ||
                             (cell.starts_with('+') && cell.find_first_of(".eE") == std::string_view::npos);
        const std::optional<double> value = parseNumber(cell);
        if (isLabel || !value) {
            isSigned_ = isUnsigned_ = isFloat_ = false;
            return;
        }
        std::uint64_t unused = 0;
        isSigned_ = isSigned_ && isWhole && parse(cell, NumberType::Int64, &unused);
        isUnsigned_ = isUnsigned_ && isWhole && !cell.starts_with('-') && parse(cell, NumberType::UInt64, &unused);
        isFloat_ = isFloat_ && (isWhole ? std::abs(*value) < exactBelow : keepsDigits(cell, *value));
    }

    std::u32string points_;
    std::size_t bytes_ = 0;
    std::size_t length_ = 0;
    bool isUnicode_ = true;
    bool isSigned_ = true;
    bool isUnsigned_ = true;
    bool isFloat_ = true;
};

}  // namespace eagle::io::detail
