// Checks a call's columns against each other, and turns each into its view.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/data/detail/Views.h>

namespace eagle::detail {

/// Gathers what one operation touches. Errors number the columns as the user wrote them, from 1.
class Binder {
public:
    /// An operation that puts columns of its own first says how many.
    Binder(const char* name, const Device& device, int hiddenColumns = 0) : device_(device), column_(-hiddenColumns) {
        operation.name = name;
    }

    Operation operation;

    const Device& device() const { return device_; }
    std::size_t length() const { return length_.value_or(0); }

    /// Moves on to the next column, and returns its number.
    int next() { return ++column_; }

    /// The next column has an element for each sample.
    void perSample(const Buffer& buffer, bool writes) {
        use(buffer, writes);
        if (column_ < 1) return;
        if (!length_) {
            length_ = buffer.length;
            lengthColumn_ = column_;
        } else if (buffer.length != *length_) {
            fail(operation.name, "columns differ in length: column ", column_, " has ", buffer.length,
                 " samples, but column ", lengthColumn_, " has ", *length_);
        }
    }

    /// The next column touches this buffer.
    void use(const Buffer& buffer, bool writes) {
        next();
        if (column_ >= 1 && buffer.device != device_) {
            fail(operation.name, "column ", column_, " is on another device: ", buffer.device.description(),
                 ", while the call runs on ", device_.description());
        }
        const Access access{buffer.memory.get(), buffer.bytes, writes};
        for (std::size_t k = 0; k < operation.accesses.size(); ++k) {
            if (conflict(access, operation.accesses[k])) {
                fail(operation.name, "columns ", numbers_[k], " and ", column_, " overlap in memory, and column ",
                     writes ? column_ : numbers_[k], " is written. Pass a copy, or mark both with in()");
            }
        }
        operation.touch(buffer.memory, buffer.bytes, writes);
        numbers_.push_back(column_);
    }

    template <class T> TableSource<T> table(const Array<T>& array) {
        use(Handles::buffer(array), false);
        if (!operation.faults) operation.faults = backendOf(device_).faultSlot();
        return {array.data(), array.size(), *operation.faults, operation.name, column_};
    }

private:
    Device device_;
    int column_;
    std::vector<int> numbers_;
    std::optional<std::size_t> length_;
    int lengthColumn_ = 0;
};

inline namespace EAGLE_ABI {

template <class T> ArrayView<T, true> viewOf(Binder& binder, const Array<T>& array) {
    binder.perSample(Handles::buffer(array), true);
    return {{}, array.data(), array.size()};
}

template <class T> ArrayView<T, false> viewOf(Binder& binder, const InColumn<T>& column) {
    binder.perSample(Handles::buffer(column.array), false);
    return {{}, column.array.data(), column.array.size()};
}

template <class T> OutputView<T> viewOf(Binder& binder, const OutputColumn<T>& column) {
    return {detail::viewOf(binder, column.array), column.start};
}

template <class T> TableView<T> viewOf(Binder& binder, const TableColumn<T>& column) {
    return {binder.table(column.array)};
}

template <class T> ScalarView<T> viewOf(Binder& binder, const Scalar<T>& scalar) {
    binder.use(Handles::buffer(scalar), false);
    return {{}, scalar.data()};
}

template <class T> LocalView<T> viewOf(Binder& binder, const LocalColumn<T>& column) {
    binder.next();
    return {{}, column.start};
}

inline IndexView viewOf(Binder& binder, IndexColumn) {
    binder.next();
    return {};
}

template <class Other> IndexView viewOf(Binder&, const Other&) {
    static_assert(aether::detail::never<Other>,
                  "a column is an Array, in(array), table(array), a Scalar, local(value) or sampleIndex. Make a "
                  "constant a member of the body, and put a std::vector into an Array");
    return {};
}

template <class Column> using ViewOf = decltype(detail::viewOf(std::declval<Binder&>(), std::declval<const Column&>()));

template <class V> inline constexpr bool hasLength = requires(V view) { view.length; };

}  // namespace EAGLE_ABI
}  // namespace eagle::detail
