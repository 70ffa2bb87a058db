// Run as two ranks under OMP_PROC_BIND. It fails if their threads meet on a core although there are two.
#include <eagle/cpu/detail/Team.h>
#include <eagle/distributed.h>

#include <array>
#include <cstdio>
#include <thread>

int main() try {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    const eagle::Ranks ranks = eagle::distributed::join(MPI_COMM_WORLD);

    // As in an ensemble, a thread of its own starts the team.
    cpu_set_t used{};
    const auto note = [&](auto&&...) {
        cpu_set_t own{};
        sched_getaffinity(0, sizeof own, &own);
#pragma omp critical
        CPU_OR(&used, &used, &own);
    };
    std::thread([&] {
        note();
        eagle::cpu::detail::Team(2).share({0, 2}, 1, note);
        note();
    }).join();

    std::array<cpu_set_t, 2> both{};
    MPI_Allgather(&used, sizeof used, MPI_BYTE, both.data(), sizeof used, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Finalize();
    CPU_AND(&used, &both.front(), &both.back());
    std::printf("%d places, %d cores in common\n", omp_get_num_places(), CPU_COUNT(&used));
    return omp_get_num_places() > 1 && CPU_COUNT(&used) > 0 ? 1 : 0;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
}
