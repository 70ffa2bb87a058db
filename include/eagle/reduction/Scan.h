// Running totals of a column, by any operator that `reduce` takes.
#pragma once

#include <eagle/filtering/detail/LookBack.h>
#include <eagle/reduction/Reduce.h>
#if EAGLE_GPU_CODE
#include <eagle/reduction/detail/ScanKernel.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Binds a scan's columns, and hands the work to its target.
template <class Operator, class T, class Out>
void scanInto(Binder binder, const Operator& op, const Array<T>& from, const Array<Out>& to, bool exclusive) {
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
    binder.scanForAddresses(op);

    const char* name = binder.operation.name;
    const Device& device = binder.device();
    const Leaves<Reducer> leaves{reducer, {{}, from.data(), from.size()}, {}};
    const Prefixes<Each> out{{{}, to.data(), to.size()}, mayNotFit<Result, Each> ? binder.faults() : FaultSlot{}, name};
    const std::size_t blocks = (from.size() + gpuScanTile<Reducer> - 1) / gpuScanTile<Reducer>;
    const std::size_t lookBackWords = LookBack<typename Reducer::State>::wordsFor(slotsBelow(tiers, blocks));
    const Buffer scratch = device.isCuda() ? Buffer::allocate(name, device, lookBackWords, sizeof(std::uint64_t), true)
                                           : Levels<Reducer>::allocate(name, device, from.size());
    binder.own("the scratch memory", scratch, true);

    const Levels<Reducer> levels(device, from.size(), scratch.memory.get());
    binder.operation.onCpu = [=](cpu::detail::Team& team, const Samples& samples) {
        for (int c = 0; c < components; ++c) {
            CpuPasses<Reducer>(team, leaves.of(c, samples), levels).scan(out.of(c), exclusive);
        }
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [=, lookBack = static_cast<std::uint64_t*>(scratch.memory.get())](const GpuCall& call) {
        const Kernel kernel(name, reinterpret_cast<const void*>(&scanKernel<Reducer, Each>));
        for (int c = 0; c < components; ++c) {
            const ScanArguments<Reducer, Each> arguments{leaves.of(c, call.samples), out.of(c), exclusive, lookBack};
            kernel.launch({blocks, tileThreads}, &arguments, call.stream);
        }
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree

namespace eagle::inline EAGLE_ABI {

/// Writes to each sample of `to` what `op` makes of `from` up to and including that sample. They may be one array. An
/// integer that does not fit in `to` is reported as an error once the call has finished; sums wrap beyond 64 bits. The
/// error names the sample.
///
/// A prefix of m samples combines, from the left, the nodes of `reduce`'s tree that the binary digits of m stand for: 7
/// samples give `(((a + b) + (c + d)) + (e + f)) + g`. So the last prefix may differ from `reduce` by rounding, and the
/// prefixes of positive floats may step back by a rounding error.
template <class Operator, detail::tree::Readable Column, class Out>
void inclusiveScan(const Target& target, const Operator& op, const Column& from, const Array<Out>& to) {
    detail::tree::scanInto(detail::Binder("inclusiveScan", target), op, detail::handleOf(from), to, false);
}

/// The same without the sample itself, so the first gets the operator's result for no samples. It has the bits of the
/// inclusive scan, moved up a place.
template <class Operator, detail::tree::Readable Column, class Out>
void exclusiveScan(const Target& target, const Operator& op, const Column& from, const Array<Out>& to) {
    detail::tree::scanInto(detail::Binder("exclusiveScan", target), op, detail::handleOf(from), to, true);
}

/// An inclusive scan that reads and writes only the active samples of `only(scanner)`.
template <class Operator, detail::tree::Readable Column, class Out>
void inclusiveScan(const Target& target, const detail::Only& only, const Operator& op, const Column& from,
                   const Array<Out>& to) {
    detail::tree::scanInto(detail::Binder("inclusiveScan", target, only), op, detail::handleOf(from), to, false);
}

/// An exclusive scan that reads and writes only the active samples of `only(scanner)`.
template <class Operator, detail::tree::Readable Column, class Out>
void exclusiveScan(const Target& target, const detail::Only& only, const Operator& op, const Column& from,
                   const Array<Out>& to) {
    detail::tree::scanInto(detail::Binder("exclusiveScan", target, only), op, detail::handleOf(from), to, true);
}

}  // namespace eagle::inline EAGLE_ABI
