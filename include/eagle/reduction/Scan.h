// Running totals of a column, by any operator that `reduce` takes.
#pragma once

#include <eagle/reduction/Reduce.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

template <bool Exclusive, class Operator, class T, class Out>
void scan(Binder binder, const Operator& op, const Array<T>& from, const Array<Out>& to) {
    constexpr int components = (columnsIn<Operator, T>);
    const auto reducer = reducerFor<T, Out>(op);
    using Reducer = std::remove_const_t<decltype(reducer)>;
    using Result = typename Reducer::Result;
    using Each = std::conditional_t<byComponent<Operator>, Component<Out>, Out>;
    static_assert(columnsIn<Operator, Out> == components && std::is_convertible_v<Result, Each> &&
                      !(std::is_floating_point_v<Result> && std::is_integral_v<Each>),
                  "a scan's destination must be able to hold what the operator gives: an Array of that type, or of a "
                  "floating-point type if that is one");

    bool inPlace = false;
    if constexpr (std::is_same_v<T, Out>) inPlace = from.data() == to.data() && from.size() == to.size();
    if (!inPlace) binder.perSample(Handles::buffer(from), false, 0);
    binder.perSample(Handles::buffer(to), true, 0);
    binder.watchForAddresses(op);

    const char* name = binder.operation.name;
    const Prefixes<Each> first{
        {{}, to.data(), to.size()}, mayNotFit<Result, Each> ? binder.faults() : FaultSlot{}, name};
    const Buffer scratch = Levels<Reducer>::allocate(name, binder.device(), from.size());
    submit<components>(binder, reducer, from, scratch, [first](auto passes, int component) {
        Prefixes<Each> out = first;
        out.column.data += component * out.column.length;
        for (int k = 0; k < passes.levels.top(); ++k) passes.rise(k, nullptr);
        for (int k = passes.levels.top(); k >= 0; --k) passes.template fall<Exclusive>(k, out);
    });
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree

namespace eagle::inline EAGLE_ABI {

/// Writes to each sample of `to` what `op` makes of `from` up to and including that sample. They may be one array. An
/// integer that does not fit in `to` is reported as an error once the call has finished.
template <class Operator, detail::tree::Readable Column, class Out>
void inclusiveScan(const Target& target, const Operator& op, const Column& from, const Array<Out>& to) {
    detail::tree::scan<false>(detail::Binder("inclusiveScan", target), op, detail::tree::arrayOf(from), to);
}

/// The same without the sample itself, so the first gets the operator's result for no samples.
template <class Operator, detail::tree::Readable Column, class Out>
void exclusiveScan(const Target& target, const Operator& op, const Column& from, const Array<Out>& to) {
    detail::tree::scan<true>(detail::Binder("exclusiveScan", target), op, detail::tree::arrayOf(from), to);
}

/// These two read and write only the active samples of `only(scanner)`.
template <class Operator, detail::tree::Readable Column, class Out>
void inclusiveScan(const Target& target, const detail::Only& only, const Operator& op, const Column& from,
                   const Array<Out>& to) {
    detail::tree::scan<false>(detail::Binder("inclusiveScan", target, only), op, detail::tree::arrayOf(from), to);
}

template <class Operator, detail::tree::Readable Column, class Out>
void exclusiveScan(const Target& target, const detail::Only& only, const Operator& op, const Column& from,
                   const Array<Out>& to) {
    detail::tree::scan<true>(detail::Binder("exclusiveScan", target, only), op, detail::tree::arrayOf(from), to);
}

}  // namespace eagle::inline EAGLE_ABI
