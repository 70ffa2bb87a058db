// Includes point one way: a header may include its own module, and those of lower layers.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <string>

namespace {

namespace fs = std::filesystem;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::map<std::string, int> layers{
    {"aether", 0},          {"eagle/core", 1},         {"eagle/cpu", 2},         {"eagle/cuda", 2},
    {"eagle/data", 3},      {"eagle/run", 4},          {"eagle/filtering", 5},   {"eagle/reduction", 6},
    {"eagle/graph", 7},     {"eagle/random", 8},       {"eagle/records", 9},     {"eagle/ode", 10},
    {"eagle/io", 11},       {"eagle/plugin", 11},      {"eagle/eagle", 12},      {"muda", 13},
    {"eagle/ensemble", 10}, {"eagle/distributed", 11}, {"eagle/checkpoint", 11}, {"eagle/gradient", 9},
};

/// "eagle/cuda" for both eagle/cuda.h and eagle/cuda/Graph.h.
std::string moduleOf(const fs::path& header) {
    const fs::path top = *header.begin();
    return top == "eagle" ? (top / std::next(header.begin())->stem()).string() : top.string();
}

TEST(Layers, IncludesPointDownwards) {
    const std::string directive = "#include <";
    int checked = 0;
    for (const auto& entry : fs::recursive_directory_iterator(EAGLE_HEADERS)) {
        if (!entry.is_regular_file()) continue;
        const std::string from = moduleOf(fs::relative(entry.path(), EAGLE_HEADERS));
        ASSERT_TRUE(layers.contains(from)) << entry.path() << " belongs to no layer";
        std::ifstream file(entry.path());
        for (std::string line; std::getline(file, line);) {
            if (!line.starts_with(directive)) continue;
            const fs::path included = line.substr(directive.size(), line.find('>') - directive.size());
            if (!fs::exists(EAGLE_HEADERS / included)) continue;
            const std::string to = moduleOf(included);
            EXPECT_TRUE(to == from || layers.at(to) < layers.at(from)) << entry.path() << " includes " << included;
            ++checked;
        }
    }
    EXPECT_GT(checked, 50);
}

}  // namespace
