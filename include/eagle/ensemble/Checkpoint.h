// Says where an Ensemble keeps its finished chunks.
#pragma once

#include <eagle/ensemble/detail/Store.h>

namespace eagle {
namespace detail {
class EnsembleWorkload;
}

/// A folder in which an Ensemble stores each chunk as it finishes, so that a later try takes those instead of running
/// them. The library cannot look into the chunks' function, so the key must name all that it depends on: its version,
/// its parameters, its lookup tables and its seeds. Only a program that makes one needs to link eagle::checkpoint.
///
/// Ensemble::run throws, and names the difference, if one of these is not as it was:
///
/// - The key, the number of samples and the size of a chunk; the order and types of the inputs, outputs, records and
///   totals; each total's operator; each tally's bins and options; the kind of device; and on a CPU, the instruction
///   set and compiler. These are compared before any chunk.
/// - The bytes of the inputs, a struct's padding included, as each stored chunk is reached. To accept a change, delete
///   that chunk's file.
/// - The seeds and streams of one stored chunk that drew, which runs again to show them before any new chunk is stored.
///   For seeds that only other chunks use, and in a finished checkpoint, only the key tells.
///
/// Each call of run on one Ensemble is stored apart: the second in `run-2` inside the folder, and so on. The call after
/// one that threw may compute something else, so it starts afresh, as `run-2-after-1`. To go on from the failed one,
/// make the Ensemble again. Ensembles with the same folder and key count as tries of one run. A Tally that is neither
/// the ensemble's nor made inside the chunk is refused.
class Checkpoint {
public:
    /// Any text serves as the key. Throws if the path is empty.
    Checkpoint(std::string folder, std::string key) : folder_(std::move(folder)), key_(std::move(key)) {
        if (folder_.empty()) detail::fail("Checkpoint", "the folder's path is empty");
    }

private:
    friend class detail::EnsembleWorkload;

    std::string folder_;
    std::string key_;
    decltype(&detail::openStore) open_ =
        &detail::openStore;  // a direct call would make every Ensemble need the library
};

}  // namespace eagle
