#include "CpuLibrary.h"

#include <dlfcn.h>
#include <eagle/core/Error.h>
#include <eagle/plugin/detail/Files.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>

namespace eagle::plugin::detail {

using eagle::detail::fail;

CpuLibrary::CpuLibrary(std::string_view bytes, const std::string& origin) {
    mapping_.file = memfd_create("eagle-plugin", MFD_CLOEXEC);
    if (mapping_.file < 0) fail(origin, "its code cannot be loaded: ", std::strerror(errno));
    mapping_.path = "/proc/self/fd/" + std::to_string(mapping_.file);
    writeFile(mapping_.path, bytes);
    std::fenv_t rounding;  // a library that was linked with -ffast-math switches subnormals off as it loads
    std::fegetenv(&rounding);
    mapping_.handle = dlopen(mapping_.path.c_str(), RTLD_NOW | RTLD_LOCAL);
    std::fesetenv(&rounding);
    if (mapping_.handle == nullptr) fail(origin, "its code cannot be loaded: ", dlerror());

    const auto entryPoint = reinterpret_cast<const EaglePlugin* (*)()>(dlsym(mapping_.handle, "eagle_plugin"));
    if (entryPoint == nullptr)
        fail(origin, "it declares no plugin; its source needs an EAGLE_PLUGIN(Body, columns...)");
    entry_ = entryPoint();
    if (entry_->abi < 1 || entry_->abi > eagleAbiVersion ||
        entry_->size < (entry_->abi == 1 ? offsetof(EaglePlugin, stops) : sizeof(EaglePlugin))) {
        fail(origin, "its code has abi version ", entry_->abi, ", but this EAGLE runs versions 1 to ",
             int{eagleAbiVersion});
    }
}

/// dlopen knows a library by its path. If this one stays loaded, no other may get its file's number.
CpuLibrary::Mapping::~Mapping() {
    if (handle != nullptr) {
        dlclose(handle);
        if (void* const stays = dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD)) {
            dlclose(stays);
            return;
        }
    }
    if (file >= 0) close(file);
}

Description CpuLibrary::description() const {
    Description description{static_cast<Kind>(entry_->kind), {},
                            entry_->start != nullptr,        entry_->method != nullptr ? entry_->method : "",
                            entry_->adaptive != 0,           entry_->abi > 1 && entry_->stops != 0};
    for (std::uint32_t k = 0; k < entry_->columnCount; ++k) {
        const EagleColumn& declared = *entry_->columns[k];
        Column column{declared.name != nullptr ? declared.name : "", static_cast<Role>(declared.role),
                      static_cast<NumberType>(declared.type), static_cast<int>(declared.components)};
        if (declared.defaultValue != nullptr) {
            eagle::detail::withType(column.type, [&]<class T>(T) {
                const auto* const values = static_cast<const T*>(declared.defaultValue);
                column.defaultValue.assign(values, values + widthOf(column));
            });
        }
        if (column.role == Role::Tally) {
            column.bins = declared.bins;
            column.tally = {declared.resolution, static_cast<int>(declared.batches)};
        }
        if (entry_->abi == 1 && column.role == Role::State) description.timeType = column.type;
        description.columns.push_back(std::move(column));
    }
    return description;
}

}  // namespace eagle::plugin::detail
