// Shares an Ensemble among the processes of an MPI communicator. Link eagle::distributed.
#pragma once

#include <eagle/ensemble/Ranks.h>
#include <mpi.h>

namespace eagle::distributed {

/// Gives the ranks of a communicator, for an Ensemble of <eagle/ensemble.h>. Every process of it must call this, after
/// MPI_Init or better MPI_Init_thread with MPI_THREAD_FUNNELED. The ranks talk on a duplicate, so the caller's own
/// messages are safe, and only from the thread that calls Ensemble::run. Throws if MPI is not running, or for
/// MPI_COMM_NULL.
Ranks join(MPI_Comm communicator);

}  // namespace eagle::distributed
