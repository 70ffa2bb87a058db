// Where a call goes: to a Device, which runs it, or to a GraphPipeline, which records it.
#pragma once

#include <eagle/data/Device.h>

namespace eagle {

class Target;

namespace detail {

/// What an operation needs of a pipeline.
class Recorder : detail::Pinned {
public:
    virtual ~Recorder() = default;

    /// `name` is the user's, and may be empty.
    virtual void record(Operation operation, const std::string& name) = 0;
};

struct Handles;

struct Destination {
    Device device;
    std::shared_ptr<Recorder> recorder;  // null if calls run at once
    std::string name;
    std::uint64_t firstSample = 0;  // the index, in the whole ensemble, of the columns' first sample
};

inline const Destination& destinationOf(const Target& target);

}  // namespace detail

/// Where a call goes. A Device, a GraphPipeline and an ensemble's Chunk all convert to it, so a function that takes one
/// serves them all.
class Target {
public:
    /// Calls on this target run at once, on the device.
    Target(const Device& device) : destination_{device, nullptr, {}} {}

    /// The device on which the calls run, now or in a replay.
    const Device& device() const { return destination_.device; }

private:
    friend class GraphPipeline;
    friend struct detail::Handles;
    friend const detail::Destination& detail::destinationOf(const Target& target);

    explicit Target(detail::Destination destination) : destination_(std::move(destination)) {}

    detail::Destination destination_;
};

inline const detail::Destination& detail::destinationOf(const Target& target) { return target.destination_; }

}  // namespace eagle
