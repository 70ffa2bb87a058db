// A plugin's CPU code, loaded.
#pragma once

#include <eagle/plugin/Description.h>
#include <eagle/plugin/detail/Abi.h>

namespace eagle::plugin::detail {

/// It is loaded from a copy in memory. So what runs is what was checked, and a plugin that is built again at the same
/// path neither disturbs it nor is mistaken for it.
class CpuLibrary {
public:
    CpuLibrary(std::string_view bytes, const std::string& origin);
    CpuLibrary(const CpuLibrary&) = delete;
    CpuLibrary& operator=(const CpuLibrary&) = delete;

    const EaglePlugin& entry() const { return *entry_; }
    Description description() const;

private:
    struct Mapping {
        Mapping() = default;
        Mapping(const Mapping&) = delete;
        Mapping& operator=(const Mapping&) = delete;
        ~Mapping();

        int file = -1;
        std::string path;
        void* handle = nullptr;
    };

    Mapping mapping_;
    const EaglePlugin* entry_ = nullptr;
};

}  // namespace eagle::plugin::detail
