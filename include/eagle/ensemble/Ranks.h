// The processes that share an ensemble.
#pragma once

#include <eagle/data/detail/Buffer.h>
#include <eagle/ensemble/detail/Transport.h>

namespace eagle {

class Ranks;

namespace detail {
inline Transport& transportOf(const Ranks& ranks);
}

/// The processes that share an Ensemble. It is a cheap shared handle, for one run at a time. distributed::join gives
/// those of an MPI communicator.
class Ranks {
public:
    /// This process alone.
    Ranks() : Ranks(std::make_shared<detail::Transport>()) {}

    /// This process's number, from 0.
    int rank() const { return transport_->rank; }

    /// How many processes there are.
    int size() const { return transport_->size; }

    /// As Device::best, but the ranks of a node take its GPUs in turn, or share out its cores.
    template <class File = detail::ThisFile> Device device() const { return Device::choose<File>(share()); }

    /// The same for Device::named. "cuda:N" is that GPU for every rank.
    template <class File = detail::ThisFile> Device device(std::string_view name) const {
        return Device::parse<File>("Device::named", name, share());
    }

private:
    friend struct detail::Handles;
    friend detail::Transport& detail::transportOf(const Ranks& ranks);

    explicit Ranks(std::shared_ptr<detail::Transport> transport) : transport_(std::move(transport)) {}

    Device::Share share() const { return {transport_->threads, transport_->placeOnNode}; }

    detail::Shared<detail::Transport> transport_;
};

inline detail::Transport& detail::transportOf(const Ranks& ranks) { return *ranks.transport_; }

}  // namespace eagle
