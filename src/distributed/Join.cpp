// Finds each rank's place on its node.
//
// Ranks that may run on the same cores, or that share a CPU quota, divide them, unless their threads are set. Under
// OMP_PROC_BIND or OMP_PLACES, each binds its threads to its own part of the places.
#include <eagle/cpu/detail/Threads.h>
#include <eagle/distributed.h>
#include <sched.h>
#include <sys/stat.h>

#include <span>

#include "MpiTransport.h"

namespace eagle::distributed {
namespace {

using cpu::detail::OwnPlaces;

/// The places to which OpenMP binds threads, as under OMP_PROC_BIND; none if it does not.
std::vector<cpu_set_t> boundPlaces() {
    std::vector<cpu_set_t> places(omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places());
    for (int k = 0; k < std::ssize(places); ++k) {
        std::vector<int> cores(omp_get_place_num_procs(k));
        omp_get_place_proc_ids(k, cores.data());
        for (const int core : cores) CPU_SET(core, &places[k]);
    }
    return places;
}

cpu_set_t unionOf(std::span<const cpu_set_t> places) {
    cpu_set_t all{};
    for (const cpu_set_t& place : places) CPU_OR(&all, &all, &place);
    return all;
}

/// Moves this process to its part of the places. The first choice stands, since threads may be reading it.
void takePlaces(std::span<const cpu_set_t> places, std::size_t part, std::size_t parts) {
    const std::size_t first = part * places.size() / parts;
    const auto mine = places.subspan(first, std::max<std::size_t>((part + 1) * places.size() / parts - first, 1));
    static const std::vector<cpu_set_t> kept(mine.begin(), mine.end());
    static const OwnPlaces own{kept.data(), static_cast<int>(kept.size())};
    OwnPlaces::chosen = &own;
    const cpu_set_t all = unionOf(kept);
    sched_setaffinity(0, sizeof all, &all);
}

/// A launcher may give several ranks the same cores or one CPU quota, and a thread for each core and rank would fight
/// over them. Returns this rank's threads, or 0 for the default.
int shareCores(MPI_Comm node, int placeOnNode, int ranksOnNode) {
    struct Means {
        cpu_set_t cores;
        ino_t quota;  // tells apart the groups that set one
    };
    // Where OpenMP binds threads, it has already narrowed this thread's own mask to the first place.
    const std::vector<cpu_set_t> places = boundPlaces();
    Means own{unionOf(places), 0};
    if (places.empty()) sched_getaffinity(0, sizeof own.cores, &own.cores);
    const auto quota = cpu::detail::ControlGroup().cores();
    if (struct stat folder{}; stat(quota.folder.c_str(), &folder) == 0) own.quota = folder.st_ino;
    std::vector<Means> all(ranksOnNode);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, node);

    int onCores = 1;
    int earlier = 0;
    int onQuota = 1;
    for (int rank = 0; rank < ranksOnNode; ++rank) {
        if (rank == placeOnNode) {
            earlier = onCores - 1;
            continue;
        }
        CPU_AND(&all[rank].cores, &all[rank].cores, &own.cores);
        onCores += static_cast<int>(CPU_COUNT(&all[rank].cores) > 0);
        onQuota += static_cast<int>(all[rank].quota == own.quota);
    }
    if (onCores > 1 && !places.empty()) takePlaces(places, earlier, onCores);
    if (std::getenv("OMP_NUM_THREADS") != nullptr) return 0;
    const int threads = cpu::detail::threadsWithin(std::max(omp_get_max_threads() / onCores, 1), quota.value / onQuota);
    return onCores > 1 || threads < cpu::detail::defaultThreads() ? threads : 0;
}

}  // namespace

Ranks join(MPI_Comm communicator) {
    constexpr const char* operation = "distributed::join";
    int isStarted = 0;
    int isOver = 0;
    MPI_Initialized(&isStarted);
    MPI_Finalized(&isOver);
    if (isStarted == 0 || isOver != 0) eagle::detail::fail(operation, "call it between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) eagle::detail::fail(operation, "the communicator is MPI_COMM_NULL");

    const auto transport = std::make_shared<detail::MpiTransport>(communicator);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(transport->communicator(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &transport->placeOnNode);
    MPI_Comm_size(node, &transport->ranksOnNode);
    transport->threads = shareCores(node, transport->placeOnNode, transport->ranksOnNode);
    MPI_Comm_free(&node);

    char host[MPI_MAX_PROCESSOR_NAME] = {};
    int length = 0;
    MPI_Get_processor_name(host, &length);
    transport->name = eagle::detail::text("rank ", transport->rank, " on ", host);
    return eagle::detail::Handles::wrap<Ranks>(std::shared_ptr<eagle::detail::Transport>(transport));
}

}  // namespace eagle::distributed
