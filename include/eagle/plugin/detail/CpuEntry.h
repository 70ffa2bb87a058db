// Inside a plugin's CPU library: what its entry point returns.
#pragma once

#include <eagle/plugin/detail/Declaration.h>
#include <eagle/run/detail/CpuScheduler.h>
#include <eagle/run/detail/ForEachLoop.h>

#include <cstring>

#ifdef EAGLE_HOSTED
#include <exception>
#endif

namespace eagle::plugin::detail {

/// No exception may leave a plugin. Traced code throws none, and so needs no C++ library.
template <class Work> void reportingExceptions([[maybe_unused]] const EagleWorker& worker, const Work& work) noexcept {
#ifdef EAGLE_HOSTED
    try {
        work();
    } catch (const std::exception& error) {
        worker.fail(worker.context, error.what());
    } catch (...) {
        worker.fail(worker.context, "the body threw an exception");
    }
#else
    work();
#endif
}

/// `program()` makes the program.
template <bool UntilDone, class MakeProgram> EagleProgram entryFor(MakeProgram /*program*/) {
    using Program = decltype(MakeProgram{}());
    using Job = typename Program::Job;
    const auto run = [](const EagleCall* call, const void* slots, const EagleWorker* worker) noexcept {
        reportingExceptions(*worker, [&] {
            typename Program::Block block;
            std::memcpy(static_cast<void*>(&block), slots, sizeof block);
            const Job job = MakeProgram{}().job(block, worker->thread);
            if constexpr (UntilDone) {
                core::runOnThread<Job>(call, &job, worker);
            } else {
                const core::Samples& samples = reinterpret_cast<const core::Run*>(call)->samples;
                for (auto next = worker->claim(worker->context); next.begin < next.end;
                     next = worker->claim(worker->context)) {
                    core::forEachIn(job, samples, {next.begin, next.end});
                }
            }
        });
    };
    EagleProgram entry{sizeof(EagleProgram), Job::cpuWidth(), 0, run};
    if constexpr (UntilDone) entry.scratchBytes = core::cpuScratch<Job>;
    return entry;
}

/// Describes the declaration that `Declare` returns.
template <auto Declare> class CpuEntry {
    using Declared = decltype(Declare());
    static constexpr int mostColumns = decltype(Declared::items)::size;

public:
    static const EaglePlugin* get() {
        static const CpuEntry entry;
        return &entry.plugin_;
    }

private:
    CpuEntry() {
        declared_.items.apply([this](const auto&... items) { (this->add(items), ...); });
        if constexpr (Declared::hasStart) {
            start_ = entryFor<false>([] { return typename Declared::Start{}; });
            plugin_.start = &start_;
        }
        if constexpr (requires { Declared::Main::method; }) {
            plugin_.kind = static_cast<std::uint32_t>(Kind::Ode);
            plugin_.method = Declared::Main::method;
            plugin_.adaptive = Declared::Main::adaptive;
            plugin_.stops = Declared::Main::stops;
            plugin_.logs = Declared::Main::logs;
            plugin_.observed = Declared::Main::observed;
        }
    }

    template <class Body> void add(const Starter<Body>&) {}
    template <class T, class Function> void add(const Derived<T, Function>&) {}

    template <class Column> void add(const Column& column) {
        const std::uint32_t k = plugin_.columnCount++;
        pointers_[k] = &columns_[k];
        columns_[k] = {sizeof(EagleColumn),
                       static_cast<std::uint32_t>(Column::role),
                       static_cast<std::uint32_t>(Column::type),
                       Column::components,
                       column.name,
                       column.hasDefault ? &column.defaultValue : nullptr,
                       column.bins,
                       column.tally.resolution,
                       column.tally.batches,
                       column.fields};
    }

    const Declared declared_ = Declare();
    EagleColumn columns_[mostColumns]{};
    const EagleColumn* pointers_[mostColumns]{};
    EagleProgram body_ = entryFor<Declared::untilDone>([] { return Declare().main; });
    EagleProgram start_{};
    EaglePlugin plugin_{sizeof(EaglePlugin),
                        eagleAbiVersion,
                        static_cast<std::uint32_t>(Declared::untilDone ? Kind::UntilDone : Kind::Once),
                        0,
                        pointers_,
                        &body_,
                        nullptr,
                        nullptr,
                        0,
                        0,
                        0,
                        -1};
};

}  // namespace eagle::plugin::detail

#define EAGLE_ENTRY_POINTS(declare)                                                       \
    extern "C" __attribute__((visibility("default"))) const EaglePlugin* eagle_plugin() { \
        return ::eagle::plugin::detail::CpuEntry<declare>::get();                         \
    }
