// The logs and the counts of a system's events and schedules, as a kernel holds them.
#pragma once

#include <eagle/ode/detail/Numbers.h>
#include <eagle/records/detail/Staging.h>

namespace eagle::ode::detail::inline EAGLE_ABI {

template <class Sample> struct LogRow {
    double time;
    Sample state;
};

/// A sample's state is its index, the number of its rows in each log, and each of its counts.
template <class Sample, int Logs, int Counters> struct JournalView {
    using Element = RealOf<Sample>;
    template <int W> using State = Vec<aether::detail::Packed<stl::uint32_t, W>, 1 + Logs + Counters>;
    static constexpr bool writable = true;

    const EagleRecordsSlot* logs;
    eagle::detail::CpuThread thread;

    template <int W> struct Journal {
        const JournalView& view;
        State<W>& numbers;

        template <class Mask, class Dates, class States>
        EAGLE_INLINE void log(int k, const Mask& lanes, const Dates& date, const States& y) const {
            using aether::detail::getLane;
            static_assert(sizeof(LogRow<Sample>) == (sizeof(Sample) + 15) / 8 * 8, "the host must know this layout");
            const eagle::detail::RecordStaging staging{view.logs[k], view.thread};
            staging.append(lanes, numbers[0], numbers[1 + k],
                           [&](int lane) { return LogRow<Sample>{getLane(date, lane), getLane(y, lane)}; });
        }

        EAGLE_INLINE auto& count(int k) const { return numbers[1 + Logs + k]; }
    };

    EAGLE_INLINE State<1> load(PacketIndex<1> sample) const { return {static_cast<stl::uint32_t>(sample.first())}; }

    EAGLE_INLINE void store(PacketIndex<1> sample, const State<1>& numbers) const {
        loop<Logs>(0, [&](int k) { logs[k].counts[sample.first()] = numbers[1 + k]; });
    }

    EAGLE_INLINE static void markSpare(State<1>& numbers) { numbers[0] = eagle::detail::RecordTag::nobody; }

    template <int W> EAGLE_INLINE Journal<W> argument(State<W>& numbers) const { return {*this, numbers}; }
};

}  // namespace eagle::ode::detail::inline EAGLE_ABI
