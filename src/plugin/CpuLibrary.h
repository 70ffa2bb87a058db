// A plugin's CPU code, loaded.
#pragma once

#include <eagle/plugin/Description.h>
#include <eagle/plugin/detail/Abi.h>

#include <memory>

namespace eagle::plugin::detail {

/// It is loaded from a copy in memory. So what runs is what was checked, and a plugin that is built again at the same
/// path neither disturbs it nor is mistaken for it. It holds no file descriptor.
class CpuLibrary {
public:
    CpuLibrary(std::string_view bytes, const std::string& origin);

    const EaglePlugin& entry() const { return *entry_; }
    Description description() const;

private:
    struct Unload {
        void operator()(void* handle) const;
    };

    std::unique_ptr<void, Unload> handle_;
    const EaglePlugin* entry_ = nullptr;
};

}  // namespace eagle::plugin::detail
