// A reduction is a pass over each level of tiles, from the bottom up. A scan then comes down again.
#pragma once

#include <eagle/data/detail/Binder.h>
#include <eagle/reduction/detail/CpuTile.h>
#include <eagle/reduction/detail/GpuTile.h>
#if EAGLE_GPU_CODE
#include <eagle/reduction/detail/TreeKernels.h>
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail::inline EAGLE_ABI::tree {

/// The levels above `length` samples, one after another in scratch memory.
template <class Reducer> class Levels {
public:
    using State = typename Reducer::State;

    Levels(const Device& device, std::size_t length, void* scratch = nullptr)
        : scratch_(static_cast<State*>(scratch)),
          tileHeight_(std::countr_zero(device.isCuda() ? gpuTile<Reducer> : cpuTile)) {
        for (std::size_t width = tilesIn(length); width > 1; width = tilesIn(width)) {
            starts_[top_ + 1] = starts_[top_] + width;
            ++top_;
        }
    }

    static Buffer allocate(const char* operation, const Device& device, std::size_t length) {
        const Levels levels(device, length);
        return Buffer::allocate(operation, device, levels.starts_[levels.top_], sizeof(State), false);
    }

    int top() const { return top_; }

    Level<State> operator[](int k) const {
        return {k > 0 ? scratch_ + starts_[k - 1] : nullptr, k < top_ ? scratch_ + starts_[k] : nullptr,
                k * tileHeight_};
    }

    /// At least one, since even no samples have a result.
    std::size_t tilesIn(std::size_t width) const { return width == 0 ? 1 : ((width - 1) >> tileHeight_) + 1; }

private:
    State* scratch_;
    int tileHeight_;
    int top_ = 0;
    std::size_t starts_[8] = {};  // enough for 2^63 samples in the smallest tiles
};

/// Writes a scan's prefixes on a CPU.
template <class Reducer, class Out, bool Exclusive> struct PutPrefix {
    static constexpr bool exclusive = Exclusive;
    Reducer reducer;
    Prefixes<Out> out;
    const std::uint32_t* indices;

    void operator()(std::size_t k, const typename Reducer::State& prefix) const {
        const std::size_t sample = indices != nullptr ? indices[k] : k;
        out.column.store(onlySample(sample), out.narrow(reducer.finish(prefix, k + !Exclusive), sample));
    }
};

template <class Reducer> struct CpuPasses {
    using State = typename Reducer::State;

    cpu::detail::Team& team;
    Leaves<Reducer> leaves;
    const Levels<Reducer>& levels;
    std::size_t samples = leaves.samples.count();

    void rise(int k, typename Reducer::Result* result) const {
        const Level<State> level = levels[k];
        forEachTile(level, [&](std::size_t tile, std::size_t count) {
            const auto from = [&](const auto& source) {
                return riseInTile(leaves.reducer, source, tile * cpuTile, count);
            };
            const State total = k > 0                               ? from(level.nodes)
                                : leaves.samples.indices != nullptr ? from(leaves)  // NOLINT(*-nested-conditional-*)
                                                                    : from(AdjacentLeaves<Reducer>{leaves});
            if (level.parents != nullptr) {
                level.parents[tile] = total;
            } else {
                *result = leaves.reducer.finish(total, samples);
            }
        });
    }

    template <bool Exclusive, class Out> void fall(int k, const Prefixes<Out>& out) const {
        using Put = PutPrefix<Reducer, Out, Exclusive>;
        const Level<State> level = levels[k];
        const Reducer& reducer = leaves.reducer;
        forEachTile(level, [&](std::size_t tile, std::size_t count) {
            TileNodes<Reducer> room;
            const auto between = [&](const auto& source, const auto& put) {
                fallInTile<Reducer>(
                    reducer, source, tile * cpuTile, count, put, tile > 0 ? level.parents[tile - 1] : reducer.neutral,
                    static_cast<const State*>(level.parents != nullptr ? level.parents + tile : nullptr), room);
            };
            if (k > 0) {
                between(level.nodes, InPlace<State>{level.nodes});
            } else if (leaves.samples.indices != nullptr) {
                between(leaves, Put{reducer, out, leaves.samples.indices});
            } else {
                between(AdjacentLeaves<Reducer>{leaves}, Put{reducer, out, nullptr});
            }
        });
    }

    template <class Work> void forEachTile(const Level<State>& level, const Work& work) const {
        constexpr std::size_t tilesAtOnce = 8;  // some microseconds of work, to be worth waking a thread
        const std::size_t width = level.width(samples);
        team.forEachChunk({0, levels.tilesIn(width)}, tilesAtOnce, [&](cpu::detail::Range tiles) {
            for (std::size_t tile = tiles.begin; tile < tiles.end; ++tile) {
                work(tile, std::min(cpuTile, width - tile * cpuTile));
            }
        });
    }
};

#if EAGLE_GPU_CODE

template <class Reducer> struct GpuPasses {
    const char* operation;
    GpuCall call;
    Leaves<Reducer> leaves;
    const Levels<Reducer>& levels;

    void rise(int k, typename Reducer::Result* result) {
        launch(k, &riseKernel<Reducer>, RiseArguments<Reducer>{leaves, levels[k], result});
    }

    template <bool Exclusive, class Out> void fall(int k, const Prefixes<Out>& out) {
        launch(k, &fallKernel<Reducer, Out>, FallArguments<Reducer, Out>{leaves, levels[k], out, Exclusive});
    }

    template <class Arguments> void launch(int k, void (*function)(Arguments), const Arguments& arguments) {
        const Kernel kernel(operation, reinterpret_cast<const void*>(function));
        Samples threads = call.samples;
        threads.length = levels.tilesIn(levels[k].width(call.samples.length)) * tileThreads;
        kernel.launchEarly({kernel.covering(threads).blocks, tileThreads}, &arguments, call);
        call.afterKernel = true;
    }
};

#endif

/// Submits `program(passes, c)` for each component c of the column, with the passes of the target's back end.
template <int Components, class Reducer, class T, class Program>
void submit(Binder& binder, const Reducer& reducer, const Array<T>& column, const Buffer& scratch,
            const Program& program) {
    binder.own("the scratch memory", scratch, true);
    const Levels<Reducer> levels(binder.device(), column.size(), scratch.memory.get());
    const auto leavesOf = [reducer, data = column.data(), length = column.size()](int c, const Samples& samples) {
        return Leaves<Reducer>{reducer, {{}, data + c * length, length}, samples};
    };
    binder.operation.onCpu = [=](cpu::detail::Team& team, const Samples& samples) {
        for (int c = 0; c < Components; ++c) program(CpuPasses<Reducer>{team, leavesOf(c, samples), levels}, c);
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [=, name = binder.operation.name](const GpuCall& call) {
        for (int c = 0; c < Components; ++c)
            program(GpuPasses<Reducer>{name, call, leavesOf(c, call.samples), levels}, c);
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail::inline EAGLE_ABI::tree
