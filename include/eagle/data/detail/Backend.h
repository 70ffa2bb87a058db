// What a Device needs from the hardware behind it.
#pragma once

#include <eagle/data/detail/Operation.h>

#include <string>

namespace eagle::detail {

/// Every back end aligns its memory to at least this many bytes: a cache line.
inline constexpr std::size_t memoryAlignment = 64;

/// The deleter of borrowed memory that the host can touch with no download. It frees nothing, and only marks the
/// memory, so that a GPU finishes its work on it before a call returns.
struct SeenByHost {
    void operator()(void* /*memory*/) const {}

    static bool marks(const std::shared_ptr<void>& memory) { return std::get_deleter<SeenByHost>(memory) != nullptr; }
};

/// Each `operation` argument names the caller, for errors. The defaults suit a device that queues no work.
class Backend : Pinned, public std::enable_shared_from_this<Backend> {
public:
    virtual ~Backend() = default;

    /// Null on a CPU, and only there.
    virtual CUstream_st* stream() const { return nullptr; }
    virtual std::string description() const = 0;

    /// The CPU's threads as they were asked for: 0 stands for OpenMP's count.
    virtual int threads() const { return 0; }

    /// The GPU's number.
    virtual int gpu() const { return -1; }

    /// The most memory that could ever be allocated, in bytes.
    virtual std::size_t capacity() const = 0;

    /// Null if the memory is not there. It is given back once the last owner and all queued work are done with it.
    virtual std::shared_ptr<void> allocate(const char* operation, std::size_t bytes, bool zeroed) = 0;

    /// Whether this device's work can read the address.
    virtual bool reaches(const void* address) const = 0;

    /// Whether the host could touch memory that this device reaches while work on it is still queued.
    virtual bool hostSees(const void* /*address*/) const { return false; }

    /// Lets this device's work use whole pages of host memory, at the address returned, while that is held.
    virtual std::shared_ptr<void> share(const char* operation, void* pages, std::size_t bytes) = 0;

    /// Where a call that this thread is making, or recording, is to raise its faults.
    virtual std::shared_ptr<const FaultSlot> faultSlot(bool recorded) = 0;

    /// Gives the faults of a recorded operation to this thread, which is about to replay it.
    virtual void answerFor(const Operation& /*operation*/) {}

    /// Whether the work that this thread has queued is known to have raised a fault. It does not wait.
    virtual bool hasFault() { return false; }

    /// The host's side of either copy is free again on return.
    virtual void upload(const char* operation, void* to, const void* from, std::size_t bytes) = 0;
    virtual void download(const char* operation, void* to, const void* from, std::size_t bytes) = 0;

    virtual void run(const Operation& operation) = 0;

    /// Keeps host memory, which must not hold a Device, until the work queued so far has been waited for.
    virtual void holdUntilWait(const std::shared_ptr<const void>& /*memory*/) {}

    virtual void synchronize(const char* /*operation*/) {}
};

}  // namespace eagle::detail
