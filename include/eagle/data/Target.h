// Where a call goes: to a Device, which runs it, or to a GraphPipeline, which records it.
#pragma once

#include <eagle/data/Device.h>

namespace eagle {
namespace detail {

/// What an operation needs of a pipeline.
class Recorder {
public:
    Recorder() = default;
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    virtual ~Recorder() = default;

    /// `name` is the user's, and may be empty.
    virtual void record(Operation operation, const std::string& name) = 0;
};

struct Destination {
    Device device;
    std::shared_ptr<Recorder> recorder;  // null if calls run at once
    std::string name;
};

}  // namespace detail

/// A Device and a GraphPipeline both convert to it, so a function that takes one serves both.
class Target {
public:
    Target(const Device& device) : destination_{device, nullptr, {}} {}

    const Device& device() const { return destination_.device; }

private:
    friend class GraphPipeline;
    friend const detail::Destination& destinationOf(const Target& target) { return target.destination_; }

    explicit Target(detail::Destination destination) : destination_(std::move(destination)) {}

    detail::Destination destination_;
};

}  // namespace eagle
