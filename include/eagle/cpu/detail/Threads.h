// How many threads the process may use, and on which cores.
#pragma once

#include <eagle/cpu/detail/ControlGroup.h>
#include <omp.h>
#include <sched.h>

#include <atomic>
#include <cstdlib>

namespace eagle::cpu::detail {

/// `threads`, or fewer if they would only use up a quota of that many cores and then all be stopped.
inline int threadsWithin(int threads, double cores) {
    if (threads <= cores) return threads;
    const int whole = static_cast<int>(cores);
    return whole < cores ? whole + 1 : whole;
}

/// OpenMP's count, within the container's quota unless OMP_NUM_THREADS says otherwise.
inline int defaultThreads() {
    static const double cores =
        (std::getenv("OMP_NUM_THREADS") != nullptr ? ControlGroup::Limit{} : ControlGroup().cores()).value;
    return threadsWithin(omp_get_max_threads(), cores);
}

/// Set in the child of a fork, if this thread's OpenMP threads stayed with the parent. A parallel region would wait for
/// them for ever.
inline thread_local bool threadsAreLost = false;

/// OpenMP binds the threads of every process to the same first places, and cannot be given others once it has started.
/// So a rank that shares its cores names its own places here, and each thread moves there when it joins a team.
struct OwnPlaces {
    const cpu_set_t* places;
    int count;

    static inline std::atomic<const OwnPlaces*> chosen = nullptr;

    static void enter(int thread) {
        const OwnPlaces* const own = chosen.load(std::memory_order_acquire);
        if (own == nullptr || omp_get_level() > 1) return;
        thread_local const cpu_set_t* current = nullptr;
        const cpu_set_t* const place = own->places + thread % own->count;
        if (place != current) sched_setaffinity(0, sizeof *place, place);
        current = place;
    }
};

}  // namespace eagle::cpu::detail
