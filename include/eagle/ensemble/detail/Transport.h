// How ranks reach each other. As it stands it is a process on its own; eagle::distributed overrides it with MPI.
#pragma once

#include <eagle/ensemble/detail/Message.h>

#include <chrono>
#include <optional>
#include <string>

namespace eagle::detail {

/// No call waits for another rank. Messages from one rank arrive in the order in which it sent them.
class Transport : Pinned {
public:
    virtual ~Transport() = default;

    int rank = 0;
    int size = 1;
    int placeOnNode = 0;
    int ranksOnNode = 1;
    int threads = 0;   // this rank's share of the cores; 0 for OpenMP's count
    std::string name;  // such as "rank 3 on node12"

    virtual void send(int /*to*/, const Message& /*message*/) {}

    // These two also move along what is under way.
    virtual std::optional<Message> receive() { return std::nullopt; }
    virtual bool hasSentAll() { return true; }

    /// Whether a message is under way to or from this rank.
    virtual bool isBusy() const { return false; }

    /// How long to sleep before asking again. MPI's own waits spin, on the core that the samples need.
    std::chrono::microseconds pause() const {
        if (size == 1) return std::chrono::seconds(1);
        return std::chrono::microseconds(isBusy() ? 200 : 1'000);
    }
};

}  // namespace eagle::detail
