// The records of a .npy file.
#pragma once

#include "NpyHeader.h"
#include "Source.h"

namespace eagle::io::detail {

class NpySource final : public Source {
public:
    NpySource(Input opened, const std::vector<std::string>& required)
        : Source(std::move(opened), Format::Npy), array_(readNpyHeader(input)) {
        for (const NpyColumn& column : array_.columns) header.names.push_back(column.name);
        header.named = header.names.size();
        if (const auto size = input.size(); size && *size >= input.offset()) {
            const std::uint64_t held = (*size - input.offset()) / array_.recordBytes;
            if (held < array_.rows) failForCut(held);
        }
        if (header.missing(required).empty()) return;
        if (array_.isPlain)
            input.fail("the array has no field names, so its columns are unknown; save a structured array");
        header.failForLackOf(required, input);
    }

    Field field(std::size_t column) const override {
        const auto& [name, dtype, offset] = array_.columns.at(column);
        return {name, dtype->type, 0, dtype};
    }

    bool next() override {
        forgetRow();
        input.advance(record_.size(), 0);
        record_ = {};
        const std::string_view ahead = input.ahead();
        if (line == array_.rows) {
            if (!ahead.empty()) input.fail("more bytes follow the array's ", line, " rows; save one array to a file");
            return false;
        }
        if (ahead.size() < array_.recordBytes) failForCut(line);
        record_ = ahead.substr(0, array_.recordBytes);
        ++line;
        return true;
    }

    std::optional<double> fractionRead() const override {
        return array_.rows == 0 ? 1 : static_cast<double>(line) / array_.rows;
    }

    std::string_view text(std::size_t column) override {
        if (!has(column)) return {};
        const Dtype& dtype = *array_.columns[column].dtype;
        return keep(dtype.text(cell(column)).value_or(dtype.descr));
    }

    void number(std::size_t column, NumberType type, void* value) override {
        if (!has(column)) reject(column, whyNot("", type));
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
    }

    std::string_view cell(std::size_t column) override {
        if (!has(column)) return {};
        return {record_.data() + array_.columns[column].offset, array_.columns[column].dtype->bytes};
    }

private:
    bool has(std::size_t column) const { return !record_.empty() && column < array_.columns.size(); }

    [[noreturn]] void failForCut(std::uint64_t held) const {
        input.fail("the file is cut off after ", held, " of its ", array_.rows, " rows");
    }

    NpyHeader array_;
    std::string_view record_;  // still ahead in the input
};

}  // namespace eagle::io::detail
