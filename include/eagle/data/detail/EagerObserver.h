// Lets a pipeline that is being recorded see what its thread does at once meanwhile, which no replay would repeat.
#pragma once

#include <eagle/core/detail/DependencyTracker.h>

namespace eagle::detail {

/// Work that is done at once: an upload, a download, or a call on a Device.
struct EagerCall {
    const char* name;
    const std::vector<Access>& accesses;
    bool barrier = false;  // it may touch more than its accesses
};

class EagerObserver {
public:
    /// Null unless this thread has recorded something that has not been launched.
    static inline thread_local EagerObserver* current = nullptr;

    /// Throws if the eager call must not be done.
    virtual void see(const EagerCall& call) = 0;
    virtual void seeAllocation(const Access& memory) = 0;

protected:
    ~EagerObserver() = default;
};

/// Comes before each eager call.
inline void announce(const EagerCall& call) {
    if (EagerObserver* const observer = EagerObserver::current) observer->see(call);
}

}  // namespace eagle::detail
