// A folder of its own for a test that works with files.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace support {

class ScratchTest : public testing::Test {
protected:
    void SetUp() override {
        std::string pattern = testing::TempDir() + "eagle-XXXXXX";
        ASSERT_NE(mkdtemp(pattern.data()), nullptr);
        folder = pattern;
    }

    void TearDown() override { remove_all(folder); }

    std::filesystem::path save(std::string_view bytes, std::string_view name = "table.csv") const {
        std::ofstream(folder / name, std::ios::binary) << bytes;
        return folder / name;
    }

    std::string load(std::string_view name = "table.csv") const {
        std::ostringstream bytes;
        bytes << std::ifstream(folder / name, std::ios::binary).rdbuf();
        return bytes.str();
    }

    std::ptrdiff_t fileCount() const { return std::distance(std::filesystem::directory_iterator(folder), {}); }

    std::filesystem::path folder;
};

}  // namespace support
