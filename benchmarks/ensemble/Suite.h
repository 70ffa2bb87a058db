// Times each workload beside its baseline and floor, on either back end, and prints a Markdown table.
#pragma once

#include "../Timing.h"
#include "Axpy.h"
#include "Kepler.h"
#include "Oscillators.h"

namespace bench {

/// Work at the hardware's peak rate: `amount` arithmetic instructions, or bytes read and written.
struct Peak {
    Action run;
    double amount;
};

/// A Machine has a `device`, runs a baseline with `loop(n, work)`, and has the peaks `arithmetic()` and `copy()`.
template <class Machine> class Suite {
public:
    explicit Suite(const Machine& machine) : machine_(machine) {
        std::printf("%s\n\n", machine.device.description().c_str());
        std::printf("| Workload | Samples | EAGLE | Baseline | Baseline / EAGLE | Floor | Floor / EAGLE | Error |\n");
        std::printf("|---|--:|--:|--:|--:|--:|--:|--:|\n");
    }

    void oscillators(std::size_t n, bool spread) const {
        const Oscillators workload(machine_.device, n, spread);
        row(spread ? "Oscillators, spread" : "Oscillators, uniform", n, workload, workload.instructions(),
            machine_.arithmetic());
    }

    void kepler(std::size_t n) const {
        const Kepler workload(machine_.device, n);
        row("Kepler orbits", n, workload, workload.instructions(), machine_.arithmetic());
    }

    void axpy(std::size_t n) const {
        const Axpy workload(machine_.device, n);
        row("`forEach` y += a·x", n, workload, workload.bytes(), machine_.copy());
    }

    void progress(std::size_t n) const {
        for (const bool spread : {true, false}) {
            const Oscillators workload(machine_.device, n, spread);
            const eagle::Progress progress;
            const auto seconds = medians(machine_.device, [&] { workload.reset(); },
                                         {[&] { workload.run({.progress = progress}); }, [&] { workload.run(); }});
            std::printf("\nOscillators, %s, %zu samples: %s with a Progress, %s without.",
                        spread ? "spread" : "uniform", n, duration(seconds[0]).c_str(), duration(seconds[1]).c_str());
        }
        std::printf("\n");
    }

    /// `inUse()` is the memory that the device has handed out.
    void memory(std::size_t n, const std::function<double()>& inUse) const {
        const Oscillators workload(machine_.device, n, true);
        workload.reset();
        machine_.device.synchronize();
        const double before = inUse();
        const eagle::Outcome outcome = workload.run();
        machine_.device.synchronize();
        std::printf("Beyond its columns, a run of %zu samples took 5 bytes a sample %+.2f MB.\n", n,
                    (inUse() - before - 5.0 * n) / 1e6);
    }

private:
    template <class Workload>
    void row(const char* name, std::size_t n, const Workload& workload, double amount, const Peak& peak) const {
        const Action baseline = [&] { machine_.loop(n, workload.baseline()); };
        const Action library = [&] { workload.run(); };
        double error = 0;
        for (const Action& action : {baseline, library}) {
            workload.reset();
            action();
            error = workload.error();
            if (!(error <= Workload::allowedError)) {
                throw std::runtime_error(std::string(name) + ": wrong by " + std::to_string(error));
            }
        }
        const auto seconds = medians(machine_.device, [&] { workload.reset(); }, {library, baseline, peak.run});
        const double floor = seconds[2] * amount / peak.amount;
        std::printf("| %s | %.0e | %s | %s | %.2f | %s | %.2f | %.1e |\n", name, static_cast<double>(n),
                    duration(seconds[0]).c_str(), duration(seconds[1]).c_str(), seconds[1] / seconds[0],
                    duration(floor).c_str(), floor / seconds[0], error);
        std::fflush(stdout);
    }

    Machine machine_;
};

}  // namespace bench
