#include "CpuLibrary.h"

#include <dlfcn.h>
#include <eagle/core/Error.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>
#include <sstream>

#include "Names.h"

namespace eagle::plugin::detail {
namespace {

class MemoryFile : eagle::detail::Pinned {
public:
    explicit MemoryFile(const std::string& origin) : number_(memfd_create("eagle-plugin", MFD_CLOEXEC)) {
        if (number_ < 0) fail(origin, "its code cannot be loaded: ", std::strerror(errno));
    }
    ~MemoryFile() { close(number_); }

    /// dlopen knows a library by its path, and a descriptor's number is soon used again. So the path also spells out
    /// the bits of the file's inode, in steps that lead nowhere.
    std::string uniquePath() const {
        struct stat status{};
        fstat(number_, &status);
        std::string path = "/proc/self/fd/";
        for (auto bits = status.st_ino; bits != 0; bits /= 2) path += bits % 2 == 0 ? "/" : "./";
        return path + std::to_string(number_);
    }

private:
    int number_;
};

/// Rewords what dlerror said about the library at `path`.
std::string explain(std::string words, const std::string& path) {
    if (words.starts_with(path + ": ")) words.erase(0, path.size() + 2);
    if (const std::size_t at = words.find(path); at != std::string::npos) words.replace(at, path.size(), "the plugin");
    const auto says = [&](const char* part) { return words.find(part) != std::string::npos; };
    if (!says("version `") && !says("undefined symbol") && !says("cannot open shared object")) return words;
    return words + ". It was built against newer or other system libraries than this process has. Build it again " +
           "here, or on the oldest system that is to run it";
}

/// From their text, which has a name, a type and a number of components for each, with spaces between.
std::vector<Field> fieldsIn(const char* listed) {
    std::vector<Field> fields;
    std::istringstream words(listed != nullptr ? listed : "");
    const auto& types = eagle::detail::numberTypeNames;
    Field field;
    for (std::string type; words >> field.name >> type >> field.components; fields.push_back(field)) {
        const auto* const found = std::ranges::find(types, type);
        if (found == types.end()) fail("a plugin's code", "a field has the unknown type ", inQuotes(type));
        field.type = static_cast<NumberType>(found - types.begin());
    }
    return fields;
}

Column columnOf(const EagleColumn& declared) {
    Column column{declared.name != nullptr ? declared.name : "", static_cast<Role>(declared.role),
                  static_cast<NumberType>(declared.type), static_cast<int>(declared.components)};
    if (declared.defaultValue != nullptr) {
        eagle::detail::withType(column.type, [&]<class T>(T) {
            const auto* const values = static_cast<const T*>(declared.defaultValue);
            column.defaultValue.assign(values, values + widthOf(column));
        });
    }
    if (declared.role >= std::size(roles))
        fail("a plugin's code", "it has a column of a role that only a newer EAGLE knows");
    if (traitsOf(column).hasSettings) {
        column.bins = declared.bins;
        column.tally = {declared.resolution, static_cast<int>(declared.batches)};
    }
    if (column.role == Role::Random) {
        if (declared.bins >= generatorNames.size())
            fail("a plugin's code", "it has a generator that only a newer EAGLE knows");
        column.generator = static_cast<Generator>(declared.bins);
    }
    if (column.role == Role::Stack) column.depth = declared.bins;
    if (column.role == Role::Records) column.fields = fieldsIn(declared.fields);
    return column;
}

}  // namespace

CpuLibrary::CpuLibrary(std::string_view bytes, const std::string& origin) {
    const MemoryFile file(origin);
    const std::string path = file.uniquePath();
    writeFile(path, bytes);
    std::fenv_t rounding;  // a library that was linked with -ffast-math switches subnormals off as it loads
    std::fegetenv(&rounding);
    handle_.reset(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
    std::fesetenv(&rounding);
    if (!handle_) fail(origin, "its code cannot be loaded: ", explain(dlerror(), path));

    const auto entryPoint = reinterpret_cast<const EaglePlugin* (*)()>(dlsym(handle_.get(), "eagle_plugin"));
    if (entryPoint == nullptr)
        fail(origin, "it declares no plugin; its source needs an EAGLE_PLUGIN(Body, columns...)");
    entry_ = entryPoint();
    if (entry_->abi < 1 || entry_->abi > eagleAbiVersion ||
        entry_->size < (entry_->abi == 1 ? offsetof(EaglePlugin, stops) : sizeof(EaglePlugin))) {
        fail(origin, "its code has abi version ", entry_->abi, ", but this EAGLE runs versions 1 to ",
             int{eagleAbiVersion});
    }
}

void CpuLibrary::Unload::operator()(void* handle) const { dlclose(handle); }

Description CpuLibrary::description() const {
    Description description{static_cast<Kind>(entry_->kind), {},
                            entry_->start != nullptr,        entry_->method != nullptr ? entry_->method : "",
                            entry_->adaptive != 0,           entry_->abi > 1 && entry_->stops != 0};
    if (entry_->abi > 1) {
        description.logs = static_cast<int>(entry_->logs);
        if (entry_->observed >= 0) description.observed = entry_->observed;
    }
    for (std::uint32_t k = 0; k < entry_->columnCount; ++k) {
        Column column = columnOf(*entry_->columns[k]);
        if (entry_->abi == 1 && column.role == Role::State) description.timeType = column.type;
        description.columns.push_back(std::move(column));
    }
    return description;
}

}  // namespace eagle::plugin::detail
