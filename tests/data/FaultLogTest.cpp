// Which thread is told of a queued fault. The tests raise the faults themselves, as a GPU would.
#include <eagle/data/detail/FaultLog.h>
#include <gtest/gtest.h>

#include <deque>
#include <future>
#include <thread>

namespace {

using eagle::detail::Fault;
using eagle::detail::FaultSlot;
using eagle::detail::Operation;

class Faults : public testing::Test {
protected:
    Operation bind(const char* name, bool recorded, int& result) {
        Operation operation;
        operation.name = name;
        operation.accesses.push_back({&result, sizeof result, true});
        operation.faults = faultLog.slotFor(
            recorded, [&] { return std::vector<FaultSlot>{{&taken.emplace_back(), &records.emplace_back()}}; });
        return operation;
    }

    void fail(const Operation& operation) {
        faultLog.answerFor(operation);
        operation.faults->raise({operation.name, 1, false, 7, 3});
    }

    /// The name of the operation whose error this thread gets, if any.
    std::string wait(const int* read = nullptr) {
        const auto error = faultLog.afterWait(read, read != nullptr ? sizeof *read : 0,
                                              [](const FaultSlot& slot) { *slot.taken = 0; });
        const std::string text = error ? error->what() : "";
        return text.substr(0, text.find(':'));
    }

    std::string waitElsewhere(const int* read = nullptr) {
        return std::async(std::launch::async, [&] { return wait(read); }).get();
    }

    std::deque<int> taken;
    std::deque<Fault> records;
    eagle::detail::FaultLog<> faultLog;
    int results[2] = {};
};

TEST_F(Faults, EachThreadGetsItsOwnOnce) {
    for (int round = 0; round < 3; ++round) {
        fail(bind("mine", false, results[0]));
        std::thread([&] {
            EXPECT_FALSE(faultLog.hasFault());
            EXPECT_EQ(wait(&results[1]), "");
            fail(bind("theirs", false, results[1]));
            EXPECT_EQ(wait(), "theirs");
        }).join();
        EXPECT_TRUE(faultLog.hasFault());
        EXPECT_EQ(wait(), "mine");
        EXPECT_EQ(wait(), "");
    }
    EXPECT_EQ(records.size(), 2);
}

TEST_F(Faults, AReplaysGoesToTheThreadThatLaunchedIt) {
    const Operation recorded = bind("node", true, results[0]);
    std::thread([&] {
        fail(recorded);
        EXPECT_EQ(waitElsewhere(), "");
        EXPECT_EQ(wait(), "node");
    }).join();
    EXPECT_EQ(wait(), "");
    EXPECT_NE(bind("other", true, results[1]).faults, recorded.faults);
}

TEST_F(Faults, ThoseOfThreadsThatHaveEndedGoToTheNextWaits) {
    std::thread([&] { fail(bind("first", false, results[0])); }).join();
    std::thread([&] { fail(bind("second", false, results[1])); }).join();
    EXPECT_EQ(wait(), "first");
    EXPECT_EQ(wait(), "second");
    EXPECT_EQ(wait(), "");
}

TEST_F(Faults, AThreadThatReadsTheResultsHearsToo) {
    fail(bind("mine", false, results[0]));
    EXPECT_EQ(waitElsewhere(&results[0]), "mine");
    EXPECT_EQ(waitElsewhere(&results[0]), "");
    EXPECT_EQ(wait(), "mine");

    fail(bind("freed", false, results[0]));
    faultLog.forget(&results[0], sizeof(int));
    EXPECT_EQ(waitElsewhere(&results[0]), "");
    EXPECT_EQ(faultLog.unheard().size(), 1);
}

}  // namespace
