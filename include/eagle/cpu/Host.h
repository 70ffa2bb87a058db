// Threaded loops over the caller's own memory, one sample or one SIMD packet at a time.
#pragma once

#include <aether/aether.h>
#include <aether/detail/PacketMemory.h>
#include <eagle/core/Error.h>
#include <eagle/cpu/detail/Team.h>

#include <iterator>

namespace eagle::cpu::inline EAGLE_ABI {

/// Threaded loops over your own memory. Every launch has finished when it returns. If a body throws, chunks not yet
/// begun are dropped and the first exception reaches the caller.
///
/// `flags` is anything indexable, a pointer too, and non-zero means set. A launch throws if a container has fewer than
/// n flags, or if n was a negative number.
///
/// Inside your own parallel region, each thread that calls gets its whole launch run, on that thread alone unless
/// OpenMP nesting is on.
class Host {
public:
    /// Calls `body(SampleIndex)` for each of n samples. The compiler may vectorise the loop, and round the end of a
    /// chunk differently from the rest. So the results do not depend on the number of threads, but may on n.
    template <class Body> static void launch(std::size_t n, Body&& body) {
        checkCount("Host::launch", n);
        detail::forEachChunk(n, 1, [&](detail::Range range) {
            for (std::size_t i = range.begin; i < range.end; ++i) body(SampleIndex(i));
        });
    }

    /// Calls `body(SampleIndex)` for each sample whose flag is set.
    template <class Flags, class Body> static void launchIf(std::size_t n, const Flags& flags, Body&& body) {
        flagged<flagsAtOnce>("Host::launchIf", n, flags, true, eachSample(body));
    }

    /// Calls `body(SampleIndex)` for each sample whose flag is clear.
    template <class Flags, class Body> static void launchIfNot(std::size_t n, const Flags& flags, Body&& body) {
        flagged<flagsAtOnce>("Host::launchIfNot", n, flags, false, eachSample(body));
    }

    /// Calls `body(PacketIndex)` for each packet, which is as wide as a register of T. For a type with no SIMD form,
    /// such as SoftDouble, the width is 1, the values are plain, and a mask is a bool. The results of the packet
    /// launches depend neither on n nor on the number of threads.
    template <class T = double, class Body> static void packetLaunch(std::size_t n, Body&& body) {
        checkCount("Host::packetLaunch", n);
        forEachPacket<width<T>>(n,
                                [&](std::size_t first, unsigned lanes) { body(PacketIndex<width<T>>(first, lanes)); });
    }

    /// Calls `body(PacketIndex, mask)` for each packet with a flag set. Only those lanes are active.
    template <class T = double, class Flags, class Body>
    static void packetLaunchIf(std::size_t n, const Flags& flags, Body&& body) {
        flagged<width<T>>("Host::packetLaunchIf", n, flags, true, withMask<width<T>>(body));
    }

    /// Calls `body(PacketIndex, mask)` for each packet with a flag clear. Only those lanes are active.
    template <class T = double, class Flags, class Body>
    static void packetLaunchIfNot(std::size_t n, const Flags& flags, Body&& body) {
        flagged<width<T>>("Host::packetLaunchIfNot", n, flags, false, withMask<width<T>>(body));
    }

    /// Loads a packet's elements of `data`, and touches only the active lanes' memory. An inactive lane, past n or with
    /// the wrong flag, holds a copy of an active one.
    template <class T, int W> EAGLE_INLINE static auto packetLoad(const T* data, PacketIndex<W> packet) {
        static_assert(W == 1 || width<T> > 1, "this type has no SIMD form: name it, as in packetLaunch<T>(n, body)");
        return aether::detail::loadPacket(data, packet);
    }

    /// Writes the active lanes of `value`, converted to T.
    template <class T, int W, class Value>
    EAGLE_INLINE static void packetStore(T* data, PacketIndex<W> packet, const Value& value) {
        static_assert(W == 1 || width<T> > 1, "this type has no SIMD form: name it, as in packetLaunch<T>(n, body)");
        if constexpr (W > 1 && aether::detail::isVec<T>) {
            aether::detail::Packed<T, W> converted;
            aether::detail::storePacket(data, packet, converted = value);
        } else {
            aether::detail::storePacket<T, W>(data, packet, value);
        }
    }

private:
    template <class T> static constexpr int width = aether::detail::lanesFor<T>;
    static constexpr int flagsAtOnce = 8;

    static void checkCount(const char* operation, std::size_t n) {
        const auto count = static_cast<std::ptrdiff_t>(n);
        if (count < 0) eagle::detail::fail(operation, "the count of samples is negative: ", count);
    }

    /// Calls `visit(first, lanes)` for each packet of n samples, with a bit in `lanes` for each sample below n.
    template <int W, class Visit> static void forEachPacket(std::size_t n, const Visit& visit) {
        detail::forEachChunk(n, W, [&](detail::Range range) EAGLE_FLATTEN {
            EAGLE_ROLLED
            for (std::size_t first = range.begin; first < range.end; first += W) {
                const std::size_t left = range.end - first;
                visit(first, detail::opaque(left >= W ? aether::detail::allLanes<W> : (1U << left) - 1));
            }
        });
    }

    template <int W, class Flags, class Visit>
    static void flagged(const char* operation, std::size_t n, const Flags& flags, bool wanted, const Visit& visit) {
        checkCount(operation, n);
        if constexpr (requires { std::size(flags); }) {
            if (std::size(flags) < n) {
                eagle::detail::fail(operation, n, " samples, but only ", std::size(flags), " flags");
            }
        }
        forEachPacket<W>(n, [&](std::size_t first, unsigned lanes) {
            const auto setAmong = [&](int count) {
                unsigned bits = 0;
                EAGLE_UNROLL
                for (int lane = 0; lane < count; ++lane) {
                    bits |= unsigned{static_cast<bool>(flags[first + lane])} << lane;
                }
                return bits;
            };
            const unsigned set = lanes == aether::detail::allLanes<W> ? setAmong(W) : setAmong(std::countr_one(lanes));
            const unsigned active = wanted ? set : lanes & ~set;
            if (active != 0) visit(first, detail::opaque(active));
        });
    }

    template <class Body> static auto eachSample(Body& body) {
        return [&body](std::size_t first, unsigned active) {
            for (; active != 0; active &= active - 1) body(SampleIndex(first + std::countr_zero(active)));
        };
    }

    template <int W, class Body> static auto withMask(Body& body) {
        return [&body](std::size_t first, unsigned active) {
            const PacketIndex<W> packet(first, active);
            body(packet, packet.mask());
        };
    }
};

}  // namespace eagle::cpu::inline EAGLE_ABI
