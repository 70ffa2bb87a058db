#include "Launch.h"

#include <eagle/ensemble/Ranks.h>
#if EAGLE_MPI
#include <eagle/distributed.h>
#endif

#include "Words.h"

namespace eagle::command {

Ranks joinRanks() {
    OptionValue said;
    for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
        if (!said) said = environment(name);
    }
    const std::string expected = said.value_or("1");
    if (expected == "1") return {};
    constexpr const char* otherwise = ", or add --no-mpi if each process is to run on its own";
#if EAGLE_MPI
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    Ranks ranks = distributed::join(MPI_COMM_WORLD);
    if (text(ranks.size()) == expected) return ranks;
    detail::fail("run", expected, " processes were started, but MPI has joined ", ranks.size(),
                 ". Start them with this MPI's mpirun or with srun --mpi=pmix", otherwise);
#else
    detail::fail("run", expected, " processes were started, but this eagle was built without MPI. Build it with ",
                 "EAGLE_MPI=ON", otherwise);
#endif
}

int leaveRanks(int status) {
#if EAGLE_MPI
    int isStarted = 0;
    MPI_Initialized(&isStarted);
    if (isStarted == 0) return status;
    MPI_Bcast(&status, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
#endif
    return status;
}

}  // namespace eagle::command
