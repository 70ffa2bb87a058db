// The test plugins, and copies of them to spoil.
#pragma once

#include <eagle/plugin.h>

#include <filesystem>
#include <fstream>

#include "support/Throws.h"

namespace plugins {

namespace fs = std::filesystem;

/// build/plugins, beside build/bin.
inline fs::path built(const std::string& name) {
    return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "plugins" / name;
}

inline eagle::plugin::Plugin load(const std::string& name) {
    return eagle::plugin::Plugin::load(built(name + ".eagle"));
}

inline std::string read(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

inline void write(const fs::path& path, const std::string& bytes) { std::ofstream(path, std::ios::binary) << bytes; }

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
    return text.replace(text.find(from), from.size(), to);  // throws if it is not there
}

/// Each test has an empty folder.
class InFolder : public testing::Test {
protected:
    void SetUp() override {
        std::string name = testing::TempDir() + "eagle-test-XXXXXX";
        ASSERT_NE(mkdtemp(name.data()), nullptr);
        folder = name;
    }

    void TearDown() override { fs::remove_all(folder); }

    fs::path folder;
};

}  // namespace plugins
