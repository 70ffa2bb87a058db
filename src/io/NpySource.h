// The records of a .npy file.
#pragma once

#include <unistd.h>

#include <deque>

#include "NpyHeader.h"
#include "Output.h"
#include "Source.h"

namespace eagle::io::detail {

class NpySource final : public Source {
public:
    NpySource(Input opened, const Names& required, const Names& given)
        : Source(std::move(opened), Format::Npy), array_(readNpyHeader(input)) {
        for (const NpyColumn& column : array_.columns) header.names.push_back(column.name);
        header.named = header.names.size();
        if (const auto bytes = input.bytesLeft()) checkLength(*bytes);
        if (!given.empty()) {
            if (!array_.isPlain) input.fail("the array has field names of its own; leave out --columns");
            if (given.size() != header.named)
                input.fail("the array has ", header.named, " columns, but --columns names ", given.size());
            header.names = given;
        }
        if (header.missing(required).empty()) return;
        if (array_.isPlain && given.empty())
            input.fail("the array has no field names; name its ", header.named, " columns with --columns");
        header.failForLackOf(required, input);
    }

    std::string dialect() const override { return array_.isByColumn ? ".npy in Fortran order" : ".npy"; }

    Field field(std::size_t column) const override {
        const auto& dtype = array_.columns.at(column).dtype;
        return {header.names[column], dtype->type, 0, dtype};
    }

    bool next() override {
        texts_.clear();
        if (!array_.isByColumn) input.advance(record_.size(), 0);
        record_ = {};
        const std::size_t left = input.ahead().size();
        if (!array_.isByColumn && (line == array_.rows || left < array_.recordBytes)) checkLength(left);
        if (line == array_.rows) return false;
        record_ = array_.isByColumn ? gathered() : input.ahead().substr(0, array_.recordBytes);
        ++line;
        return true;
    }

    std::optional<double> fractionRead() const override {
        return array_.rows == 0 ? 1 : static_cast<double>(line) / array_.rows;
    }

    std::string_view text(std::size_t column) override {
        if (!has(column)) return {};
        const Dtype& dtype = *array_.columns[column].dtype;
        return texts_.emplace_back(dtype.text(cell(column)).value_or(dtype.descr));
    }

    bool number(std::size_t column, NumberType type, void* value) override {
        if (!has(column)) return false;
        const Dtype& dtype = *array_.columns[column].dtype;
        if (dtype.type == type) {
            dtype.load(cell(column), value);
        } else if (dtype.type) {
            char stored[sizeof(double)];
            dtype.load(cell(column), stored);
            if (!narrow(widen(*dtype.type, stored), type, value)) reject(column, whyNot(text(column), type));
        } else {
            reject(column, dtype.isUnderstood() ? "is text; convert the field to numbers with astype"
                                                : "is a type that cannot be read; convert the field with astype");
        }
        return true;
    }

    std::string_view cell(std::size_t column) override {
        if (!has(column)) return {};
        return {record_.data() + array_.columns[column].offset, array_.columns[column].dtype->bytes};
    }

private:
    bool has(std::size_t column) const { return !record_.empty() && column < array_.columns.size(); }

    void checkLength(std::uint64_t bytesLeft) const {
        const std::uint64_t rows = line + bytesLeft / array_.recordBytes;
        if (rows < array_.rows) input.fail("the file is cut off after ", rows, " of its ", array_.rows, " rows");
        if (rows == array_.rows && bytesLeft % array_.recordBytes == 0) return;
        input.fail("more bytes follow the array's ", array_.rows, " rows; save one array to a file");
    }

    /// The next row of an array in Fortran order, from a strip of each column.
    std::string_view gathered() {
        if (!copy_) copyInput();
        const std::size_t size = array_.columns[0].dtype->bytes;
        const std::size_t height = 4 * TableReader::maxLineBytes / array_.recordBytes;
        const std::size_t rows = std::min<std::uint64_t>(height, array_.rows - (line - line % height));
        strips_.resize((rows + 1) * array_.recordBytes);  // the row is put together behind them
        char* const record = &strips_[rows * array_.recordBytes];
        for (std::size_t k = 0; k < array_.columns.size(); ++k) {
            char* const strip = &strips_[k * rows * size];
            const auto start = static_cast<off_t>((k * array_.rows + line) * size);
            check(line % height > 0 || pread(fileno(copy_.get()), strip, rows * size, start) > 0);
            std::copy_n(strip + line % height * size, size, record + k * size);
        }
        return {record, array_.recordBytes};
    }

    /// Neither a pipe nor a packed file can be read at several places.
    void copyInput() {
        copy_ = scratchBeside();
        for (std::string_view part; !(part = input.ahead()).empty(); input.advance(part.size(), 0))
            check(copy_ && std::fwrite(part.data(), part.size(), 1, copy_.get()) == 1 && std::fflush(copy_.get()) == 0);
        checkLength(copy_ ? std::ftell(copy_.get()) : 0);
    }

    void check(bool succeeded) const {
        if (!succeeded) input.fail("an array in Fortran order needs a copy in $TMPDIR: ", std::strerror(errno));
    }

    NpyHeader array_;
    File copy_;
    std::string_view record_;  // in C order, still ahead in the input
    std::string strips_;
    std::deque<std::string> texts_;  // of this row's cells
};

}  // namespace eagle::io::detail
