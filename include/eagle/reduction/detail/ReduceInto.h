// Binds a reduction's column, and hands the work to its target.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/reduction/detail/CpuPasses.h>
#include <eagle/reduction/detail/ReducerFor.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_GPU_CODE
#include <eagle/reduction/detail/ReduceKernel.h>
#endif
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Where a reduction ends: in results, or in the tree's roots if they are to be nodes of a larger one.
struct Ending {
    Ending(void* memory, bool unfinished = false) : address(memory), isRoot(unfinished) {}

    void* address;
    bool isRoot;
};

/// Where nvcc does not compile the call, `handle` may be that of a reduceKernel<Reducer> compiled elsewhere.
template <class Operator, class T>
void reduceInto(Binder& binder, const Operator& op, const Array<T>& column, const Buffer& scratch, Ending ending,
                [[maybe_unused]] KernelHandle handle = {}) {
    using Reducer = ReducerFor<Operator, T>;
    constexpr int components = (columnsIn<Operator, T>);
    viewOf(binder, in(column));
    binder.own("the scratch memory", scratch, true);
    binder.scanForAddresses(op);

    const Leaves<Reducer> leaves{reducerFor<T>(op), {{}, column.data(), column.size()}, {}};
    const Levels<Reducer> levels(binder.device(), column.size(), scratch.memory.get());
    auto* results = static_cast<typename Reducer::Result*>(ending.address);
    auto* roots = static_cast<typename Reducer::State*>(ending.address);
    binder.operation.onCpu = [=](cpu::detail::Team& team, const Samples& samples) {
        for (int c = 0; c < components; ++c) {
            const auto root = CpuPasses<Reducer>(team, leaves.of(c, samples), levels).root();
            if (ending.isRoot) {
                roots[c] = root;
            } else {
                results[c] = leaves.reducer.finish(root, samples.count());
            }
        }
    };
#if EAGLE_GPU_CODE
    handle = reinterpret_cast<const void*>(&reduceKernel<Reducer>);
#endif
#if EAGLE_CUDA
    const auto onGpu = [=, name = binder.operation.name](GpuCall call) {
        const Kernel kernel(name, handle);
        for (int c = 0; c < components; ++c) {
            for (int k = 0; k <= levels.top(); ++k) {
                ReduceArguments<Reducer> arguments{leaves.of(c, call.samples), levels[k], results + c};
                if (ending.isRoot && k == levels.top()) arguments.level.parents = roots + c;
                Samples threads = call.samples;
                threads.length = levels.tilesIn(levels[k].width(call.samples.length)) * tileThreads;
                kernel.launchEarly({kernel.covering(threads).blocks, tileThreads}, &arguments, call);
                call.afterKernel = true;
            }
        }
    };
    if (handle) binder.operation.onGpu = onGpu;
#endif
    binder.submit();
}

template <class Operator, class T> auto reduceOnce(Binder binder, const Operator& op, const Array<T>& column) {
    const auto scratch =
        Levels<ReducerFor<Operator, T>>::allocate(binder.operation.name, binder.device(), column.size());
    auto result = binder.newScalar<ResultOf<Operator, T>>();
    reduceInto(binder, op, column, scratch, result.data());
    return result;
}

/// An Array, or in(array).
template <class Column>
concept Readable = requires(const Column& column) { Array(detail::handleOf(column)); };

}  // namespace eagle::detail::inline EAGLE_ABI::tree
