// Writes a NumPy structured array.
#pragma once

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
        if (isOpen || !output.isDraft()) scratch_ = output.openScratch();
        if (!scratch_) output.write(writeNpyHeader(columns_, 0));
    }

    void text(std::size_t column, std::string_view value) override {
        const Dtype* const dtype = columns_[column].dtype.get();
        if (dtype == nullptr) {
            guesses_[column].observe(value);
            block_.append(bytesOf(std::array{value.size()}));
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
        columns_[column].dtype == fields[column].origin ? block_.append(cell) : Sink::copy(column, cell);
    }

    void endRow() override {
        if (block_.isFull()) flush();
    }

    void finish() override {
        flush();
        scratch_ ? emptyScratch() : output.rewriteStart(writeNpyHeader(columns_, rows));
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
        const bool isWide = dtype.kind() == 'U';
        if (isWide && !fromUtf8(value, points_)) reject(column, "it is not valid UTF-8");
        if (isWide && dtype.isSwapped()) swapBytes(points_);
        const std::string_view bytes = isWide ? bytesOf(points_) : value;
        if (bytes.size() > dtype.bytes || !dtype.isUnderstood())
            reject(column, excerpt(value), " does not fit ", dtype.descr);
        std::fill(cell + bytes.copy(cell, bytes.size()), cell + dtype.bytes, '\0');
    }

    void flush() {
        const std::string_view bytes = block_.take();
        if (!scratch_) {
            output.write(bytes);
            return;
        }
        waiting_.push_back(bytes.size());
        output.check(std::fwrite(bytes.data(), 1, bytes.size(), scratch_.get()) == bytes.size());
    }

    void emptyScratch() {
        std::vector<std::size_t> settledBytes;  // or SIZE_MAX
        std::size_t recordBytes = 0;
        for (std::size_t column = 0; column < columns_.size(); ++column) {
            std::shared_ptr<const Dtype>& dtype = columns_[column].dtype;
            settledBytes.push_back(dtype ? dtype->bytes : SIZE_MAX);
            if (!dtype) dtype = std::make_shared<const Dtype>(guesses_[column].choice());
            recordBytes += dtype->bytes;
        }
        if (recordBytes > TableReader::maxLineBytes)
            output.fail("a record would be longer than the limit of ", TableReader::maxLineBytes, " bytes; write CSV");
        output.write(writeNpyHeader(columns_, rows));

        const File scratch = std::move(scratch_);
        output.check(std::fseek(scratch.get(), 0, SEEK_SET) == 0);
        for (std::string block; const std::size_t size : waiting_) {
            block.resize(size);
            output.check(std::fread(block.data(), 1, size, scratch.get()) == size);
            for (const char* cell = block.data(); cell < block.data() + size; endRow()) {
                for (std::size_t column = 0; column < columns_.size(); ++column) {
                    std::size_t length = settledBytes[column];
                    const bool wasOpen = length == SIZE_MAX;
                    if (wasOpen) std::memcpy(&length, std::exchange(cell, cell + sizeof length), sizeof length);
                    wasOpen ? text(column, {cell, length}) : block_.append({cell, length});
                    cell += length;
                }
            }
        }
        flush();
    }

    template <class Values> static std::string_view bytesOf(const Values& values) {
        return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]};
    }

    std::vector<NpyColumn> columns_;
    std::vector<TypeGuess> guesses_;
    File scratch_;
    std::vector<std::size_t> waiting_;  // the sizes of its blocks
    Block block_;
    std::u32string points_;
};

}  // namespace eagle::io::detail
