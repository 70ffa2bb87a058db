// Joins the other ranks, if mpirun or srun started this process.
#pragma once

namespace eagle {
class Ranks;
}

namespace eagle::command {

/// Starting MPI takes a quarter of a second, so a process on its own never does.
Ranks joinRanks();

/// Gives every rank the first one's exit status, once that has said all it has to: a launcher kills the rest as soon as
/// one fails.
int leaveRanks(int status);

}  // namespace eagle::command
