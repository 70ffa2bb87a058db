// Binds a scan's columns, and hands the work to its target.
#pragma once

#include <eagle/filtering/detail/LookBack.h>
#include <eagle/reduction/detail/ReduceInto.h>
#if EAGLE_GPU_CODE
#include <eagle/reduction/detail/ScanKernel.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::tree {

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
