// Chooses the NumPy type for a column of text, so that nothing that was typed is lost.
#pragma once

#include <eagle/core/Error.h>

#include <cmath>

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
    // 007 and +4420 are labels, and so is a run of digits that a double would round.
    void observeNumber(std::string_view cell) {
        constexpr double exactBelow = 0x1p53;
        const std::string_view digits = cell.substr(cell.starts_with('-') ? 1 : 0);
        const std::size_t leading = std::min(digits.size(), digits.find_first_not_of("0123456789"));
        const bool isWhole = leading == digits.size();
        const bool isLabel = (leading > 1 && digits.starts_with('0')) ||
                             (cell.starts_with('+') && cell.find_first_of(".eE") == std::string_view::npos);
        const std::optional<double> value = isLabel ? std::nullopt : parseNumber(cell);
        std::uint64_t unused = 0;
        isSigned_ = isSigned_ && value && isWhole && parse(cell, NumberType::Int64, &unused);
        isUnsigned_ =
            isUnsigned_ && value && isWhole && !cell.starts_with('-') && parse(cell, NumberType::UInt64, &unused);
        isFloat_ = isFloat_ && value && (!isWhole || std::abs(*value) < exactBelow);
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
