#include "Mark.h"

#include <sys/xattr.h>

#include <array>
#include <climits>
#include <filesystem>

namespace eagle::command {
namespace {

constexpr const char* nameAttribute = "user.eagle.plugin";
constexpr const char* fingerprintAttribute = "user.eagle.manifest";

std::string nameOfFolder(const std::filesystem::path& folder) {
    return (absolute(folder) / "").lexically_normal().parent_path().filename();
}

}  // namespace

void Mark::putOn(const std::string& output) const {
    const auto put = [&](const char* attribute, const std::string& value) {
        setxattr(output == "-" ? "/dev/stdout" : output.c_str(), attribute, value.data(), value.size(), 0);
    };
    put(nameAttribute, nameOfFolder(plugin));
    put(fingerprintAttribute, fingerprint);
}

bool Mark::differsFromThatOn(const std::string& input) const {
    const auto differs = [&](const char* attribute, std::string_view own) {
        std::array<char, NAME_MAX> value{};
        const auto size = getxattr(input == "-" ? "/dev/stdin" : input.c_str(), attribute, value.data(), value.size());
        return size >= 0 && std::string_view(value.data(), size) != own;
    };
    return differs(nameAttribute, nameOfFolder(plugin)) && differs(fingerprintAttribute, fingerprint);
}

}  // namespace eagle::command
