// Lets a pipeline that is being recorded see what its thread does at once meanwhile, which no replay would repeat.
#pragma once

#include <eagle/core/detail/DependencyTracker.h>

namespace eagle::detail {

/// Work that is done at once: an upload, a download, or a call on a Device.
struct Deed {
    const char* name;
    const std::vector<Access>& accesses;
    bool barrier = false;  // it may touch more than its accesses
};

class Witness {
public:
    /// Null unless this thread has recorded something that has not been launched.
    static inline thread_local Witness* current = nullptr;

    /// Throws if the deed must not be done.
    virtual void see(const Deed& deed) = 0;
    virtual void seeAllocation(const Access& memory) = 0;

protected:
    ~Witness() = default;
};

/// Comes before each deed.
inline void announce(const Deed& deed) {
    if (Witness* const witness = Witness::current) witness->see(deed);
}

}  // namespace eagle::detail
