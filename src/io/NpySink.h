// Writes a NumPy structured array.
#pragma once

#include <eagle/io/TableReader.h>

#include <set>

#include "NpyHeader.h"
#include "Sink.h"
#include "TypeGuess.h"

namespace eagle::io::detail {

/// The header comes first, but tells the number of rows and every type. A draft's is written again at the end. For a
/// pipe, or while a type is still open, the rows wait in a scratch file, where a cell of open type follows its length.
class NpySink final : public Sink {
public:
    NpySink(const std::filesystem::path& path, std::vector<Field> described)
        : Sink(path, std::move(described)), guesses_(fields.size()) {
        std::set<std::string> names;
        bool isOpen = false;
        for (const Field& field : fields) {
            const std::string name = field.name.empty() ? eagle::detail::text('f', columns_.size()) : field.name;
            if (!names.insert(name).second)
                output.fail("a .npy file cannot have two columns ", excerpt(name), "; rename one");
            columns_.push_back({name, dtypeFor(field)});
            isOpen = isOpen || !columns_.back().dtype;
        }
        if (isOpen || !output.isDraft()) {
            scratch_ = output.openScratch();
        } else {
            output.write(writeNpyHeader(columns_, 0));
        }
    }

    void text(std::size_t column, std::string_view value) override {
        const Dtype* const dtype = columns_[column].dtype.get();
        if (dtype == nullptr) {
            guesses_[column].observe(value);
            const std::size_t length = value.size();
            block_.append({reinterpret_cast<const char*>(&length), sizeof length});
            block_.append(value);
            return;
        }
        char* const cell = block_.room(dtype->bytes);
        if (!dtype->type) {
            storeText(column, value, cell);
        } else if (!(value.empty() ? narrow(NAN, *dtype->type, cell) : parse(value, *dtype->type, cell))) {
            reject(column, excerpt(value), ' ', whyNot(value, *dtype->type));
        }
        block_.grow(dtype->bytes);
    }

    void number(std::size_t column, NumberType type, const void* value) override {
        const Dtype* const dtype = columns_[column].dtype.get();
        if (dtype != nullptr && dtype->type == type) {
            dtype->load({static_cast<const char*>(value), dtype->bytes}, block_.room(dtype->bytes));
        } else if (dtype == nullptr || !dtype->type ||
                   !narrow(widen(type, value), *dtype->type, block_.room(dtype->bytes))) {
            text(column, decimal(type, value));
            return;
        }
        block_.grow(dtype->bytes);
    }

    void copy(std::size_t column, std::string_view cell) override {
        if (columns_[column].dtype == fields[column].origin) {
            block_.append(cell);
        } else {
            Sink::copy(column, cell);
        }
    }

    void endRow() override {
        if (block_.isFull()) flush();
    }

    void finish() override {
        flush();
        if (scratch_) {
            emptyScratch();
        } else {
            output.rewriteStart(writeNpyHeader(columns_, rows));
        }
    }

private:
    /// Null if the cells must tell.
    static std::shared_ptr<const Dtype> dtypeFor(const Field& field) {
        if (!field.type && field.length == 0) return field.origin;
        Dtype dtype = field.type ? Dtype::of(*field.type) : Dtype::unicode(field.length);
        if (field.origin) dtype.shape = field.origin->shape;
        return std::make_shared<const Dtype>(std::move(dtype));
    }

    void storeText(std::size_t column, std::string_view value, char* cell) {
        const Dtype& dtype = *columns_[column].dtype;
        std::string_view bytes = value;
        if (dtype.kind() == 'U') {
            if (!fromUtf8(value, points_)) reject(column, "it is not valid UTF-8");
            if (dtype.isSwapped()) swapBytes(points_);
            bytes = {reinterpret_cast<const char*>(points_.data()), 4 * points_.size()};
        }
        if (bytes.size() > dtype.bytes || !dtype.isUnderstood())
            reject(column, excerpt(value), " does not fit ", dtype.descr);
        std::fill(cell + bytes.copy(cell, bytes.size()), cell + dtype.bytes, '\0');
    }

    void flush() {
        const std::string_view bytes = block_.take();
        if (scratch_) {
            output.check(std::fwrite(bytes.data(), 1, bytes.size(), scratch_.get()) == bytes.size());
        } else {
            output.write(bytes);
        }
    }

    void emptyScratch() {
        std::vector<bool> wasOpen;
        std::size_t recordBytes = 0;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            std::shared_ptr<const Dtype>& dtype = columns_[column].dtype;
            wasOpen.push_back(!dtype);
            if (!dtype) dtype = std::make_shared<const Dtype>(guesses_[column].choice());
            recordBytes += dtype->bytes;
        }
        if (recordBytes > TableReader::maxLineBytes) {
            output.fail("a record would be longer than the limit of ", TableReader::maxLineBytes, " bytes; write CSV");
        }
        output.write(writeNpyHeader(columns_, rows));

        const File waiting = std::move(scratch_);
        output.check(std::fseek(waiting.get(), 0, SEEK_SET) == 0);
        const auto read = [&](void* to, std::size_t bytes) {
            output.check(fread_unlocked(to, 1, bytes, waiting.get()) == bytes);
        };
        std::string cell;
        for (std::uint64_t row = 0; row < rows; ++row) {
            for (std::size_t column = 0; column < columns_.size(); ++column) {
                std::size_t length = columns_[column].dtype->bytes;
                if (wasOpen[column]) read(&length, sizeof length);
                cell.resize(length);
                read(cell.data(), length);
                wasOpen[column] ? text(column, cell) : block_.append(cell);
            }
            endRow();
        }
        flush();
    }

    std::vector<NpyColumn> columns_;
    std::vector<TypeGuess> guesses_;
    File scratch_;
    Block block_;
    std::u32string points_;
};

}  // namespace eagle::io::detail
