// Checks the table against the Runge-Kutta order conditions, one for each rooted tree.
#include <eagle/ode/Fehlberg78.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

namespace {

using Method = eagle::ode::Fehlberg78;
using Stages = std::array<double, Method::stages>;

struct Tree {
    int order;
    double density;
    Stages elementary;
    std::size_t lastBranch;  // branches are grafted in the order of this list, so each tree arises once
};

double weighted(const double* weights, const Stages& values) {
    return std::inner_product(values.begin(), values.end(), weights, 0.0);
}

std::vector<Tree> treesUpTo(int highest) {
    Tree root{1, 1, {}, 0};
    root.elementary.fill(1);
    std::vector<Tree> trees{root};
    for (int order = 2; order <= highest; ++order) {
        const std::vector<Tree> smaller = trees;
        for (const Tree& trunk : smaller) {
            for (std::size_t b = trunk.lastBranch; b < smaller.size(); ++b) {
                if (trunk.order + smaller[b].order != order) continue;
                Tree tree{order, trunk.density / trunk.order * order * smaller[b].density, trunk.elementary, b};
                for (int s = 0; s < Method::stages; ++s) {
                    tree.elementary[s] *= weighted(Method::coupling[s], smaller[b].elementary);
                }
                trees.push_back(tree);
            }
        }
    }
    return trees;
}

TEST(Fehlberg78, MeetsAllTwoHundredConditionsOfOrderEight) {
    const std::vector<Tree> trees = treesUpTo(8);
    ASSERT_EQ(trees.size(), 200);
    double largestEstimate = 0;
    for (const Tree& tree : trees) {
        EXPECT_NEAR(weighted(Method::weights, tree.elementary), 1 / tree.density, 1e-13);
        const double estimate = std::abs(weighted(Method::errorWeights, tree.elementary));
        EXPECT_TRUE(tree.order == 8 || estimate < 1e-13);
        largestEstimate = std::max(largestEstimate, estimate);
    }
    EXPECT_GT(largestEstimate, 1e-6);
}

TEST(Fehlberg78, EachNodeIsTheSumOfItsRow) {
    for (int s = 0; s < Method::stages; ++s) {
        EXPECT_NEAR(std::accumulate(Method::coupling[s], Method::coupling[s] + s, 0.0), Method::nodes[s], 1e-14);
    }
}

TEST(Fehlberg78, TheSpareEstimateIsASixthDifference) {
    for (int power = 0; power <= 6; ++power) {
        Stages values{};
        for (int s = 0; s < Method::stages; ++s) values[s] = std::pow(6 * Method::nodes[s], power);
        EXPECT_NEAR(weighted(Method::spareErrorWeights, values), power == 6 ? 720.0 / 840 : 0, 1e-12);
    }
}

}  // namespace
