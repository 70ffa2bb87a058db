// Combines a column's samples into one value, which stays on the device.
#pragma once

#include <eagle/reduction/Operators.h>
#include <eagle/reduction/detail/ReduceInto.h>

namespace eagle {
inline namespace EAGLE_ABI {

/// Returns a Scalar with the column's samples, combined in order by `op`. It allocates that and a little scratch memory
/// with each call, or once if it is recorded. Throws if the column is on another device.
///
/// `op` is one of Operators.h, or your own, which takes two whole elements of up to 4,096 bytes, or 512 on a GPU. It
/// must be associative. It need not be commutative, since its first operand always stands for the earlier samples. Its
/// `identity()` is the result for no samples, and is never an operand.
///
/// The covered samples, numbered from 0, are the leaves of one binary tree. Each node is an aligned block of a power of
/// two of samples, and combines its two halves; a node with an empty right half is its left half. The result is the
/// root. So if you cut a column into chunks of one power of two, the last of them shorter, and reduce each with Sum,
/// Min, Max or your own operator, reducing those results gives the bits of the whole.
template <class Operator, detail::tree::Readable Column>
auto reduce(const Target& target, const Operator& op, const Column& column) {
    return detail::tree::reduceOnce(detail::Binder("reduce", target), op, detail::handleOf(column));
}

/// The same for the active samples of `only(scanner)`.
template <class Operator, detail::tree::Readable Column>
auto reduce(const Target& target, const detail::Only& only, const Operator& op, const Column& column) {
    return detail::tree::reduceOnce(detail::Binder("reduce", target, only), op, detail::handleOf(column));
}

}  // namespace EAGLE_ABI

/// A `reduce` of arrays of T that owns its scratch memory and its result, so that running it allocates nothing on the
/// device. A cheap shared handle, for one thread at a time.
template <class Operator, class T> class Reduction {
public:
    /// The type that the operator gives for elements of T.
    using Result = detail::tree::ResultOf<Operator, T>;

    /// Makes room for arrays of up to `capacity` samples.
    Reduction(const Device& device, std::size_t capacity, const Operator& op = {})
        : op_(op),
          capacity_(capacity),
          scratch_(std::make_shared<const detail::Buffer>(Levels::allocate("Reduction", device, capacity))),
          result_(device) {}

    /// Reduces the column into result(), and returns that. A pipeline runs such calls in turn. Throws if the column is
    /// longer than the capacity.
    template <class File = detail::ThisFile> Scalar<Result> run(const Target& target, const Array<T>& column) const {
        return submit<File>(detail::Binder(name, target), column);
    }

    /// The same for the active samples of `only(scanner)`.
    template <class File = detail::ThisFile>
    Scalar<Result> run(const Target& target, const detail::Only& only, const Array<T>& column) const {
        return submit<File>(detail::Binder(name, target, only), column);
    }

    /// The Scalar that every run writes.
    const Scalar<Result>& result() const { return result_; }

private:
    using Levels = detail::tree::Levels<detail::tree::ReducerFor<Operator, T>>;
    static constexpr const char* name = "Reduction::run";

    template <class File> Scalar<Result> submit(detail::Binder binder, const Array<T>& column) const {
        if (column.size() > capacity_) {
            detail::fail(binder.operation.name, "the column has ", column.size(),
                         " samples, but the Reduction was made for ", capacity_);
        }
        binder.own("the Reduction", detail::Handles::buffer(result_), true);
        detail::tree::reduceInto(binder, op_, column, *scratch_, result_.data());
        return result_;
    }

    Operator op_;
    std::size_t capacity_;
    detail::Shared<const detail::Buffer> scratch_;
    Scalar<Result> result_;
};

}  // namespace eagle
