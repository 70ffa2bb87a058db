// A plugin's manifest.json, and the files that it lists.
#pragma once

#include <eagle/plugin/Description.h>

#include <filesystem>

namespace eagle::plugin::detail {

inline constexpr const char* manifestName = "manifest.json";
inline constexpr int schemaVersion = 2;
inline constexpr std::size_t maxManifestBytes = std::size_t{1} << 20;
inline constexpr std::uint64_t maxFileBytes = std::uint64_t{1} << 30;
inline constexpr std::size_t maxFiles = 64;

struct File {
    std::string path;          // within the folder
    std::string target;        // "cpu" or "cuda"; a loader checks the files of other targets, and leaves them
    std::string architecture;  // of a CPU library, as `uname -m` has it
    std::string variant;       // of a CPU library
    std::uint64_t size = 0;
    std::uint32_t crc32 = 0;
};

struct Manifest {
    int schema = schemaVersion;
    int abi = 0;
    std::string builtWith;  // EAGLE's version
    Description description;
    std::vector<File> files;
};

/// Errors start with `origin`, the file's name.
Manifest parseManifest(std::string_view json, const std::string& origin);
std::string toJson(const Manifest& manifest);

/// A plugin's folder in memory.
struct Folder {
    Manifest manifest;
    std::vector<std::string> contents;  // of each file
};

Manifest readManifest(const std::filesystem::path& folder);

/// Reads the manifest, and checks each file against it. It runs none of the plugin's code.
Folder readFolder(const std::filesystem::path& folder);

/// Refuses a declaration that no loader would take. Code that is never `stored` may have parameters whose names start
/// with a space, for values that its maker binds.
void checkDescription(const Description& description, const std::string& origin, bool stored = true);

/// Refuses a Vec whose components would take another column's name in a table.
void checkHeadings(const Description& description, const std::string& origin);

}  // namespace eagle::plugin::detail
