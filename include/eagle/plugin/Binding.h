// What a caller gives for one of a plugin's columns.
#pragma once

#include <eagle/core/NumberType.h>
#include <eagle/data/Columns.h>
#include <eagle/random/Random.h>
#include <eagle/random/Tally.h>
#include <eagle/records/Records.h>
#include <eagle/records/StackColumn.h>

#include <variant>

namespace eagle::plugin {
namespace detail {

using eagle::detail::Buffer;

/// An Array or a Scalar whose type is known only at run time.
struct Values {
    Buffer buffer;  // component k of a Vec starts at element k * buffer.length
    NumberType type;
    int components;  // of a Vec; 0 for a plain number
    bool writable;
    bool isScalar = false;
    bool goesOn = false;  // for an output, whether the samples start from these values, and not from zero

    template <class Handle> static Values of(const Handle& handle, bool writable, bool isScalar = false) {
        using T = typename Handle::value_type;
        static_assert(eagle::detail::HasNumberType<aether::detail::Component<T>>,
                      "a plugin's columns hold plain numbers, or a Vec of them");
        return {eagle::detail::Handles::buffer(handle), eagle::detail::numberTypeOf<aether::detail::Component<T>>(),
                aether::detail::isVec<T> ? aether::detail::componentCount<T> : 0, writable, isScalar};
    }
};

/// Records whose type is known only at run time.
struct Rows {
    std::shared_ptr<const eagle::detail::RecordStore> store;
    NumberType type;
    int components;
    bool raises = true;  // whether too little room is an error of the call, and not only of reading them
};

/// A parameter's value, by component, or a stack's depth.
using Constant = std::vector<long double>;

using Bound = std::variant<Values, Constant, eagle::detail::Streams, Tally, Rows>;

}  // namespace detail

/// A column's name, and what the caller gives for it. Write it in braces, as `{"dt", 1e-2}`. The call that takes it
/// refuses a wrong type, width or length.
class Binding {
public:
    /// Binds a Random, a Tally, or a value whose type is known only at run time.
    Binding(std::string column, detail::Bound bound) : name(std::move(column)), value_(std::move(bound)) {}

    /// Binds an array that the plugin may write.
    template <class T>
    Binding(std::string column, const Array<T>& array) : Binding(std::move(column), detail::Values::of(array, true)) {}

    /// Binds `in(array)`, which the plugin only reads.
    template <class T>
    Binding(std::string column, const eagle::detail::InColumn<T>& input)
        : Binding(std::move(column), detail::Values::of(input.array, false)) {}

    /// Binds `table(array)`.
    template <class T>
    Binding(std::string column, const eagle::detail::TableColumn<T>& table)
        : Binding(std::move(column), detail::Values::of(table.array, false)) {}

    /// Binds `row(array, length)`.
    template <class T, bool Writable>
    Binding(std::string column, const eagle::detail::RowColumn<T, Writable>& row)
        : Binding(std::move(column),
                  detail::Values{row.buffer, eagle::detail::numberTypeOf<T>(),
                                 static_cast<int>(std::min<std::size_t>(row.length, INT32_MAX)), Writable}) {}

    /// Binds records to append to.
    template <class T> Binding(std::string column, const Records<T>& records) : name(std::move(column)) {
        const auto values = detail::Values::of(records.values(), true);
        value_ = detail::Rows{eagle::detail::Handles::shared(records), values.type, values.components};
    }

    /// Gives a stack the depth of `stack<T>(depth)`.
    template <class T>
    Binding(std::string column, const eagle::detail::StackColumn<T>& stack) : Binding(std::move(column), stack.depth) {}

    /// Binds a Scalar, which may change between a pipeline's replays.
    template <class T>
    Binding(std::string column, const Scalar<T>& scalar)
        : Binding(std::move(column), detail::Values::of(scalar, false, true)) {}

    /// Binds a number, which a pipeline records as it is. For a stack, it is the depth.
    template <eagle::detail::HasNumberType T>
    Binding(std::string column, T number)
        : Binding(std::move(column), detail::Constant{static_cast<long double>(number)}) {}

    /// Binds a Vec to a parameter or a local.
    template <eagle::detail::HasNumberType T, int N>
    Binding(std::string column, const Vec<T, N>& numbers)
        : Binding(std::move(column), detail::Constant(numbers.begin(), numbers.end())) {}

    std::string name;  ///< the column's name

    /// What was given, as the loader reads it.
    const detail::Bound& bound() const { return value_; }

private:
    detail::Bound value_ = detail::Constant();
};

/// The bindings of one call, in any order.
using Bindings = std::vector<Binding>;

}  // namespace eagle::plugin
