// Says where an Ensemble keeps its finished chunks.
#pragma once

#include <eagle/ensemble/detail/Store.h>

namespace eagle {
namespace detail {
class EnsembleWorkload;
}

/// A run stores each chunk as it finishes, and takes those that the folder has instead of running them. The library
/// cannot look into the chunks' function, so the key must name all that it depends on: its version, its parameters and
/// its seeds. A folder with another key is refused. Only a program that makes one needs to link eagle::checkpoint.
class Checkpoint {
public:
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
