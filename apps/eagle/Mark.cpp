#include "Mark.h"

#include <sys/xattr.h>

#include <array>
#include <climits>
#include <filesystem>

namespace eagle::command {
namespace {

constexpr const char* nameAttribute = "user.eagle.plugin";
constexpr const char* fingerprintAttribute = "user.eagle.manifest";
constexpr const char* versionAttribute = "user.eagle.written";

/// A file that is overwritten keeps its attributes, which then say nothing about it.
std::string versionOf(const char* path) {
    std::error_code unknown;
    return std::to_string(std::filesystem::last_write_time(path, unknown).time_since_epoch().count());
}

std::string nameOfFolder(const std::filesystem::path& folder) {
    return (absolute(folder) / "").lexically_normal().parent_path().filename();
}

}  // namespace

void Mark::putOn(const std::string& output) const {
    const char* const path = output == "-" ? "/dev/stdout" : output.c_str();
    const auto put = [&](const char* attribute, const std::string& value) {
        setxattr(path, attribute, value.data(), value.size(), 0);
    };
    put(nameAttribute, nameOfFolder(plugin));
    put(fingerprintAttribute, fingerprint);
    put(versionAttribute, versionOf(path));
}

bool Mark::differsFromThatOn(const std::string& input) const {
    const char* const path = input == "-" ? "/dev/stdin" : input.c_str();
    const auto get = [&](const char* attribute) {
        std::array<char, NAME_MAX + 1> value{};
        getxattr(path, attribute, value.data(), NAME_MAX);
        return std::string(value.data());
    };
    return get(versionAttribute) == versionOf(path) && get(nameAttribute) != nameOfFolder(plugin) &&
           get(fingerprintAttribute) != fingerprint;
}

}  // namespace eagle::command
