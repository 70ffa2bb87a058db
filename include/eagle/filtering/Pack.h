// Copies a column's active samples side by side into a shorter array, and back.
#pragma once

#include <eagle/filtering/Scanner.h>
#include <eagle/filtering/detail/MoveKernel.h>
#if EAGLE_GPU_CODE
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::compaction {

/// Errors call the source column 1 and the destination column 2.
template <class T> Move<T> bindMove(Binder& binder, const Buffer& full, const Buffer& packed, bool packs) {
    if (!packs) binder.use(packed, false);
    binder.perSample(full, !packs, 0);
    if (packs) binder.use(packed, true);
    const auto view = [](const Buffer& buffer) {
        return ArrayView<T, true>{{}, static_cast<Component<T>*>(buffer.memory.get()), buffer.length};
    };
    return {view(full), view(packed), packs, binder.faults(), binder.operation.name, {}};
}

/// Takes a Move, or a type that refines one.
template <class AnyMove> void submitMove(Binder& binder, const AnyMove& unbounded) {
    binder.operation.onCpu = [unbounded](cpu::detail::Team& team, const Samples& samples) {
        constexpr std::size_t chunk = 8192;
        AnyMove move = unbounded;
        move.samples = samples;
        team.forEachChunk({0, move.count(true)}, chunk, [move](cpu::detail::Range range) {
            for (std::size_t k = range.begin; k < range.end; ++k) move(k);
        });
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [unbounded](const GpuCall& call) {
        AnyMove move = unbounded;
        move.samples = call.samples;
        Samples most = call.samples;
        most.length = std::min(most.length, move.packed.length + 1);  // one more, to report an empty array too
        const Kernel kernel(move.operation, reinterpret_cast<const void*>(&moveKernel<AnyMove>));
        kernel.launchEarly(kernel.covering(most), &move, call);
    };
#endif
    binder.submit();
}

template <class T> void moveArray(Binder binder, const Array<T>& full, const Array<T>& packed, bool packs) {
    submitMove(binder, bindMove<T>(binder, Handles::buffer(full), Handles::buffer(packed), packs));
}

}  // namespace eagle::detail::inline EAGLE_ABI::compaction

namespace eagle::filtering::inline EAGLE_ABI {

/// Copies the k-th active sample of `from` to element k of `packed`, and leaves the rest of that alone. If `packed` is
/// too short, it is filled, and an error is reported once the call has finished. The error gives both numbers.
template <class T>
void pack(const Target& target, const Scanner& scanner, const std::type_identity_t<Array<T>>& from,
          const Array<T>& packed) {
    detail::compaction::moveArray(detail::Binder("pack", target, only(scanner)), from, packed, true);
}

/// The way back: copies element k of `packed` to the k-th active sample of `to`. A `packed` that is too short is an
/// error, as for `pack`.
template <class T>
void scatter(const Target& target, const Scanner& scanner, const std::type_identity_t<Array<T>>& packed,
             const Array<T>& to) {
    detail::compaction::moveArray(detail::Binder("scatter", target, only(scanner)), to, packed, false);
}

}  // namespace eagle::filtering::inline EAGLE_ABI
