// Checks a caller's bindings against a plugin's columns, and lays them out as its slots.
#pragma once

#include <eagle/plugin/Plugin.h>

#include <cstring>

#include "Code.h"

namespace eagle::plugin::detail {

/// Each takes whole 8-byte words.
struct Slots {
    std::vector<std::uint64_t> words;

    template <class T> void add(std::span<T> values) {
        const std::size_t start = words.size();
        words.resize(start + (values.size_bytes() + sizeof(words[0]) - 1) / sizeof(words[0]));
        std::memcpy(words.data() + start, values.data(), values.size_bytes());
    }

    template <class Slot> void add(const Slot& slot) { add(std::span<const Slot>(&slot, 1)); }
};

class Arguments {
public:
    /// Refuses a binding that names no column, or one that is bound already.
    Arguments(const Code& code, Binder& binder, const Bindings& bindings);

    /// A call that is only checked needs no kernel for its records.
    Slots ofBody(eagle::detail::KernelHandle orderKernel = {}) &&;
    Slots ofStart(const Random& random) &&;

private:
    /// Calls the binding function of the column's role.
    void add(const Column& column, bool writes);

    void addArray(const Column& column, bool writes);
    void addValue(const Column& column);
    void addTable(const Column& column);
    const eagle::detail::Streams& streamsFor(const Column& column) const;
    void addRandom(const eagle::detail::Streams& streams);
    void addTally(const Column& column);
    void addRow(const Column& column, bool writes);
    void addRecords(const Column& column);
    void addStack(const Column& column);

    Slots finish();
    EagleTableSlot checkedSlot(const Column& column, const void* data, std::size_t length) const;
    void requireType(const Column& column, NumberType type, int components) const;
    std::size_t placeOf(const Column& column) const { return &column - code_.description.columns.data(); }
    template <class Wanted> const Wanted& boundTo(const Column& column, const char* wanted) const;
    const Values& valuesFor(const Column& column, bool scalar, const char* wanted) const;
    [[noreturn]] void refuse(const Column& column, const std::string& cause, const char* rule = nullptr,
                             std::string found = {}, std::string expected = {}) const;

    const Code& code_;
    Binder& binder_;
    std::vector<const Bound*> bound_;  // for each column, or null
    Slots slots_;
    eagle::detail::KernelHandle orderKernel_;
};

}  // namespace eagle::plugin::detail
