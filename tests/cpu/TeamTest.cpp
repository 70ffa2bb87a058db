// Which work stays on the calling thread. The rules are given made-up times.
#include <eagle/cpu/detail/Team.h>
#include <gtest/gtest.h>

#include <thread>
#include <vector>

namespace {

using namespace eagle::cpu::detail;

constexpr Nanoseconds microsecond = 1000;
constexpr Nanoseconds millisecond = 1'000'000;

TEST(Cost, UnknownAndHeavyWorkIsSharedAndQuickWorkIsTriedAlone) {
    Cost cost;
    EXPECT_FALSE(cost.isSmall(2, smallTime));
    cost.noteShared(16, 16 * millisecond, 16);
    EXPECT_FALSE(cost.isSmall(2, smallTime));
    cost.noteShared(100, 50 * microsecond, 16);
    EXPECT_TRUE(cost.isSmall(100, smallTime));
    cost.noteAlone(100, 100, 1 * microsecond, smallTime);
    EXPECT_TRUE(cost.isSmall(1000, smallTime));
    EXPECT_FALSE(cost.isSmall(2000, smallTime));
}

TEST(Cost, OnePauseIsExcusedButNotTwoAndTriesThenBecomeRare) {
    Cost cost;
    cost.noteAlone(100, 100, 1 * microsecond, smallTime);
    cost.noteAlone(100, 100, 5 * millisecond, smallTime);
    EXPECT_TRUE(cost.isSmall(100, smallTime));
    cost.noteAlone(100, 100, 5 * millisecond, smallTime);
    int shared = 0;
    for (; shared < 1000 && !cost.isSmall(100, smallTime); ++shared) cost.noteShared(100, 50 * microsecond, 16);
    EXPECT_EQ(shared, 100);
}

TEST(Oversubscription, TakesRepeatedStallsAndPasses) {
    Oversubscription machine;
    for (int round = 0; round < 10; ++round) {
        machine.note(10 * millisecond, 0);
        EXPECT_EQ(machine.aloneTime(1), smallTime);
        for (int call = 0; call < 10; ++call) machine.note(-500 * microsecond, 0);
    }
    for (int call = 0; call < 3; ++call) machine.note(10 * millisecond, 0);
    EXPECT_GT(machine.aloneTime(100 * millisecond), smallTime);
    EXPECT_EQ(machine.aloneTime(2000 * millisecond), smallTime);
}

/// For each sample, the size of the team that ran it. Each must run once, in the chunk that it always has.
std::vector<int> teamsFor(std::size_t n, Cost& cost, std::chrono::milliseconds each = {}) {
    constexpr std::size_t chunk = 2;
    std::vector<int> teams(n);
    const auto work = [&](Range range) {
        EXPECT_EQ(range.end, std::min(range.begin / chunk * chunk + chunk, n));
        std::this_thread::sleep_for(each);
        for (std::size_t k = range.begin; k < range.end; ++k) teams[k] += omp_get_num_threads();
    };
    Team(3).forEachChunk({0, n}, chunk, work, &cost);
    return teams;
}

TEST(Team, SmallWorkComesToStayOnTheCallingThread) {
    Cost cost;
    EXPECT_EQ(teamsFor(5, cost), std::vector(5, 3));
    int calls = 0;
    while (calls < 1000 && teamsFor(5, cost) != std::vector(5, 1)) ++calls;
    EXPECT_LT(calls, 1000);
}

TEST(Team, TakesOverWorkThatProvesHeavyAndIsNotMisledAgain) {
    constexpr std::chrono::milliseconds heavy(longestPause / millisecond + 1);
    Cost cost;
    cost.noteAlone(7, 7, 7, smallTime);
    EXPECT_EQ(teamsFor(7, cost, heavy), (std::vector{1, 1, 3, 3, 3, 3, 3}));
    EXPECT_EQ(teamsFor(7, cost, heavy), std::vector(7, 3));
}

TEST(Team, OpensNoRegionOnceItsThreadsAreLost) {
    Cost cost;
    threadsAreLost = true;
    EXPECT_EQ(teamsFor(7, cost), std::vector(7, 1));
    Team(3).stayFor(true, [] { EXPECT_EQ(omp_get_level(), 0); });
    threadsAreLost = false;
}

}  // namespace
